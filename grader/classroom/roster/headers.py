"""Finds a roster's header row, and the columns that identify people."""

from __future__ import annotations

import re
from typing import NamedTuple

from grader.classroom.roster.tables import Table
from grader.classroom.roster.worksheet import WorksheetColumns, find_worksheet_columns
from grader.core.names import normalize_name

MAX_HEADER_INDEX = 30
CANVAS_COLUMN = re.compile(r"(?P<title>.+) [(（](?P<id>\d+)[)）]")  # `Lab 3 (7702)`
# `Lab 3 [Total Pts: 20 Score] |480213`
BLACKBOARD_COLUMN = re.compile(r"(?P<title>.+?) *(?:\[(?P<points>[^\[\]]*)\] *)?\|\d+")

# Normalized headers, by kind. Within a kind, the earlier one takes precedence.
_IDENTITY_HEADERS = {
    "canvas": "canvasuserid",
    "sid": "学号 學號 学生学号 学生编号 学籍号 学工号 学号工号 studentid studentnumber studentno "
    "studentidnumber sisuserid sid idnumber matriculationnumber id identifier 标识符 識別碼",
    "username": "username sisloginid login loginid netid userid user githubusername github "
    "用户名 账号 帐号",
    "email": "email emailaddress studentemail mail 邮箱 电子邮箱 电子邮件 "
    "电子邮件地址 email地址 邮箱地址",
    "name": "fullname studentname name 姓名 学生姓名 真实姓名 全名 student students 学生",
    "first": "firstname givenname forename first 名 名字",
    "last": "lastname surname familyname last 姓 姓氏",
}
_ATTRIBUTE_HEADERS = {
    "role": "role roles 角色",
    "group": "groupname group team teamname 小组 小组名称",
}
_BLACKBOARD_INDICES = {"last": 0, "first": 1, "username": 2}  # In every language.


class Header(NamedTuple):
    cells: list[str]
    table: Table
    row_index: int  # In `table`.
    columns: dict[str, int]  # By kind: the keys of the two header tables, and `moodle`.
    worksheet: WorksheetColumns | None


def find_header(tables: list[Table]) -> Header:
    """The first row with the most recognised columns. Its `columns` is empty if none has any."""
    headers = (
        _read_header(table, index)
        for table in tables
        for index in range(min(len(table), MAX_HEADER_INDEX))
    )
    return max(headers, key=lambda header: len(header.columns))


def _read_header(table: Table, row_index: int) -> Header:
    cells = [cell.strip() for cell in table[row_index]]
    indices: dict[str, int] = {}
    for index, cell in enumerate(cells):
        # 学号(必填) and 姓名/Name are recognised by their first part, but not Canvas's Login (7702).
        for label in (cell, re.split(r"[(（/\n](?![0-9])", cell)[0]):
            indices.setdefault(normalize_name(label), index)

    columns = {}
    if _is_canvas_gradebook(cells, indices):
        columns["canvas"] = indices.pop("id")
    worksheet = find_worksheet_columns(cells, table[row_index + 1 :])
    if worksheet:
        columns["moodle"] = worksheet.identifier
        indices = {label: index for label, index in indices.items() if index != columns["moodle"]}
    columns |= _match_headers(_IDENTITY_HEADERS, indices)
    if "student" in indices and columns["name"] != indices["student"]:
        columns.setdefault("username", indices["student"])  # As in the grader's own grades.csv.

    positional: dict[str, int | None] = {}
    if worksheet:
        positional = {"name": worksheet.name, "email": worksheet.email, "group": worksheet.group}
    elif "username" not in columns and any(map(BLACKBOARD_COLUMN.fullmatch, cells[3:])):
        positional = dict(_BLACKBOARD_INDICES)
        columns = {kind: index for kind, index in columns.items() if index >= len(positional)}
    for kind, position in positional.items():
        if position is not None and position not in columns.values():
            columns.setdefault(kind, position)
    if columns:
        columns |= _match_headers(_ATTRIBUTE_HEADERS, indices)
    return Header(cells, table, row_index, columns, worksheet)


def _is_canvas_gradebook(cells: list[str], indices: dict[str, int]) -> bool:
    if "id" not in indices or not {"section", "sisloginid"} & indices.keys():
        return False
    # With split names, a plain list could have the same first columns.
    return bool({"student", "sisloginid"} & indices.keys()) or any(
        map(CANVAS_COLUMN.fullmatch, cells)
    )


def _match_headers(headers: dict[str, str], indices: dict[str, int]) -> dict[str, int]:
    return {
        kind: indices[matches[0]]
        for kind, labels in headers.items()
        if (matches := [label for label in labels.split() if label in indices])
    }
