"""How amounts and times are written for people, on pages and in messages alike."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from dashboard.core.readings import OVERAGE, Meter

SYMBOLS = {"EUR": "€", "USD": "$", "GBP": "£"}


def number(amount: Decimal | int) -> str:
    """8,120 or 151.25: every digit that counts, and no other."""
    return f"{Decimal(amount).normalize():,f}"


def decimals(amount: Decimal) -> Decimal:
    """Money with at least two decimal places. It is never rounded."""
    in_cents = Decimal(f"{amount:.2f}")  # `quantize` refuses a forecast of over 28 digits
    return in_cents if in_cents == amount else amount.normalize()


def money(amount: Decimal, currency: str | None) -> str:
    figure = f"{decimals(amount):,f}"
    if currency in SYMBOLS:
        return SYMBOLS[currency] + figure
    return f"{figure} {currency}" if currency else figure


def percent(share: Decimal) -> str:
    """Rounded down, so that 100% always means used up."""
    return "<1%" if 0 < share < 1 else f"{int(share):,}%"


def label(meter_name: str) -> str:
    words = meter_name.replace("_", " ")
    return words[:1].upper() + words[1:]


def usage(name: str, meter: Meter, currency: str | None = None) -> str:
    """8,120 of 10,000, or words where there is no limit to measure against."""
    if name == OVERAGE:
        spend = money(meter.used, currency)
        if meter.limit is None:
            return f"{spend}, no cap known"
        return f"{spend} of {money(meter.limit, currency)}"
    if meter.limit is None:
        return f"{number(meter.used)}, unlimited"
    if meter.limit == 0:
        return f"{number(meter.used)}, not in the plan"
    return f"{number(meter.used)} of {number(meter.limit)}"


def day(moment: datetime) -> str:
    """Friday 22 January, in UTC."""
    moment = moment.astimezone(UTC)
    return f"{moment:%A} {moment.day} {moment:%B}"


def instant(moment: datetime) -> str:
    """22 Jan 10:00 UTC."""
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b %H:%M} UTC"


def duration(span: timedelta) -> str:
    """The largest unit that fits at least twice: 90 s, 5 min, 3 h, 12 days."""
    seconds = max(int(span.total_seconds()), 0)
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit}"
    return f"{seconds} s"
