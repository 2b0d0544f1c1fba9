"""Each LMS's download and gradebook, built from a {student: source} mapping.

A student is a username such as `mara_quill`, whose name is then Mara Quill. The nth student's ids
are the FIRST_ ids below plus n, in a download and its gradebook alike.
"""

import csv
import io
import zipfile

FIRST_CANVAS_ID = 4107
FIRST_MOODLE_ID = 5521
FIRST_SID = 20417
FILE_NAME = "yolov3_loss.py"
TITLE = "Lab 3"
STAMP = "2026-10-04-21-07-55"


def make_full_name(student):
    return student.replace("_", " ").title()


def make_sortable_name(student):
    first, _, last = make_full_name(student).partition(" ")
    return f"{last}, {first}" if last else first


def to_zip_bytes(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def save_files(path, files):
    """Write {name: text or bytes} as a zip if `path` ends in .zip, and else as a directory."""
    if path.suffix == ".zip":
        path.write_bytes(to_zip_bytes(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (path / name).mkdir()
        else:
            (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def make_canvas_download(path, sources, late=(), file_name=FILE_NAME):
    files = {}
    for n, (student, source) in enumerate(sources.items()):
        name = "".join(filter(str.isalnum, make_sortable_name(student).lower()))
        flag = "_LATE" if student in late else ""
        files[f"{name}{flag}_{FIRST_CANVAS_ID + n}_{88213 + n}_{file_name}"] = source
    return save_files(path, files)


def make_moodle_download(
    path, sources, separator="/", file_name=FILE_NAME, first_id=FIRST_MOODLE_ID
):
    """`separator` is "/" or "_/" for directories, and "_" for the flat layout."""
    files = {
        f"{make_full_name(student)}_{first_id + n}_assignsubmission_file{separator}{file_name}": source
        for n, (student, source) in enumerate(sources.items())
    }
    return save_files(path, files)


def make_blackboard_attempt(student, files, stamp=STAMP, title=TITLE):
    """One attempt's files and its receipt."""
    prefix = f"{title}_{student}_attempt_{stamp}"
    receipt = f"Name: {make_full_name(student)} ({student})\nAssignment: {title}\n\nFiles:\n"
    for name in files:
        receipt += f"\tOriginal filename: {name}\n\tFilename: {prefix}_{name}\n"
    return {f"{prefix}.txt": receipt} | {f"{prefix}_{name}": files[name] for name in files}


def make_blackboard_download(path, sources, stamps=None, file_name=FILE_NAME):
    """`stamps` maps a student to a time written like STAMP."""
    files = {}
    for student, source in sources.items():
        files |= make_blackboard_attempt(
            student, {file_name: source}, (stamps or {}).get(student, STAMP)
        )
    return save_files(path, files)


def make_gradescope_download(path, sources, times=None, file_name=FILE_NAME):
    """`times` maps a student to a time such as 2026-10-04 21:07:55.000000000 -07:00."""
    files, metadata = {}, "---\n"
    for n, (student, source) in enumerate(sources.items()):
        time = (times or {}).get(student, "2026-10-04 21:07:55.000000000 Z")
        files[f"assignment_77_export/submission_{90017 + n}/{file_name}"] = source
        metadata += (
            f"submission_{90017 + n}:\n  :submitters:\n  - :name: {make_full_name(student)}\n"
            f"    :sid: '{FIRST_SID + n}'\n    :email: {student}@example.edu\n"
            f"  :created_at: {time}\n  :score: 0.0\n"
        )
    return save_files(path, files | {"assignment_77_export/submission_metadata.yml": metadata})


def _save_csv(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def make_canvas_gradebook(path, students, title=TITLE):
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{title} (7702)"],
        ["    Points Possible", "", "", "", "", "100.00"],
    ]
    for n, student in enumerate(students):
        rows.append(
            [make_sortable_name(student), FIRST_CANVAS_ID + n, FIRST_SID + n, student, "A", ""]
        )
    return _save_csv(path, rows)


def make_moodle_worksheet(path, students, first_id=FIRST_MOODLE_ID):
    header = ["Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"]
    rows = [[*header, "Last modified (grade)", "Feedback comments"]]
    for n, student in enumerate(students):
        identity = [
            f"Participant {first_id + n}",
            make_full_name(student),
            f"{student}@example.edu",
        ]
        rows.append([*identity, "Submitted for grading", "", "100.00", "-", ""])
    return _save_csv(path, rows)


# The fixed texts of Moodle's worksheet, in three of its languages.
MOODLE_TEXTS = {
    "en": {
        "header": "Identifier|Full name|Email address|Status|Group|Grade|Maximum grade|"
        "Grade can be changed|Last modified (submission)|Last modified (grade)|Feedback comments",
        "identifier": "Participant {}",
        "submitted": "Submitted for grading",
        "late": "Submitted for grading - 2 days 6 hours late",
        "extended": "Submitted for grading - Extension granted until: {}",
        "draft": "Draft (not submitted) - 2 days 6 hours late",
        "missing": "No submission - Assignment is overdue by: 4 days",
        "time": "Wednesday, 6 January 2027, 6:19 PM",
        "due": "Friday, 8 January 2027, 9:05 AM",
        "maximum": "10.00",
    },
    "de": {
        "header": "ID|Vollständiger Name|E-Mail-Adresse|Status|Gruppe|Bewertung|Bestwertung|"
        "Bewertung kann geändert werden|Zuletzt geändert (Abgabe)|Zuletzt geändert (Bewertung)|"
        "Feedback als Kommentar",
        "identifier": "Teilnehmer/in{}",
        "submitted": "Zur Bewertung abgegeben",
        "late": "Zur Bewertung abgegeben - 2 Tage 6 Stunden zu spät",
        "extended": "Zur Bewertung abgegeben - Verlängertes Abgabeende bis: {}",
        "draft": "Entwurf (nicht abgegeben) - 2 Tage 6 Stunden zu spät",
        "missing": "Keine Abgabe - Überfällig seit: 4 Tage",
        "time": "Mittwoch, 6. Januar 2027, 18:19",
        "due": "Freitag, 8. Januar 2027, 09:05",
        "maximum": "10,00",
    },
    "zh": {
        "header": "标识符|全名|电子邮件地址|状态|小组|成绩|最高分|可以修改成绩|上次修改（作业）|"
        "上次修改（评分）|反馈评语",
        "identifier": "参与人{}",
        "submitted": "已提交请评分",
        "late": "已提交请评分 - 迟2 天 6 小时",
        "extended": "已提交请评分 - 延期到：{}",
        "draft": "草稿（未提交） - 迟2 天 6 小时",
        "missing": "未提交 - 已过期：4 天",
        "time": "2027年01月6日 星期三 18:19",
        "due": "2027年01月8日 星期五 09:05",
        "maximum": "10.00",
    },
}
# No header or word of this language is known to the grader.
MOODLE_TEXTS["other"] = MOODLE_TEXTS["en"] | {
    "header": "|".join(f"Kolumno {letter}" for letter in "ABCDEFGHIJK"),
    "identifier": "Partoprenanto{}",
    "draft": "Malneto (ne sendita)",
}
MOODLE_GROUP_INDEX = 4


def make_full_worksheet(path, participants, language="en"):
    """Each participant is (number, name, status), and a group name in a group assignment."""
    texts = MOODLE_TEXTS[language]
    rows = [texts["header"].split("|")]
    for number, name, status, *group in participants:
        identity = [texts["identifier"].format(number), name, f"s{number}@example.edu"]
        status_cell = f"{texts[status].format(texts['due'])} -  - "
        time = "-" if status == "missing" else texts["time"]
        rows.append([*identity, status_cell, *group, "", texts["maximum"], "Yes", time, "-", ""])
    if len(rows[0]) > len(rows[1]):
        del rows[0][MOODLE_GROUP_INDEX]
    return _save_csv(path, rows)


def make_blackboard_gradebook(path, students, title=TITLE):
    column = f"{title} [Total Pts: 100 Score] |480213"
    rows = [["Last Name", "First Name", "Username", "Student ID", "Availability", column]]
    for n, student in enumerate(students):
        first, _, last = make_full_name(student).partition(" ")
        rows.append([last, first, student, FIRST_SID + n, "Yes", "Needs Grading"])
    return _save_csv(path, rows)
