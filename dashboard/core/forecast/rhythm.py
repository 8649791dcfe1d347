"""What one quota's history says of its usual use."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import add

from dashboard.core.forecast.history import (
    DAY,
    HOUR,
    LOOKBACK,
    Point,
    Run,
    by_period,
    same_period,
)
from dashboard.core.forecast.level import Level, learn_level
from dashboard.core.forecast.week import Week, learn_week
from dashboard.core.periods import Period

HOURLY_LOOKBACK = timedelta(days=28)
# A scheduled job may run this many hours early or late and still be ordinary.
LEEWAY = 6


@dataclass(frozen=True, slots=True)
class Rhythm:
    week: Week
    level: Level
    observed_days: int
    # A reading from an hour or two before the last, to measure what has been used since.
    anchor: Point
    # The most that two hours ordinarily use near this time of day; None without a week of hours.
    rush: float | None

    def last_known(self, period: Period) -> tuple[float, float]:
        """The time and count to measure from: the anchor's, or those of a later period's start."""
        if same_period(self.anchor.period_start, period.start):
            return self.anchor.at.timestamp(), self.anchor.used
        return period.start.timestamp(), 0.0


def learn(points: Sequence[Point], now: datetime) -> Rhythm | None:
    """None with less than two days to go by. Points are in time order."""
    # Whole days from the first midnight, so that learning at any hour sees the same weeks.
    since = (now - LOOKBACK).timestamp() // DAY * DAY
    runs = [Run(period) for period in by_period(points) if period[-1].at.timestamp() > since]
    days = [day for run in runs for day in run.days(since) if day.end - day.start >= HOUR]
    if sum(day.end - day.start for day in days) < 2 * DAY:
        return None
    hours: dict[int, float] = {}
    for run in runs:
        hours |= run.hours((now - HOURLY_LOOKBACK).timestamp())
    week, last = learn_week(days, hours), points[-1].at
    anchor = bisect_right(points, last - timedelta(hours=1), key=lambda point: point.at) - 1
    return Rhythm(
        week=week,
        level=learn_level(days, week),
        observed_days=(last - points[0].at) // timedelta(days=1),
        anchor=points[max(anchor, 0)],
        rush=_rush(hours, int(last.timestamp() // HOUR)),
    )


def _rush(hours: Mapping[int, float], this_hour: int) -> float | None:
    """From the third busiest day: a weekly job counts, but one night's runaway does not."""
    if len(hours) < 160:
        return None
    peaks = []
    for days_ago in range(1, HOURLY_LOOKBACK.days + 1):
        middle = this_hour - 24 * days_ago
        uses = [hours.get(hour, 0.0) for hour in range(middle - LEEWAY - 1, middle + LEEWAY + 1)]
        peaks.append(max(map(add, uses, uses[1:])))
    return round(float(sorted(peaks)[-3]), 1)
