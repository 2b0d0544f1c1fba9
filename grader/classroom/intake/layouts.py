"""Groups the top-level files of a download by student, using the LMS's naming scheme."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.intake.limits import MAX_SOURCE_BYTES, SubmissionError
from grader.classroom.intake.sources import PYTHON_SUFFIX
from grader.classroom.intake.tree import FileNode
from grader.classroom.roster.tables import MIB
from grader.core.decoding import decode_text
from grader.core.errors import UsageError
from grader.core.names import MOODLE_ANONYMOUS_NAMES, make_canvas_key, strip_control_characters
from grader.core.submission import Submission

MAX_METADATA_BYTES = 256 * MIB
# This many Moodle uploads, all with one name, are anonymous.
MIN_ANONYMOUS_COUNT = 3

_CANVAS = re.compile(
    r"(?:(?P<anonymous>(?:LATE_|late_)?anon_[A-Za-z0-9]+)"
    r"|(?P<name>(?:(?!_\d+_)[^A-Z .])*?)(?P<late>_LATE|[_-]late)?_(?P<id>[1-9][0-9]*))"
    r"_(?:(?P<attachment>[0-9]{1,30})_(?P<file>.+)|(?:text|link)\.html)",
    re.S,
)
_MOODLE = re.compile(r"(.*?)(?:_([0-9]*))?_assignsubmission_[a-z]+(?:_(.*))?", re.S)
_BLACKBOARD = re.compile(
    r"(?P<prefix>.+?)_(?P<word>[^_0-9]+)_(?P<stamp>[0-9]{4}(?:-[0-9]{2}){5})"
    r"(?:\.txt|_(?P<file>.+))",
    re.S,
)
_RECEIPT_NAME = re.compile(r"[^:：\n]{1,40}[:：] ?(.*)[(（]([^()（）\n]+)[)）] *$", re.M)
_GRADESCOPE_METADATA = "submission_metadata.yml"
_OTHER_SUFFIX = re.compile(r"(\.tar)?\.[A-Za-z0-9]{1,5}$")
# Files that an instructor keeps beside the submissions.
_NON_SUBMISSION_NAME = re.compile(
    r".*\.(csv|tsv|xlsx?|toml|ya?ml|(?<!\.ipynb\.)json|log|ini|lock)"
    r"|(readme|license|makefile|requirements|roster)(\.txt|\.md)?|index\.html"
    r"|(__init__|conftest)\.py",
    re.I | re.S,
)


class Upload(Struct, frozen=True):
    """One student's files. `submission.student` is not yet safe or unique."""

    submission: Submission
    nodes: list[FileNode]
    # Each one's time and files, newest first.
    earlier_attempts: list[tuple[datetime | None, list[FileNode]]] = []


type LayoutMatch = tuple[list[Upload], list[FileNode]]  # The uploads, and the unmatched nodes.


def read_lms_uploads(nodes: list[FileNode]) -> LayoutMatch:
    """`nodes` as the download of the LMS whose naming scheme matches the most of them."""
    if metadata := next((node for node in nodes if node.name == _GRADESCOPE_METADATA), None):
        return _read_gradescope_layout(metadata, nodes)

    def score_layout(layout: LayoutMatch) -> tuple[int, int, int]:
        # A student's file name may imitate another LMS, but the real one's prefix comes first.
        uploads, other_nodes = layout
        file_name_length = sum(len(node.name) for upload in uploads for node in upload.nodes)
        return -len(other_nodes), len(uploads), file_name_length

    readers = (_read_moodle_layout, _read_blackboard_layout, _read_canvas_layout)
    return max((read_layout(nodes) for read_layout in readers), key=score_layout)


def get_stem(file_name: str) -> str:
    """`file_name` without its extensions: li.wei for li.wei.py.txt."""
    suffix = PYTHON_SUFFIX.search(file_name) or _OTHER_SUFFIX.search(file_name)
    return file_name[: suffix.start()] if suffix else file_name


