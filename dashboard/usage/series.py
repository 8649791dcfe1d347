"""Reading history from the rollups."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise
from statistics import median_low

from django.conf import settings
from django.db.models import QuerySet

from dashboard.core.periods import Period, month_of
from dashboard.core.schedule import stale_after
from dashboard.usage.models import Day, Month

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Sample:
    at: datetime
    used: Decimal
    limit: Decimal | None
    # Nothing is known between the sample before and this one.
    after_gap: bool


@dataclass(frozen=True, slots=True)
class DayUse:
    """The net use between two readings, which on a day polled throughout are its midnights."""

    day: date
    used: Decimal
    start: datetime
    end: datetime

    @property
    def misfit(self) -> timedelta:
        return abs(self.end - self.start - DAY)

    @property
    def partial(self) -> bool:
        """The readings are not a day apart: the day is not over, or polling had a gap."""
        return self.misfit > HOUR


def days(account_id: int, month: Period) -> dict[str, list[Day]]:
    """Each meter's days, in order, for the period that starts in this calendar month."""
    rows = Day.objects.filter(
        account_id=account_id,
        day__gte=month.start.date(),
        period_start__gte=month.start,
        period_start__lt=month.end,
    )
    by_meter: dict[str, list[Day]] = {}
    for row in rows.order_by("period_start", "day", "meter"):
        by_meter.setdefault(row.meter, []).append(row)
    return by_meter


def cumulative(rows: Iterable[Day]) -> list[Sample]:
    """One meter's counter, by the hour where that detail is still kept, else by the day."""
    slots = [
        (datetime.combine(row.day, time(), UTC) + index * HOUR, used, row)
        for row in rows
        for index, used in enumerate([row.used] if row.thinned else row.hours)
        if used is not None
    ]
    # Readings that come every six hours, or daily from an import, have no gap between them.
    steps = [(later[0] - earlier[0]) // HOUR for earlier, later in pairwise(slots)]
    usual = min(max(median_low(steps or [1]), 1) * HOUR, DAY)
    samples, expected_by = [], None
    for start, used, row in slots:
        length = DAY if row.thinned else HOUR
        after_gap = expected_by is not None and start > expected_by
        samples.append(Sample(min(start + length, row.last_at), used, row.limit, after_gap))
        expected_by = start + (DAY if row.thinned else usual * 1.5)
    return samples


def daily_use(rows: Iterable[Day]) -> Iterator[DayUse]:
    """One meter's net use on each day that has a reading. A day that cannot be told is left out."""
    before = None
    for row in rows:
        openings = []
        if row.day == row.period_start.date():
            openings.append((row.period_start, Decimal(0)))
        elif before and before.period_start == row.period_start and before.day == row.day - DAY:
            openings.append((before.last_at, before.used))
        if row.first_at < row.last_at:
            openings.append((row.first_at, row.first_used))
        uses = [DayUse(row.day, row.used - used, at, row.last_at) for at, used in openings]
        if uses:
            # After a gap over midnight, the day must not be charged with yesterday's use.
            overlong = uses[0].end - uses[0].start > DAY + HOUR
            yield min(uses, key=lambda use: use.misfit) if overlong else uses[0]
        before = row


def monthly(account_ids: Sequence[int], last: Period, count: int = 12) -> QuerySet[Month]:
    """Totals for `count` months up to `last`. A month that was not tracked has no row."""
    return Month.objects.filter(
        account_id__in=account_ids,
        period_start__gte=month_of(last.start, 1 - count).start,
        period_start__lt=last.end,
    ).order_by("account_id", "period_start", "meter")


def tracked_since(account_id: int) -> datetime | None:
    months = Month.objects.filter(account_id=account_id).order_by("period_start")
    return months.values_list("period_start", flat=True).first()


def read_early(month: Month, now: datetime) -> bool:
    """Whether a finished month was last read so early that its total may be short."""
    return month.period_end <= now and month.period_end - month.last_at > early_margin()


def early_margin() -> timedelta:
    return min(stale_after(settings.POLL_SECONDS), HOUR)
