"""What one quota's history says of its usual use."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median

from dashboard.core.forecast.history import DAY, HOUR, LOOKBACK, Point, Run, by_period
from dashboard.core.forecast.week import Week, week_of


@dataclass(frozen=True, slots=True)
class Rhythm:
    """Rates are units in an average day."""

    week: Week
    recent: float
    usual: float
    noise: float
    observed_days: float
    anchor: Point


def learn(points: Sequence[Point], now: datetime) -> Rhythm | None:
    """None with less than two days to go by. Points are in time order."""
    runs = [Run(period) for period in by_period(points)]
    days = [day for run in runs for day in run.days((now - LOOKBACK).timestamp())]
    days = [day for day in days if day.end - day.start > DAY / 2]
    if len(days) < 2:
        return None
    rates = [day.used * DAY / (day.end - day.start) for day in days]
    week = week_of([1.0] * 7, [1.0] * 24)
    last = points[-1].at
    anchor = next((p for p in points[::-1] if (last - p.at).total_seconds() >= HOUR), points[0])
    observed = (last - points[0].at).total_seconds() / DAY
    return Rhythm(week, median(rates[-7:]), median(rates), 0.2, observed, anchor)