def read_plain_uploads(nodes: list[FileNode]) -> list[Upload]:
    """One upload for each directory, and one for the files that share a stem."""
    files = defaultdict(list)
    for node in nodes:
        if node.kind == "directory":
            files[node.name].append(node)
        elif not _NON_SUBMISSION_NAME.fullmatch(node.name):
            files[get_stem(node.name)].append(node)
    return [Upload(Submission(student=student), own_files) for student, own_files in files.items()]


def _match_names(
    pattern: re.Pattern[str], nodes: list[FileNode]
) -> tuple[list[tuple[re.Match[str], FileNode]], list[FileNode]]:
    """The nodes whose names match `pattern`, and the others."""
    pairs = [(pattern.fullmatch(node.name), node) for node in nodes]
    return [(m, node) for m, node in pairs if m], [node for m, node in pairs if not m]


def _read_canvas_layout(nodes: list[FileNode]) -> LayoutMatch:
    matches, other_nodes = _match_names(_CANVAS, nodes)
    # A plain li_2026_3_loss.py matches too, so the directory as a whole must look like Canvas's.
    users = {match["anonymous"] or match["id"] for match, _ in matches}
    names = {(match["anonymous"] or match["id"], match["name"]) for match, _ in matches}
    has_common_prefix = len(users) == 1 and len(matches) > 4
    if (
        not matches
        or len(names) > len(users)
        or has_common_prefix
        or len(matches) < len(read_plain_uploads(other_nodes))
    ):
        return [], nodes

    matches_by_key = defaultdict(list)
    for match, node in matches:
        if anonymous := match["anonymous"]:
            key = anonymous[anonymous.index("anon") :]
        else:
            key = make_canvas_key(match["name"], match["id"])
        matches_by_key[key].append((match, replace(node, name=match["file"] or node.name)))
    uploads = []
    for key, pairs in matches_by_key.items():
        ids = {"canvas": user_id} if (user_id := pairs[0][0]["id"]) else {}
        attachment_ids = [int(match["attachment"]) for match, _ in pairs if match["attachment"]]
        if ids and attachment_ids:
            ids["canvas_file"] = str(max(attachment_ids))
        is_late = any(m["late"] or (m["anonymous"] or key) != key for m, _ in pairs)
        submission = Submission(student=key, ids=ids, flagged_late=is_late)
        uploads.append(Upload(submission, [node for _, node in pairs]))
    return uploads, other_nodes


def _read_moodle_layout(nodes: list[FileNode]) -> LayoutMatch:
    matches, other_nodes = _match_names(_MOODLE, nodes)
    files = defaultdict(list)
    for match, node in matches:
        name, participant, file_name = match.groups("")
        files[name, participant].append(replace(node, name=file_name or node.name))
    has_one_name = len(files) >= MIN_ANONYMOUS_COUNT and len({name for name, _ in files}) == 1
    uploads = []
    for (name, participant), own_files in files.items():
        ids = {"moodle": participant} if participant else {}
        if has_one_name or name in MOODLE_ANONYMOUS_NAMES:
            submission = Submission(student=f"{name}_{participant}", ids=ids)
        else:  # The participant number changes with each assignment, so the name is the key.
            submission = Submission(student=name, name=strip_control_characters(name), ids=ids)
        uploads.append(Upload(submission, own_files))
    return uploads, other_nodes


