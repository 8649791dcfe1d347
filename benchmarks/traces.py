"""A `time,requests` file, replayed as the readings that a vendor would have given."""

import csv
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from dashboard.core import forecast
from dashboard.core.periods import Period, month_of
from dashboard.core.readings import Meter, Reading

HISTORY = timedelta(days=56)
QUOTA = "requests"


class Trace:
    """Each count is read at the end of its hour or day, and a missing one is no use."""

    def __init__(self, path: Path) -> None:
        self.name = path.stem
        with path.open(newline="", encoding="utf-8-sig") as file:
            counts = {_utc(row["time"]): float(row["requests"]) for row in csv.DictReader(file)}
        self.step = min(later - earlier for earlier, later in pairwise(sorted(counts)))
        self.start, self.end = min(counts), max(counts) + self.step
        self.points: list[forecast.Point] = []
        at, used = self.start, 0.0
        while at < self.end:
            month = month_of(at)
            used = counts.get(at, 0.0) + (used if at > month.start else 0.0)
            at += self.step
            self.points.append(forecast.Point(at, month.start, used))
        self.times = [point.at for point in self.points]

    def months(self) -> Iterator[Period]:
        """The whole months that have 56 days of history before them, and some use."""
        month = month_of(self.start)
        while (month := month_of(month.end)).end <= self.end:
            if month.start - HISTORY >= self.start and self.used(month.end):
                yield month

    def between(self, start: datetime, end: datetime) -> list[forecast.Point]:
        return self.points[bisect_right(self.times, start) : bisect_right(self.times, end)]

    def used(self, at: datetime) -> float:
        return self.points[bisect_left(self.times, at)].used

    def rhythms(self, now: datetime) -> dict[str, forecast.Rhythm]:
        """Learned from nothing later than `now`."""
        rhythm = forecast.learn(self.between(now - forecast.LOOKBACK - self.step, now), now)
        return {QUOTA: rhythm} if rhythm else {}


def reading(used: float) -> Reading:
    return Reading({QUOTA: Meter(Decimal(used), None)})


def _utc(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
