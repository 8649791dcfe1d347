"""Single calls, for as long as they are kept."""

from django.db.models import F, Max, Min, Q, QuerySet, Sum
from django.db.models.expressions import Combinable

from dashboard.calls import keys
from dashboard.calls.errors import Scope
from dashboard.calls.models import BREACHED, EVERYONE, Call, HourTally, Job

MOST_FOUND = 500


def recent_errors(scope: Scope, limit: int) -> list[Call]:
    return _recent(scope, scope.failed, F("calls"), scope.failed, limit)


def recent_breaches(scope: Scope, limit: int) -> list[Call]:
    return _recent(scope, BREACHED, F("futile") + F("hasty"), ~Q(breach=""), limit)


def search(text: str) -> list[Call]:
    """The latest calls with this correlation id or job id, and the checks of their jobs."""
    if not text:
        return []
    jobs = Job.objects.filter(correlation_id=text).exclude(correlation_id="")
    job_ids = [text, *jobs.values_list("job_id", flat=True)[:MOST_FOUND]]
    correlated = Q(correlation_id=text) & ~Q(correlation_id="")
    calls = Call.objects.filter(correlated | Q(job_id__in=job_ids) & ~Q(job_id=""))
    return _latest(calls, MOST_FOUND)


def _recent(scope: Scope, sums: Q, count: Combinable, calls: Q, limit: int) -> list[Call]:
    """The sums say when to look, so that a rare kind is found without passing all the others."""
    hours = HourTally.objects.filter(
        scope.callers,
        sums,
        account=scope.account_id or EVERYONE,
        start__gte=scope.period.start,
        start__lt=scope.period.end,
    )
    rows = hours.values("start").annotate(first=Min("first_at"), last=Max("last_at"), n=Sum(count))
    spans, found = [], 0
    for hour in rows.order_by("-start")[:limit]:
        spans.append((hour["first"], hour["last"]))
        if (found := found + hour["n"]) >= limit:
            break
    if not spans:
        return []
    when = Q(*(Q(time__range=span) for span in spans), _connector=Q.OR)
    when &= Q(time__range=(spans[-1][0], spans[0][1]))
    return _latest(Call.objects.filter(when, scope.whose, scope.callers, calls), limit)


def _latest(calls: QuerySet[Call], limit: int) -> list[Call]:
    found = list(calls.select_related("account").order_by("-time", "-pk")[:limit])
    labels = keys.labels(call.account_id for call in found)
    for call in found:
        call.key = labels.get((call.account_id, call.key), call.key)
    return found