def _read_blackboard_layout(nodes: list[FileNode]) -> LayoutMatch:
    matches, other_nodes = _match_names(_BLACKBOARD, nodes)
    # The word before the time is translated, but one download has one word.
    if {match["word"] for match, _ in matches} != {"attempt"} and (
        len({match["word"] for match, _ in matches}) != 1
        or len(matches) < len(read_plain_uploads(other_nodes))
        or not all("_" in match["prefix"] for match, _ in matches)
    ):
        return [], nodes
    attempts: dict[str, dict[str, list[FileNode]]] = defaultdict(lambda: defaultdict(list))
    receipts: dict[str, tuple[str, str]] = {}
    for match, node in matches:
        files = attempts[match["prefix"]][match["stamp"]]
        if match["file"]:
            files.append(replace(node, name=match["file"]))
        elif person := _read_receipt(node, match["prefix"]):
            receipts[match["prefix"]] = person

    # Title and username may both hold underscores. A receipt separates them, or else the title
    # is the common prefix of all names.
    titles = {prefix.removesuffix(username) for prefix, (_, username) in receipts.items()}
    title = titles.pop() if len(titles) == 1 else _find_common_title(list(attempts))
    entries = []
    for prefix, files_by_stamp in attempts.items():
        has_title = title and prefix.startswith(title)
        suffix = prefix.removeprefix(title) if has_title else prefix.rpartition("_")[2]
        name, username = receipts.get(prefix, ("", suffix))
        ids = {"username": strip_control_characters(username)}
        for stamp, files in files_by_stamp.items():
            time = _parse_time("{}-{}-{} {}:{}:{}".format(*stamp.split("-")))
            submission = Submission(student=username, name=name, ids=ids, submitted_at=time)
            entries.append((username, Upload(submission, files)))
    return _merge_attempts(entries), other_nodes


def _merge_attempts(entries: list[tuple[str, Upload]]) -> list[Upload]:
    """One upload for each distinct first element of `entries`: the latest, with the earlier."""

    def get_time(entry: tuple[str, Upload]) -> datetime:
        time = entry[1].submission.submitted_at or datetime.min
        return time if time.tzinfo else time.replace(tzinfo=UTC)

    attempts = defaultdict(list)
    for identity, upload in sorted(entries, key=get_time):
        attempts[identity].append(upload)
    return [
        replace(latest, earlier_attempts=[(u.submission.submitted_at, u.nodes) for u in earlier])
        for latest, *earlier in map(reversed, attempts.values())
    ]


def _find_common_title(prefixes: list[str]) -> str:
    words = zip(*(prefix.split("_")[:-1] for prefix in prefixes), strict=False)
    return "".join(f"{same[0]}_" for same in takewhile(lambda row: len(set(row)) == 1, words))


def _read_receipt(receipt: FileNode, prefix: str) -> tuple[str, str] | None:
    """The name and username on the first line. The student can write later lines."""
    with suppress(SubmissionError):
        line = _RECEIPT_NAME.match(decode_text(receipt.read_bytes(MAX_SOURCE_BYTES))[:500])
        if line and prefix.endswith(f"_{line[2]}"):
            return strip_control_characters(line[1].strip()), line[2]
    return None


def _read_gradescope_layout(metadata: FileNode, nodes: list[FileNode]) -> LayoutMatch:
    import yaml

    # The base loader builds only strings, lists and dicts, so an id keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        entries = yaml.load(decode_text(metadata.read_bytes(MAX_METADATA_BYTES)), loader)
        persons = [
            (directory, submission)
            for directory in entries
            for submission in _read_submitters(entries[directory])
        ]
    except (yaml.YAMLError, TypeError, AttributeError) as error:
        raise UsageError(
            f"{metadata.path} is not Gradescope's list of submissions. Export them again."
        ) from error

    directories = {node.name: [node] for node in nodes}
    uploads = [
        (
            f"{submission.student}/{submission.ids.get('email') or directory}",
            Upload(submission, directories.get(directory, [])),
        )
        for directory, submission in persons
    ]
    listed_names = {directory for directory, _ in persons}
    return _merge_attempts(uploads), [node for node in nodes if node.name not in listed_names]


def _read_submitters(entry: Any) -> list[Submission]:
    persons = []
    for person in entry.get(":submitters") or []:
        name, sid, email = (
            strip_control_characters(person.get(f":{k}", "")) for k in ("name", "sid", "email")
        )
        ids = {kind: value for kind, value in (("sid", sid), ("email", email)) if value}
        time = _parse_time(entry.get(":created_at", ""))
        persons.append(
            Submission(student=sid or email or name, name=name, ids=ids, submitted_at=time)
        )
    return persons


def _parse_time(text: str) -> datetime | None:
    """Ruby puts a space before the zone: 2026-10-04 21:07:55.123456000 -07:00."""
    try:
        return datetime.fromisoformat(re.sub(r" (?=[-+Z])", "", text.replace("UTC", "Z")))
    except ValueError:
        return None
