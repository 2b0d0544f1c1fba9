"""Parses and formats the times and zones that an instructor types."""

from __future__ import annotations

import difflib
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

from grader.core.errors import UsageError

_TIME = re.compile(
    r"(?P<year>2\d{3})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)"
    r"(?:[ T]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?"
    r" *(?P<offset>Z|[+-]\d\d:?[0-5]\d)?)?"
)


def find_zone(name: str) -> str:
    """The IANA name of a time zone."""
    zones = {zone.casefold(): zone for zone in available_timezones()}
    if zone_name := zones.get(name.casefold()):
        return zone_name
    cities = {zone.rpartition("/")[2]: full_name for zone, full_name in sorted(zones.items())}
    close_matches = difflib.get_close_matches(
        name.casefold().rpartition("/")[2], cities, 1, cutoff=0.8
    )
    example = cities[close_matches[0]] if close_matches else "Asia/Shanghai or America/New_York"
    raise UsageError(f"{name!r} is not a time zone. Give a region and a city, such as {example}.")


def parse_due(text: str, zone: ZoneInfo) -> datetime:
    """The last second of the day, minute or second that `text` names, in UTC."""
    format_hint = 'Write it year first on the 24-hour clock, such as "2026-10-04 23:59".'
    if not (match := _TIME.fullmatch(text.strip())):
        raise UsageError(f"cannot read the time {text!r}. {format_hint}")
    parts = {"hour": "23", "minute": "59", "second": "59", "offset": ""}
    parts |= {name: part for name, part in match.groupdict().items() if part}
    iso_text = "{year}-{month:0>2}-{day:0>2} {hour:0>2}:{minute}:{second}{offset}".format_map(parts)
    if iso_text.startswith("24:00:59", 11):
        iso_text = iso_text.replace("24:00:59", "23:59:59")
    try:
        time = datetime.fromisoformat(iso_text)
    except ValueError as error:
        raise UsageError(f"there is no time {text!r}: {error}. {format_hint}") from error
    if time.tzinfo:
        return time.astimezone(UTC)
    first, second = (time.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if first.utcoffset() == second.utcoffset() or not match["hour"]:
        return max(first.astimezone(UTC), second.astimezone(UTC))
    if first.timestamp() > second.timestamp():
        raise UsageError(f"{text} does not exist in {zone}: the clocks go forward. Choose another.")
    choices = " or ".join(f'"{text}{choice:%:z}"' for choice in (first, second))
    raise UsageError(f"{text} comes twice in {zone}: the clocks go back. Write {choices}.")


def format_time(time: datetime, zone: ZoneInfo) -> str:
    return f"{time.astimezone(zone):%Y-%m-%d %H:%M:%S %:z} ({zone})"
