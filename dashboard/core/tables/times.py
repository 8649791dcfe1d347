"""Times and dates. One with no zone is in UTC."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import TypeVar

from dashboard.core.tables.cells import Ambiguous, Kind

Day = TypeVar("Day", date, datetime)

YEARS = range(1970, 9999)
MAX_LENGTH = 100
NOT_A_TIME = "it is not a date or time. Write it like 2027-01-18 or 2027-01-18T09:30:00Z"
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_UNIX = re.compile(r"(\d{10})(?:[.,](\d+)|((?:\d{3}){0,3}))")
_SPREADSHEET_DAYS = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_COMPACT = re.compile(r"20\d{6}(t[\d.+z-]+)?")
_CLOCK = re.compile(
    r"(?:(?<=\d)t)?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r" ?(?:(?P<half>[ap])\.?m\b\.?)? ?(?:z\b|utc|gmt)? ?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?(?: [a-z]{3,4}$| \(.*\)$)?)?"
)
# Weekdays, "at", "18th", and the Bulgarian marks for year and hour.
_FILLER = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(?:at|of)\b|(?<=\d)(?:st|nd|rd|th)\b|[гч]\.?"
)


def parse_time(text: str) -> datetime:
    readings = _readings(text)
    if "" in readings:
        return readings[""].astimezone(UTC)
    moments = {convention: moment.astimezone(UTC) for convention, moment in readings.items()}
    return _only(readings, moments)


def parse_date(text: str) -> date:
    """The date as written, whatever time and zone follow it."""
    readings = _readings(text)
    return _only(readings, {convention: moment.date() for convention, moment in readings.items()})


def _only(readings: dict[str, datetime], values: dict[str, Day]) -> Day:
    if not values:
        raise ValueError(NOT_A_TIME)
    first, *others = values.values()
    if others and others[0] != first:
        either = " or ".join(f"{moment.day} {moment:%B %Y}" for moment in readings.values())
        raise Ambiguous(
            f"it may be {either}, and the rest of the file does not settle it. "
            "Write dates year first, like 2027-01-18",
            values,
        )
    return first


def _field_order(text: str) -> str | None:
    with suppress(ValueError):
        if len(readings := _readings(text)) == 1:
            return next(iter(readings)) or None
    return None


def _readings(text: str) -> dict[str, datetime]:
    """By the order of day and month that each assumes; under "" if it assumes none."""
    if text[4:5] == "-":
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            pass
        else:
            return _plain(moment)
    if len(text) > MAX_LENGTH:
        return {}
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    if unix := _UNIX.fullmatch(text):
        moment = datetime.fromtimestamp(int(unix[1]), UTC)
        return _plain(moment.replace(microsecond=_microseconds(unix[2] or unix[3])))
    if _SPREADSHEET_DAYS.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return _plain(SPREADSHEET_EPOCH + timedelta(seconds=seconds))
    try:
        if _COMPACT.fullmatch(text):
            return _plain(datetime.fromisoformat(text.upper()))
        return _written(text)
    except ValueError:
        if re.search(r":\d\d( [ap]m)? (?![ap]m|utc|gmt)[a-z]{3,4}\b", text):
            raise ValueError("a zone must be UTC or an offset such as +02:00") from None
        return {}


def _plain(moment: datetime) -> dict[str, datetime]:
    if moment.year not in YEARS:
        return {}
    return {"": moment if moment.tzinfo else moment.replace(tzinfo=UTC)}


def _written(text: str) -> dict[str, datetime]:
    clock = time(tzinfo=UTC)
    if match := _CLOCK.search(text):
        clock, text = _clock(match), f"{text[: match.start()]} {text[match.end() :]}"
    readings = {}
    for order, (year, month, day) in _orders(_FILLER.sub(" ", text)).items():
        with suppress(ValueError, OverflowError):
            full_year = int(year) + (2000 if len(year) == 2 else 0)
            if full_year in YEARS:
                written = date(full_year, _MONTHS.get(month) or int(month), int(day))
                readings[order] = datetime.combine(written, clock)
    return readings


def _orders(text: str) -> dict[str, tuple[str, str, str]]:
    """Each way to take the text as year, month and day."""
    first, second, third = re.findall(r"[^\s,./-]+", text)
    if first in _MONTHS:
        return {"": (third, first, second)}
    if len(first) == 4:
        return {"": (first, second, third)}
    if second in _MONTHS:
        return {"": (third, second, first)}
    if len(third) == 2 and "-" in text:  # 27-01-18 may as well start with its year.
        return {}
    return {"day first": (third, second, first), "month first": (third, first, second)}


def _clock(match: re.Match[str]) -> time:
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    zone = timezone(-offset if match["sign"] == "-" else offset)
    seconds = int(match["second"] or 0)
    return time(hour, int(match["minute"]), seconds, _microseconds(match["part"]), zone)


def _microseconds(fraction: str | None) -> int:
    return int((fraction or "").ljust(6, "0")[:6])


TIME = Kind(parse_time, _field_order)
DATE = Kind(parse_date, _field_order)
