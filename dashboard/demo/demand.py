"""How much an account asks of the vendor, with the rhythm of a working day and week."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from random import Random

from dashboard.core.periods import Period, month_of
from dashboard.demo.cast import Part
from dashboard.demo.standin.ledger import QUOTAS

HOUR, DAY, MONTH = timedelta(hours=1), timedelta(days=1), timedelta(days=30.4)
WEEK = (1.18, 1.25, 1.22, 1.17, 1.05, 0.58, 0.55)
_OFFICE_HOURS = [0.25 + math.exp(-(((hour - 12) / 4.2) ** 2)) for hour in range(24)]
HOURS = [24 * weight / sum(_OFFICE_HOURS) for weight in _OFFICE_HOURS]
YEARLY_GROWTH = 1.3
# What an unlimited quota's load is a share of.
NOMINAL_LIMIT = 5_000
# A month may be this much busier than usual. What more a situation needs comes as a rush.
BUSIEST = 1.5
RUSH = timedelta(days=4)


def usual(part: Part, quota: str, step: Period, now: datetime) -> float:
    """Units in a step that is a whole day, or lies within one hour."""
    index, start, length = QUOTAS.index(quota), step.start, step.end - step.start
    limit = part.limits[index]
    monthly = part.load[index] * (NOMINAL_LIMIT if limit is None else limit)
    rate = monthly * WEEK[start.weekday()] * math.pow(YEARLY_GROWTH, (start - now).days / 365)
    rate *= _luck(part.name, start.year, start.month, 0.09)
    rate *= _luck(part.name, quota, start.toordinal(), 0.12)
    return rate * (length / MONTH) * (HOURS[start.hour] if length <= HOUR else 1)


def plan(part: Part, quota: str, steps: Sequence[Period], now: datetime) -> list[float]:
    """Units for each step, such that this month ends up at the part's standing."""
    units = [usual(part, quota, step, now) for step in steps]
    month = month_of(now)
    this_month = [index for index, step in enumerate(steps) if step.start in month]
    if quota not in part.standing or not this_month:
        return units
    wanted = part.standing[quota] * (part.limits[QUOTAS.index(quota)] or 0)
    so_far = sum(units[index] for index in this_month)
    scale = min(wanted / so_far, BUSIEST)
    rush = {index for index in this_month if steps[index].end > now - RUSH}
    extra = (wanted - scale * so_far) / sum(units[index] for index in rush)
    for index in this_month:
        units[index] *= scale + (extra if index in rush else 0)
    return units


@lru_cache(maxsize=256)
def _luck(name: str, series: object, number: int, spread: float) -> float:
    """A factor near 1 that is the same whenever it is asked for."""
    return Random(f"{name} {series} {number}").lognormvariate(0, spread)
