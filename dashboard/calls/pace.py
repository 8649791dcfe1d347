"""An account's busiest minutes, against the vendor's limit for each endpoint."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.models import QuerySet

from dashboard.calls import sql
from dashboard.calls.models import Minute
from dashboard.core.periods import Period
from dashboard.usage.models import AccountState

_PEAKS = """
    SELECT date_bin('1 hour', start, %s), operation, max(calls), max(rate_limit) FROM calls_minute
    WHERE account_id = %s AND start >= %s AND start < %s GROUP BY 1, 2 ORDER BY 1, 2"""


@dataclass(frozen=True, slots=True)
class Peak:
    start: datetime
    operation: str
    calls: int
    limit: int | None
    throttled: int = 0

    @property
    def percent(self) -> Decimal | None:
        return Decimal(self.calls * 100) / self.limit if self.limit else None


@dataclass(frozen=True, slots=True)
class Pace:
    """`borrowed` is whether any limit is the usage endpoint's, for want of the operation's own."""

    hourly: list[Peak]
    busiest: list[Peak]
    borrowed: bool


def pace(account_id: int, period: Period, limit: int) -> Pace:
    peaks = sql.run(_PEAKS, period.start, account_id, period.start, period.end)
    published = {operation: most for _, operation, _, most in peaks if most}
    state = AccountState.objects.filter(pk=account_id)
    of_polls = state.values_list("rate_limit", flat=True).first()
    hourly = [
        Peak(start, operation, calls, most or published.get(operation, of_polls))
        for start, operation, calls, most in peaks
    ]
    busiest = [
        Peak(
            each.start,
            each.operation,
            each.calls,
            each.rate_limit or published.get(each.operation, of_polls),
            each.throttled,
        )
        for each in _minutes(account_id, period, hourly, limit).order_by("-calls", "-start")[:limit]
    ]
    borrowed = bool(of_polls) and any(peak.operation not in published for peak in hourly)
    return Pace(hourly, busiest, borrowed)


def _minutes(account_id: int, period: Period, hourly: list[Peak], limit: int) -> QuerySet[Minute]:
    """None below the peak of the hour that ranks `limit` can be among the busiest."""
    peaks = sorted((peak.calls for peak in hourly), reverse=True)
    return Minute.objects.filter(
        account=account_id,
        start__gte=period.start,
        start__lt=period.end,
        calls__gte=peaks[limit - 1] if len(peaks) >= limit else 1,
    )
