"""From the quotas' courses to money."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_CEILING, Decimal

from dashboard.core.forecast.course import ALARM, ALL_CLEAR, HIGH, MIDDLE, Course, dated
from dashboard.core.forecast.prices import known_prices
from dashboard.core.periods import Period
from dashboard.core.readings import Reading


@dataclass(frozen=True, slots=True)
class SpendProjection:
    """`projected` is what the month's demand would cost if no cap stopped it."""

    projected: Decimal
    runs_out_at: datetime | None
    lasting_cap: Decimal
    alarming: bool
    safe: bool


@dataclass(slots=True)
class Bill:
    """Spend so far, and for each priced quota its course and the count past which it adds more."""

    spent: Decimal
    lines: list[tuple[Course, float, float]]
    # Quotas with no price, which the middle path keeps within their limits.
    unpriced: list[tuple[Course, float]]

    def extra(self, side: float = MIDDLE, at: float | None = None) -> float:
        extra = 0.0
        for course, paid_to, price in self.lines:
            if (units := course.total(side, at) - paid_to) > 0:
                extra += price * units
        return extra

    def total(self, side: float = MIDDLE, at: float | None = None) -> Decimal:
        return self.spent + Decimal(f"{self.extra(side, at):.2f}")

    def reaches(self, extra: float, early: float, late: float) -> float:
        """When this much more is spent. Each quota keeps its own clock, hence the search."""
        below, above = 0.0, self.extra()
        for _ in range(9):
            middle = (early + late) / 2
            if (found := self.extra(MIDDLE, middle)) < extra:
                early, below = middle, found
            else:
                late, above = middle, found
        return early + (late - early) * (extra - below) / (above - below)


def bill_for(
    reading: Reading, courses: Mapping[str, Course], prices: Mapping[str, Decimal]
) -> Bill | None:
    """None if overage is off or unreported, or would be billed at a price that is not known."""
    overage = reading.overage
    if overage.spend is None or overage.enabled is False or overage.cap == 0:
        return None
    bill, known = Bill(overage.spend, [], []), known_prices(reading, prices)
    for name, meter in reading.quotas.items():
        if meter.limit is None:
            continue
        if (course := courses.get(name)) is None:
            return None
        paid_to = max(course.used, float(meter.limit))
        if name in known:
            bill.lines.append((course, paid_to, known[name]))
        elif course.total() > paid_to + 0.5:
            return None
        else:
            bill.unpriced.append((course, paid_to))
    return bill


def project_spend(
    bill: Bill, cap: Decimal | None, period: Period, now: datetime
) -> SpendProjection:
    projected, lasting_cap = bill.total(), _round_up(bill.total(HIGH))
    if cap is None or bill.spent >= cap:
        return SpendProjection(projected, None, lasting_cap, alarming=False, safe=cap is None)
    room, runs_out_at = float(cap - bill.spent), None
    if projected > cap:
        moment = bill.reaches(room, period.clamp(now).timestamp(), period.end.timestamp())
        runs_out_at = dated(moment, period, now)
    alarming = (
        runs_out_at is not None
        and bill.extra(ALARM) > room
        and all(course.trusted for course, _, _ in bill.lines)
    )
    safe = bill.extra(ALL_CLEAR) < room and all(
        course.total(ALL_CLEAR) <= paid_to for course, paid_to in bill.unpriced
    )
    return SpendProjection(projected, runs_out_at, lasting_cap, alarming, safe)


def _round_up(amount: Decimal) -> Decimal:
    """The next round figure above: 7.20 gives 8, 83 gives 85, 1,210 gives 1,300."""
    step = Decimal(1) if amount < 10 else Decimal(10) ** amount.adjusted() / 2
    if 100 <= amount < 3 * 10 ** amount.adjusted():
        step /= 5
    return ((amount + Decimal("0.01")) / step).to_integral_value(ROUND_CEILING) * int(step)
