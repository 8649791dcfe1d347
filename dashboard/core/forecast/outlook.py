"""Where one account is heading, as of one reading."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from dashboard.core.forecast.course import ALARM, ALL_CLEAR, HIGH, LOW, Course, courses, dated
from dashboard.core.forecast.rhythm import Rhythm
from dashboard.core.forecast.spend import SpendProjection, bill_for, project_spend
from dashboard.core.forecast.surges import surge
from dashboard.core.periods import Period
from dashboard.core.readings import OVERAGE, Meter, Reading


@dataclass(frozen=True, slots=True)
class Projection:
    """The month's demand, whether or not the limit stops it, with its 80% band.

    Between `alarming` and `safe` lies a margin in which an alert stays as it is. A quota that is
    used up already is neither, and has no `runs_out_at`.
    """

    projected: Decimal
    low: Decimal
    high: Decimal
    runs_out_at: datetime | None
    alarming: bool
    safe: bool
    surge: Decimal | None


@dataclass(frozen=True, slots=True)
class Outlook:
    """A quota is absent while it is too early to say."""

    quotas: dict[str, Projection]
    spend: SpendProjection | None = None

    def of(self, meter: str) -> Projection | SpendProjection | None:
        return self.spend if meter == OVERAGE else self.quotas.get(meter)


def look_ahead(
    reading: Reading,
    period: Period,
    now: datetime,
    rhythms: Mapping[str, Rhythm],
    prices: Mapping[str, Decimal],
) -> Outlook:
    ahead = courses(reading, period, now, rhythms)
    quotas = {}
    for name, course in ahead.items():
        quotas[name] = _project(reading.quotas[name], course, rhythms.get(name), period, now)
    bill = bill_for(reading, ahead, prices)
    return Outlook(quotas, project_spend(bill, reading.overage.cap, period, now) if bill else None)


def units(meter: Meter, total: float) -> Decimal:
    """A forecast count: what is used, and whole units more."""
    return meter.used + round(total - float(meter.used))


def _project(
    meter: Meter, course: Course, rhythm: Rhythm | None, period: Period, now: datetime
) -> Projection:
    projected = units(meter, course.total())
    runs_out_at, alarming, safe = None, False, True
    if meter.limit:
        limit = float(meter.limit)
        safe = course.total(ALL_CLEAR) < limit
        if projected > meter.limit and (moment := course.reaches(limit)):
            runs_out_at = dated(moment, period, now)
            alarming = course.trusted and course.total(ALARM) > limit
    low, high = units(meter, course.total(LOW)), units(meter, course.total(HIGH))
    return Projection(
        projected, low, high, runs_out_at, alarming, safe, surge(meter, period, now, rhythm)
    )
