"""Students' keys: safe as file names on any system, and distinct when case is ignored."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence

MAX_KEY_BYTES = 120

_JOINERS = "\u200c\u200d"  # Invisible, but part of Persian and Indic names.
_UNSAFE_CHARACTER = re.compile(rf'[<>:"/\\|?*{_JOINERS}]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)", re.I)
# Under anonymous marking, Moodle puts one of these, or another translation, in place of a name.
MOODLE_ANONYMOUS_NAMES = ("Participant", "参与者", "参与人", "參與者")


def strip_control_characters(text: str) -> str:
    """`text` on one line, without control characters."""
    if not text.isprintable():
        text = "".join(
            c if c.isprintable() or c in _JOINERS else " " if c.isspace() else "_" for c in text
        )
    return unicodedata.normalize("NFC", text)


def make_safe_key(name: str) -> str:
    """`name` if it is safe. Otherwise its safe part and a checksum, so keys stay distinct."""
    name = unicodedata.normalize("NFC", name)
    key = (
        _UNSAFE_CHARACTER.sub("_", strip_control_characters(name))
        .encode()[:MAX_KEY_BYTES]
        .decode(errors="ignore")
    )
    key = key.strip(". ")
    if _WINDOWS_DEVICE.match(key):
        key = f"_{key}"
    return key if key and key == name else f"{key or 'student'}_{_compute_checksum(name)}"


def make_distinct_keys(
    requests: Sequence[tuple[str, str]], taken_keys: Sequence[str] = ()
) -> list[str]:
    """A key for each (name, suffix) pair in `requests`, none of them in `taken_keys`.

    Each of several namesakes gets its suffix appended. None keeps the bare name, since an
    override stored under it could then pass from one person to another.
    """
    keys = [make_safe_key(name) for name, _ in requests]
    key_counts = Counter(map(fold_case, [*keys, *taken_keys]))
    duplicates = [index for index, key in enumerate(keys) if key_counts[fold_case(key)] > 1]
    for index in sorted(duplicates, key=requests.__getitem__):
        name, suffix = requests[index]
        base = f"{name}_{suffix or _compute_checksum(name)}"
        key, number = make_safe_key(base), 1
        while key_counts[fold_case(key)]:
            number += 1
            key = make_safe_key(f"{base}_{number}")
        key_counts[fold_case(key)] = 1
        keys[index] = key
    return keys


def fold_case(text: str) -> str:
    """The form in which file systems that ignore case compare names."""
    return unicodedata.normalize("NFD", text).upper().casefold()


def make_canvas_key(sortable_name: str, user_id: str) -> str:
    """The same key from a gradebook's "Quill, Mara" as from any form of Canvas's file names."""
    return f"{normalize_name(sortable_name)}_{user_id}".lstrip("_")


def normalize_name(name: str) -> str:
    """The letters and digits of `name`, in lower case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def _compute_checksum(name: str) -> str:
    return f"{zlib.crc32(name.encode(errors='backslashreplace')):08x}"
