"""Answer jobs that failed, never finished, or ran twice."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet

from dashboard.calls.errors import Scope
from dashboard.calls.models import Job

# The vendor's own limit, after which it marks a job failed and refunds it.
JOB_DEADLINE = timedelta(minutes=15)


@dataclass(frozen=True, slots=True)
class Outcomes:
    """Each is the latest first."""

    failed: QuerySet[Job]
    overdue: QuerySet[Job]
    duplicates: QuerySet[Job]


def outcomes(scope: Scope, now: datetime) -> Outcomes:
    jobs = Job.objects.filter(
        scope.whose,
        started_at__gte=scope.period.start,
        started_at__lt=scope.period.end,
    )
    jobs = jobs.select_related("account").order_by("-started_at")
    return Outcomes(
        failed=jobs.filter(state=Job.FAILED),
        overdue=jobs.filter(state=Job.PENDING, started_at__lt=now - JOB_DEADLINE),
        duplicates=jobs.filter(duplicate=True),
    )
