"""One quota's path from now to the reset. Times are Unix seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import exp, hypot, sqrt

from dashboard.core.forecast.history import DAY, HOUR, LOOKBACK
from dashboard.core.forecast.rhythm import Rhythm
from dashboard.core.forecast.week import EVEN, Week
from dashboard.core.periods import Period
from dashboard.core.readings import Reading

# How far from the middle path to look, in half-widths of the 80% band.
LOW, MIDDLE, HIGH = -1.0, 0.0, 1.0
ALARM, ALL_CLEAR = -1.0, 0.5

EARLIEST = 20 * HOUR
TRUSTED_DAYS = 3
STALE_DAYS = 7
RHYTHM_WORTH_DAYS = 3


@dataclass(slots=True)
class Course:
    used: float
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


def dated(moment: float, period: Period, now: datetime) -> datetime:
    """To the second, and never in the past or after the reset."""
    return period.clamp(max(datetime.fromtimestamp(round(moment), UTC), now))


def courses(
    reading: Reading, period: Period, now: datetime, rhythms: Mapping[str, Rhythm]
) -> dict[str, Course]:
    """The course of each quota for which it is not too early."""
    start, end = period.start.timestamp(), period.end.timestamp()
    moment = min(max(now.timestamp(), start), end)
    found = {}
    for name, meter in reading.quotas.items():
        rhythm = rhythms.get(name)
        if rhythm and now - rhythm.anchor.at < LOOKBACK:
            found[name] = _by_rhythm(float(meter.used), moment, end, rhythm, period, now)
        elif moment - start >= EARLIEST:
            found[name] = _by_pace(float(meter.used), (moment - start) / DAY, moment, end)
    return found


def _by_pace(used: float, days: float, moment: float, end: float) -> Course:
    doubt = hypot(0.12, 0.5 / sqrt(days), 1 / sqrt(used + 1))
    clock = EVEN.clock(moment)
    return Course(
        used, EVEN, clock, EVEN.clock(end) - clock, used / days, exp(doubt), trusted=False
    )


def _by_rhythm(
    used: float, moment: float, end: float, rhythm: Rhythm, period: Period, now: datetime
) -> Course:
    week, clock = rhythm.week, rhythm.week.clock(moment)
    left = week.clock(end) - clock
    rate, doubt = rhythm.level.ahead((end - moment) / DAY)
    age = (now - rhythm.anchor.at) / timedelta(days=1)
    if age > 1:
        # Learning has fallen behind, so what was used since counts too: the more, the older it is.
        since, before = rhythm.last_known(period)
        seen = max(clock - week.clock(since), 0.0)
        faith = RHYTHM_WORTH_DAYS * 0.5 ** (age / 14)
        rate = (faith * rate + max(used - before, 0.0)) / (faith + seen)
        doubt = hypot(doubt, 0.05 * sqrt(age))
    trusted = rhythm.observed_days >= TRUSTED_DAYS and age <= STALE_DAYS
    return Course(used, week, clock, left, rate, exp(doubt), trusted)
