"""Learning each account's rhythm, prices and recent trend from its rollups."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import cast

from django.contrib.postgres.fields import ArrayField
from django.db import models, transaction
from django.db.models.functions import Cast

from accounts.models import Account
from dashboard.core import forecast
from dashboard.core.forecast.rhythm import HOURLY_LOOKBACK
from dashboard.core.readings import OVERAGE
from dashboard.usage import series
from dashboard.usage.models import AccountState, Day, Habit

logger = logging.getLogger(__name__)

RELEARN_AFTER = timedelta(hours=1)
TREND_DAYS = 30
BATCH = 25
DAY_FIELDS = (
    "account_id",
    "meter",
    "period_start",
    "day",
    "limit",
    "first_at",
    "first_used",
    "last_at",
    "used",
)
HOUR_ENDS = [timedelta(hours=hour) for hour in range(1, 25)]


def learn_due(now: datetime, limit: int | None = None) -> None:
    """Learn for accounts with readings that their habit has not seen, the most outdated first."""
    outdated = models.Q(
        account__habit__learned_at__lte=now - RELEARN_AFTER,
        observed_at__gt=models.F("account__habit__learned_at"),
    )
    due = AccountState.objects.filter(outdated | models.Q(account__habit=None))
    due = due.exclude(observed_at=None).order_by(
        models.F("account__habit__learned_at").asc(nulls_first=True)
    )
    learn(list(due.values_list("pk", flat=True)[:limit]), now)


def learn(account_ids: Sequence[int], now: datetime) -> None:
    for start in range(0, len(account_ids), BATCH):
        histories = _histories(account_ids[start : start + BATCH], now)
        habits = {pk: _habit(pk, history, now) for pk, history in histories.items()}
        with transaction.atomic():
            # An account may have been deleted meanwhile.
            present = Account.objects.filter(pk__in=habits).values_list("pk", flat=True)
            Habit.objects.bulk_create(
                [habits[pk] for pk in sorted(present)],
                update_conflicts=True,
                unique_fields=["account"],
                update_fields=["learned_at", "rhythms", "prices", "trends"],
            )


def _histories(account_ids: Sequence[int], now: datetime) -> dict[int, dict[str, list[Day]]]:
    """Hours come only from the days whose hours are learned from, and as floats."""
    floats = ArrayField(models.FloatField())
    recent = models.When(day__gte=(now - HOURLY_LOOKBACK).date(), then=Cast("hours", floats))
    days = (
        Day.objects.filter(account_id__in=account_ids, day__gte=(now - forecast.LOOKBACK).date())
        .exclude(meter=OVERAGE, used=0)
        .annotate(floats=models.Case(recent, output_field=floats))
        .order_by("day", "period_start")
    )
    # Tuples with a Day's attributes, at a third of its cost.
    rows = cast(Iterable[Day], days.values_list(*DAY_FIELDS, "floats", named=True))
    histories: dict[int, dict[str, list[Day]]] = {pk: defaultdict(list) for pk in account_ids}
    for row in rows:
        histories[row.account_id][row.meter].append(row)
    return histories


def _habit(account_id: int, history: dict[str, list[Day]], now: datetime) -> Habit:
    habit = Habit(account_id=account_id, learned_at=now, rhythms={}, prices={}, trends={})
    quotas = [meter for meter in history if meter != OVERAGE]
    try:
        points = {meter: list(_points(rows)) for meter, rows in history.items()}
        rhythms = {quota: forecast.learn(points[quota], now) for quota in quotas}
        habit.rhythms = {quota: rhythm for quota, rhythm in rhythms.items() if rhythm}
        habit.prices = forecast.learn_prices(points)
        habit.trends = {quota: _trend(history[quota], now.date()) for quota in quotas}
    except Exception:
        # Left without a habit, it would stay first in line and keep all others from theirs.
        logger.exception("Account %s: its history could not be learned from.", account_id)
    return habit


def _points(rows: list[Day]) -> Iterator[forecast.Point]:
    for row in rows:
        midnight = datetime.combine(row.day, time(), UTC)
        start, limit = row.period_start, None if row.limit is None else float(row.limit)
        if hours := row.floats:  # type: ignore[attr-defined]
            for end, used in zip(HOUR_ENDS, hours[:-1], strict=False):
                if used is not None:
                    yield forecast.Point(midnight + end, start, used, limit)
        elif row.first_at < row.last_at:
            yield forecast.Point(row.first_at, start, float(row.first_used), limit)
        yield forecast.Point(row.last_at, start, float(row.used), limit)


def _trend(rows: list[Day], today: date) -> list[float | None]:
    """Whole days only: today so far would look like a drop."""
    uses = series.daily_use(rows[-TREND_DAYS - 3 :])
    use = {each.day: float(each.used) for each in uses if not each.partial}
    return [use.get(today - timedelta(days=back)) for back in range(TREND_DAYS, 0, -1)]
