"""One quota's path from now to the reset. Times are Unix seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from math import exp, sqrt

from dashboard.core.forecast.history import DAY, HOUR
from dashboard.core.forecast.rhythm import Rhythm
from dashboard.core.forecast.week import EVEN, Week
from dashboard.core.periods import Period
from dashboard.core.readings import Reading

# How far from the middle path to look, in half-widths of the 80% band.
LOW, MIDDLE, HIGH = -1.0, 0.0, 1.0
ALARM, ALL_CLEAR = -1.0, 0.5

EARLIEST = 20 * HOUR
TRUSTED_DAYS = 3


@dataclass(slots=True)
class Course:
    used: float
    limit: float | None
    week: Week
    clock: float
    # Average days' worth of use that the period still holds, and the units in each.
    left: float
    rate: float
    # The band's edges are the use to come, multiplied and divided by this.
    spread: float
    trusted: bool

    def total(self, side: float = MIDDLE, at: float | None = None) -> float:
        """The count at a moment, or at the reset."""
        days = self.left if at is None else self.week.clock(at) - self.clock
        stretch: float = self.spread**side
        return self.used + self.rate * days * stretch

    def reaches(self, count: float) -> float | None:
        """When the middle path gets to a count that is still ahead, if before the reset."""
        if not self.used < count < self.total() - 1e-6:
            return None
        return self.week.moment(self.clock + (count - self.used) / self.rate)


def courses(
    reading: Reading, period: Period, now: datetime, rhythms: Mapping[str, Rhythm]
) -> dict[str, Course]:
    """The course of each quota for which it is not too early."""
    start, end = period.start.timestamp(), period.end.timestamp()
    moment = min(max(now.timestamp(), start), end)
    found = {}
    for name, meter in reading.quotas.items():
        used, rhythm = float(meter.used), rhythms.get(name)
        limit = None if meter.limit is None else float(meter.limit)
        week = rhythm.week if rhythm else EVEN
        clock = week.clock(moment)
        left = week.clock(end) - clock
        if rhythm:
            rate, doubt = (rhythm.recent + rhythm.usual) / 2, rhythm.noise
        elif moment - start >= EARLIEST:
            rate, doubt = used * DAY / (moment - start), 0.6 / sqrt((moment - start) / DAY)
        else:
            continue
        trusted = rhythm is not None and rhythm.observed_days >= TRUSTED_DAYS
        found[name] = Course(used, limit, week, clock, left, rate, exp(doubt), trusted)
    return found
