"""All that one account's page and its downloads show of a month, meter by meter."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from accounts.models import Account
from dashboard.core import forecast
from dashboard.core.periods import Period, month_of
from dashboard.core.readings import OVERAGE
from dashboard.usage import series
from dashboard.usage.models import Month
from dashboard.usage.status import Status

MONTHS = 12
Curve = list[tuple[datetime, Decimal, Decimal, Decimal]]


@dataclass(frozen=True, slots=True)
class MeterHistory:
    name: str
    period: Period
    # None if the meter was not read in this month.
    total: Month | None
    samples: list[series.Sample]
    # The month before, moved onto this one's dates.
    previous: list[series.Sample]
    days: list[series.DayUse]
    # The totals in each calendar month, oldest first: none if not tracked, rarely two.
    months: dict[datetime, list[Month]]
    curve: Curve

    @property
    def is_money(self) -> bool:
        return self.name == OVERAGE

    @property
    def currency(self) -> str | None:
        return (self.total.currency or None) if self.total else None


def histories(
    account: Account, status: Status, month: Period, only: str | None = None
) -> list[MeterHistory]:
    """Quotas in the vendor's order, then overage."""
    days = series.days(account.pk, month)
    before = series.days(account.pk, month_of(month.start, -1))
    totals = series.monthly([account.pk], month, MONTHS)
    starts = [month_of(month.start, back).start for back in range(1 - MONTHS, 1)]
    is_current = status.period.start in month
    present = status.reading.meters if status.reading else {}
    tracked = {row.meter for row in totals if only in (None, row.meter)}
    names = [*(name for name in present if name in tracked), *sorted(tracked - set(present))]
    found = []
    for name in sorted(names, key=lambda name: name == OVERAGE):
        months: dict[datetime, list[Month]] = {start: [] for start in starts}
        for row in totals:
            if row.meter == name:
                months[month_of(row.period_start).start].append(row)
        total = months[month.start][-1] if months[month.start] else None
        period = Period(total.period_start, total.period_end) if total else month
        earlier = before.get(name, [])
        shift = period.start - (earlier[0].period_start if earlier else period.start)
        previous = [
            series.Sample(each.at + shift, each.used, each.limit, each.after_gap)
            for each in series.cumulative(earlier)
            if each.at + shift <= period.end
        ]
        own = days.get(name, [])
        samples, daily = series.cumulative(own), list(series.daily_use(own))
        curve = _curve(account, status, name) if is_current else []
        found.append(MeterHistory(name, period, total, samples, previous, daily, months, curve))
    return found


def _curve(account: Account, status: Status, name: str) -> Curve:
    if not (status.reading and status.observed_at and status.projection(name)):
        return []
    habit = getattr(account, "habit", None)
    rhythms, prices = (habit.rhythms, habit.prices) if habit else ({}, {})
    return forecast.curve(
        name, status.reading, status.period, status.observed_at, rhythms, prices | account.prices
    )
