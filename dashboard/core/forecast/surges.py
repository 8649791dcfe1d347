"""Use in the last hours against what the rhythm expects of them."""

from datetime import datetime
from decimal import Decimal

from dashboard.core.forecast.history import CLOSE_WATCH, DAY, HOUR
from dashboard.core.forecast.rhythm import Rhythm
from dashboard.core.periods import Period
from dashboard.core.readings import Meter

SURGE_FACTOR = Decimal(3)
FEWEST_UNITS = 25
CALM = 1.5


def is_surging(multiple: Decimal, factor: Decimal, *, was: bool) -> bool:
    """Once begun, it lasts down to half the factor, or until use is calm."""
    return multiple >= (max(factor / 2, Decimal(CALM)) if was else factor)


def surge(meter: Meter, period: Period, now: datetime, rhythm: Rhythm | None) -> Decimal | None:
    """None if it cannot be judged, or if the multiple is high but the units are too few to matter.

    A calm spell always gives a number, so that an alert can clear.
    """
    if rhythm is None or rhythm.rush is None:
        return None
    since, before = rhythm.last_known(period)
    until = max(now.timestamp(), since + HOUR)
    if until - since > CLOSE_WATCH or now < rhythm.anchor.at:
        return None
    # Quiet hours are held to the daily mean: ten times next to nothing is no surge.
    days = max(rhythm.week.clock(until) - rhythm.week.clock(since), (until - since) / DAY)
    expected = max(rhythm.level.ahead(1)[0] * days, 1.0)
    used = max(float(meter.used) - before, 0.0)
    if used > CALM * expected and used < max(2 * rhythm.rush, FEWEST_UNITS):
        return None
    return Decimal(f"{used / expected:.1f}")
