"""Amounts, with a decimal point or comma and any usual grouping of thousands."""

import re
import unicodedata
from decimal import Decimal

from dashboard.core.tables.cells import Ambiguous, Kind

MAX_DIGITS = 18
MAX_LENGTH = 60
UNLIMITED = frozenset({"unlimited", "no limit", "none", "null", "inf", "infinity", "∞", "-1"})


def _pattern(mark: str, groups: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{groups} '’])(?:\d{{2,3}}(?P=group))*\d{{3}}"
    return re.compile(
        rf"\+?(?=[{mark}]?\d)(?P<whole>\d*|{grouped})"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d{{1,2}})?",
        re.ASCII,
    )


_BY_MARK = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}


def parse_amount(text: str) -> Decimal:
    if text.isdecimal() and len(text) <= MAX_DIGITS:
        return Decimal(text)
    readings = _readings(text)
    if not readings:
        negative = text.startswith(("-", "−")) and _readings(text[1:])
        raise ValueError("it is negative" if negative else "it is not a number")
    low, high = min(readings.values()), max(readings.values())
    if high.adjusted() >= MAX_DIGITS:
        raise ValueError(f"it has more than {MAX_DIGITS} digits")
    if low != high:
        raise Ambiguous(
            f"{text} may be {high} or a little over {int(low)}, and the rest of the file does not "
            f"settle it. Write {high} with no thousands separator, or {low}0 for the fraction",
            readings,
        )
    return low


def parse_limit(text: str) -> Decimal | None:
    return None if text.lower() in UNLIMITED else parse_amount(text)


def _decimal_mark(text: str) -> str | None:
    readings = {} if text.isdecimal() else _readings(text)
    return next(iter(readings)) if len(readings) == 1 else None


def _readings(text: str) -> dict[str, Decimal]:
    if len(text) > MAX_LENGTH:
        return {}
    text = unicodedata.normalize("NFKC", text)
    matches = {mark: pattern.fullmatch(text) for mark, pattern in _BY_MARK.items()}
    return {
        mark: _value(match)
        for mark, match in matches.items()
        if match and not (match["group"] and match["exponent"])
    }


def _value(match: re.Match[str]) -> Decimal:
    whole = match["whole"].replace(match["group"] or " ", "")
    value = Decimal(f"0{whole}.{match['fraction'] or ''}{match['exponent'] or ''}")
    return Decimal(int(value)) if value == int(value) else value


AMOUNT = Kind(parse_amount, _decimal_mark)
LIMIT = Kind(parse_limit, _decimal_mark)
