"""Recent use against what the rhythm expects."""

from datetime import datetime
from decimal import Decimal

from dashboard.core.forecast.rhythm import Rhythm
from dashboard.core.periods import Period
from dashboard.core.readings import Meter

SURGE_FACTOR = Decimal(4)


def surge(meter: Meter, period: Period, now: datetime, rhythm: Rhythm | None) -> Decimal | None:
    if rhythm is None or rhythm.observed_days < 7 or rhythm.anchor.at < period.start:
        return None
    expected = rhythm.usual * (now - rhythm.anchor.at).total_seconds() / 86400
    used = float(meter.used) - rhythm.anchor.used
    return Decimal(f"{max(used, 0) / expected:.1f}") if expected > 50 else None
