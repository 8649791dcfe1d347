"""What one JSON value means. Each raises ValueError with the end of a sentence about the field."""

import re
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

from dashboard.core.periods import month_of

TOO_LARGE = 10**15
FINEST = Decimal("0.000001")
MAX_PLAN_LENGTH = 64
NUMERAL = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?([eE][-+]?[0-9]{1,2})?")
MONTH = re.compile(r"[0-9]{4}-[0-9]{2}")
YEARS = range(2000, 2200)


def number(value: object) -> Decimal:
    if type(value) is int and abs(value) < TOO_LARGE:
        return Decimal(value)
    if isinstance(value, str) and NUMERAL.fullmatch(value):
        value = Decimal(value)
    if isinstance(value, bool) or not isinstance(value, (int, float, Decimal)):
        raise ValueError(f"is {_kind(value)}, not a number")
    exact = Decimal(repr(value) if isinstance(value, float) else value)
    if not exact.is_finite():
        raise ValueError("is not a finite number")
    if exact.copy_abs() >= TOO_LARGE:
        raise ValueError("is too large to be true")
    # Digits past the sixth place are a float's noise, as in 0.30000000000000004.
    rounded = exact.quantize(FINEST)
    return (exact if rounded == exact and exact else rounded.normalize()) + 0


def amount(value: object) -> Decimal:
    found = number(value)
    if found < 0:
        raise ValueError("is negative")
    return found


def optional_amount(value: object) -> Decimal | None:
    return None if value is None else amount(value)


def limit(value: object) -> Decimal | None:
    if isinstance(value, str) and value.lower() in ("unlimited", "-1"):
        return None
    return None if value is None or value == -1 else amount(value)


def has_decimals(value: object) -> bool:
    """True of 7.6 and "20.00". Not of 763.0, which is how a float writes a whole number."""
    if isinstance(value, float) or (isinstance(value, str) and NUMERAL.fullmatch(value)):
        value = Decimal(str(value))
    if not (isinstance(value, Decimal) and value.is_finite()):
        return False
    return value != value.to_integral_value() or int(value.as_tuple().exponent) <= -2


def flag(value: object) -> bool | None:
    if value is None or isinstance(value, bool):
        return value
    word = str(value).lower() if isinstance(value, (str, int)) else None
    if word in ("true", "on", "enabled", "1"):
        return True
    if word in ("false", "off", "disabled", "0"):
        return False
    raise ValueError(f"is {_kind(value)}, not true or false")


def currency(value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, str) and len(value) == 3 and value.isascii() and value.isalpha():
        return value.upper()
    raise ValueError("is not a three-letter currency code")


def plan(value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str):
        raise ValueError(f"is {_kind(value)}, not text")
    return "".join(filter(str.isprintable, value[:MAX_PLAN_LENGTH])).strip() or None


def start(value: object) -> datetime | None:
    """ISO 8601, a month such as 2027-01, or Unix seconds or milliseconds. No zone means UTC."""
    if value is None or (value == 0 and value is not False):
        return None
    try:
        moment = _moment(value)
    except (ValueError, OverflowError, OSError):
        moment = None
    if moment is None or moment.year not in YEARS:
        raise ValueError("is not a date such as 2027-01-31, a month or a Unix time")
    return moment


def end(value: object, began: datetime | None = None) -> datetime | None:
    """The first moment after the period, even if the body names the last one within it."""
    moment = start(value)
    if moment is None:
        return None
    if is_month(value):
        return month_of(moment).end
    if (moment.minute, moment.second) == (59, 59):
        return moment.replace(microsecond=0) + timedelta(seconds=1)
    next_day = moment + timedelta(days=1)
    is_last_day = next_day.day == 1 and moment.time() == time.min
    return next_day if is_last_day and (began is None or began.day == 1) else moment


def is_month(value: object) -> bool:
    return isinstance(value, str) and MONTH.fullmatch(value) is not None


def _moment(value: object) -> datetime:
    if isinstance(value, str) and not NUMERAL.fullmatch(value):
        moment = datetime.fromisoformat(f"{value}-01" if is_month(value) else value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    ticks = amount(value)
    return datetime.fromtimestamp(float(ticks / 1000 if ticks > 10**11 else ticks), UTC)


def _kind(value: object) -> str:
    if value is None:
        return "null"
    kinds = {bool: "true or false", str: "text", dict: "an object", list: "a list"}
    return kinds.get(type(value), "a number")
