"""Reading history from the rollups."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from dashboard.core.periods import Period, month_of
from dashboard.usage.models import Day, Month, Snapshot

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
    day: date
    used: Decimal
    # The day before has no reading, so this counts only from the day's first one.
    partial: bool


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


def cumulative(rows: Iterable[Day]) -> Iterator[Sample]:
    """One meter's counter, by the hour where that detail is still kept, else by the day."""
    expected_by = None
    for row in rows:
        step = DAY if row.thinned else HOUR
        midnight = datetime.combine(row.day, time(), UTC)
        for index, used in enumerate([row.used] if row.thinned else row.hours):
            if used is not None:
                start = midnight + index * step
                after_gap = expected_by is not None and start > expected_by
                yield Sample(min(start + step, row.last_at), used, row.limit, after_gap)
                expected_by = start + step


def daily_use(rows: Iterable[Day]) -> Iterator[DayUse]:
    """One meter's net use on each day that has a reading. A day that cannot be told is left out."""
    before = None
    for row in rows:
        if row.day == row.period_start.date():
            yield DayUse(row.day, row.used, partial=False)
        elif before and before.period_start == row.period_start and before.day == row.day - DAY:
            yield DayUse(row.day, row.used - before.used, partial=False)
        elif row.first_at < row.last_at:
            yield DayUse(row.day, row.used - row.first_used, partial=True)
        before = row


def monthly(account_ids: Sequence[int], last: Period, count: int = 12) -> list[Month]:
    """Totals for `count` months up to `last`. A month that was not tracked has no row."""
    return list(
        Month.objects.filter(
            account_id__in=account_ids,
            period_start__gte=month_of(last.start, 1 - count).start,
            period_start__lt=last.end,
        ).order_by("account_id", "period_start", "meter")
    )


def snapshot_at(account_id: int, moment: datetime) -> Snapshot | None:
    """The snapshot that held at `moment`, if one is still kept."""
    held = Snapshot.objects.filter(account_id=account_id, at__lte=moment, at__gt=moment - DAY)
    return held.order_by("-at").first()
