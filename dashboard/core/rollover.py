"""Which period a reading belongs to, given that the vendor's clock is not ours."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from dateutil.relativedelta import relativedelta

from dashboard.core import wording
from dashboard.core.periods import Period, month_of
from dashboard.core.readings import Reading
from dashboard.core.refusal import Refusal

# Stated bounds this close to one another are the same bound.
SAME_BOUND = timedelta(hours=1)
# How far apart the two clocks may be when a body does not state its period.
CLOCK_SKEW = timedelta(minutes=2)
MONTH = relativedelta(months=1)


@dataclass(frozen=True, slots=True)
class Placed:
    period: Period
    reading: Reading


def stated_period(reading: Reading) -> Period | None:
    """The period that the body names, made whole, and a calendar month if it nearly is one."""
    start, end = reading.period_start, reading.period_end
    if start is None:
        if end is None:
            return None
        start = end - MONTH
    month = month_of(start + SAME_BOUND)
    if abs(start - month.start) <= SAME_BOUND:
        return month
    return Period(start, end if end and end > start else start + MONTH)


def place(reading: Reading, at: datetime, previous: Placed | None) -> Period | None:
    """The reading's period, or None in the moments around a month's end when nothing tells."""
    if stated := stated_period(reading):
        if not stated.start - SAME_BOUND <= at < stated.end + SAME_BOUND:
            raise Refusal(
                f"The body is for the period from {wording.instant(stated.start)} "
                f"{stated.start.year}, which is not the present one."
            )
        if previous and abs(previous.period.start - stated.start) <= SAME_BOUND:
            return previous.period
        return stated
    ending, starting = month_of(at - CLOCK_SKEW), month_of(at + CLOCK_SKEW)
    if ending == starting:
        return starting
    return _by_counters(reading, at, previous, ending, starting)


def _by_counters(
    reading: Reading, at: datetime, previous: Placed | None, ending: Period, starting: Period
) -> Period | None:
    """Counters that collapsed have been reset; counters that held have not."""
    if previous and previous.period == starting:
        return starting
    before = _total(previous.reading) if previous and previous.period == ending else None
    if before:
        return starting if _total(reading) < before / 2 else ending
    # With nothing to compare, only zeros are safe in the new month and only counts in the old.
    if at in starting:
        return None if _total(reading) else starting
    return ending if _total(reading) or before == 0 else None


def _total(reading: Reading) -> Decimal:
    return sum((meter.used for meter in reading.quotas.values()), Decimal(0))
