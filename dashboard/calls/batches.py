"""Batches, with the vendor's count before and after each beside the units expected."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, QuerySet

from dashboard.calls import counters
from dashboard.calls.counters import Counters
from dashboard.calls.errors import Scope
from dashboard.calls.events import METERED
from dashboard.calls.models import Batch, Job
from dashboard.calls.quotas import quotas_by_operation


@dataclass(frozen=True, slots=True)
class Charge:
    operation: str
    expected: int
    before: Decimal | None
    after: Decimal | None
    # Unknown across a reset of the quota.
    charged: Decimal | None


@dataclass(frozen=True, slots=True)
class Run:
    batch: Batch
    duplicates: int
    charges: list[Charge]
    hourly: bool


def runs(scope: Scope, limit: int) -> list[Run]:
    """The latest first."""
    rows = Batch.objects.filter(
        scope.whose,
        last_at__gte=scope.period.start,
        first_at__lt=scope.period.end,
    )
    return _latest(rows, limit)


def labelled(label: str, limit: int) -> list[Run]:
    """One for each account that has used this label."""
    return _latest(Batch.objects.filter(label=label), limit)


def _latest(rows: QuerySet[Batch], limit: int) -> list[Run]:
    batches = list(rows.select_related("account").order_by("-last_at")[:limit])
    twice = Job.objects.filter(
        duplicate=True,
        account__in={batch.account_id for batch in batches},
        batch__in={batch.label for batch in batches},
    )
    counts = twice.values_list("account", "batch").annotate(Count("job_id"))
    duplicates = {(pk, label): count for pk, label, count in counts}
    starts = counters.around([(batch.account_id, batch.first_at) for batch in batches])
    ends = counters.around([(batch.account_id, batch.last_at) for batch in batches])
    return [
        Run(
            batch,
            duplicates.get((batch.account_id, batch.label), 0),
            _charges(batch, start.before, end.after),
            hourly=any(each and each.hourly for each in (start.before, end.after)),
        )
        for batch, start, end in zip(batches, starts, ends, strict=True)
    ]


def _charges(batch: Batch, before: Counters | None, after: Counters | None) -> list[Charge]:
    comparable = before and after and before.period_start == after.period_start
    charges = []
    for operation in METERED:
        if expected := getattr(batch, operation):
            first, last = _used(before, operation), _used(after, operation)
            known = comparable and first is not None and last is not None
            charged = (last or 0) - (first or Decimal(0)) if known else None
            charges.append(Charge(operation, expected, first, last, charged))
    return charges


def _used(reading: Counters | None, operation: str) -> Decimal | None:
    if reading and (name := quotas_by_operation(reading.used).get(operation)):
        return reading.used[name]
    return None
