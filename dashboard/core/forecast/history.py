"""Cumulative readings, turned into the use of each day and hour. Times are Unix seconds."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

LOOKBACK = timedelta(days=56)
HOUR = 3600
DAY = 24 * HOUR
# Readings further apart than this say nothing about the hours between them.
CLOSE_WATCH = 6 * HOUR


class Point(NamedTuple):
    """A meter's count since `period_start`, and its limit then, if it had one."""

    at: datetime
    period_start: datetime
    used: float
    limit: float | None = None


class Day(NamedTuple):
    """What was used in the known part of one UTC day."""

    start: float
    end: float
    used: float
    # Its use is an even share of a long gap's, so it says nothing about its weekday.
    blurred: bool

    @property
    def whole(self) -> bool:
        return not self.blurred and self.end - self.start >= 22 * HOUR


def same_period(one: datetime, other: datetime) -> bool:
    """A vendor's stamps for the start of one period can differ by seconds."""
    return one == other or abs((one - other).total_seconds()) < HOUR


class Run:
    """One period's counter, from zero at its start to its last reading."""

    def __init__(self, points: Sequence[Point]) -> None:
        self.times = [point.at.timestamp() for point in points]
        self.counts = [point.used for point in points]
        self.limit = points[-1].limit
        if (start := points[0].period_start.timestamp()) < self.times[0]:
            self.times.insert(0, start)
            self.counts.insert(0, 0.0)

    def read(self, moment: float) -> tuple[float, float]:
        """The count at a moment within the run, and the length of the gap it is guessed across."""
        after = bisect_left(self.times, moment)
        if self.times[after] == moment:
            return self.counts[after], 0.0
        gap = self.times[after] - self.times[after - 1]
        step = self.counts[after] - self.counts[after - 1]
        return self.counts[after] - step * (self.times[after] - moment) / gap, gap

    def days(self, since: float) -> list[Day]:
        """Leaves out days that hide demand: the counter was set back, or stood at its limit."""
        start, last = max(self.times[0], since), self.times[-1]
        days: list[Day] = []
        if start >= last:
            return days
        before, gap_before = self.read(start)
        while start < last:
            end = min((start // DAY + 1) * DAY, last)
            after, gap = self.read(end)
            stopped = after == before and self.limit and after >= self.limit
            if after >= before and not stopped:
                days.append(Day(start, end, after - before, max(gap, gap_before) > 1.5 * DAY))
            start, before, gap_before = end, after, gap
        return days

    def hours(self, since: float) -> dict[int, float]:
        """The use in each closely watched hour, by its number since 1970."""
        first, last = -int(-max(self.times[0], since) // HOUR), int(self.times[-1] // HOUR)
        marks = [self.read(float(hour * HOUR)) for hour in range(first, last + 1)]
        return {
            hour: after - before
            for hour, ((before, early), (after, late)) in enumerate(pairwise(marks), first)
            if early <= CLOSE_WATCH and late <= CLOSE_WATCH and after >= before
        }


def by_period(points: Sequence[Point]) -> list[Sequence[Point]]:
    periods = []
    first = 0
    while first < len(points):
        latest_stamp = points[first].period_start + timedelta(seconds=HOUR)
        end = bisect_right(points, latest_stamp, first + 1, key=lambda point: point.period_start)
        periods.append(points[first:end])
        first = end
    return periods
