"""The forecast as a line and a band, for charts."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal

from dashboard.core.forecast.course import HIGH, LOW, MIDDLE, courses
from dashboard.core.forecast.outlook import units
from dashboard.core.forecast.rhythm import Rhythm
from dashboard.core.forecast.spend import bill_for
from dashboard.core.periods import Period
from dashboard.core.readings import OVERAGE, Reading

STEPS = 124


def curve(
    name: str,
    reading: Reading,
    period: Period,
    now: datetime,
    rhythms: Mapping[str, Rhythm],
    prices: Mapping[str, Decimal],
) -> list[tuple[datetime, Decimal, Decimal, Decimal]]:
    """(at, projected, low, high) from now to the reset; empty where there is no forecast."""
    ahead = courses(reading, period, now, rhythms)
    if name == OVERAGE and (bill := bill_for(reading, ahead, prices)):
        total = bill.total
    elif name in ahead:

        def total(side: float = MIDDLE, at: float | None = None) -> Decimal:
            return units(reading.quotas[name], ahead[name].total(side, at))
    else:
        return []
    return [
        (at, total(MIDDLE, at.timestamp()), total(LOW, at.timestamp()), total(HIGH, at.timestamp()))
        for at in _moments(period.clamp(now), period.end)
    ]


def _moments(start: datetime, end: datetime) -> list[datetime]:
    step = max(timedelta(hours=6), (end - start) / STEPS)
    steps = -((start - end) // step)
    return [start, *(end - step * back for back in reversed(range(steps)))]
