"""Errors by code, with the applications' and the poller's kept apart."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from django.db.models import Max, Q, QuerySet, Sum
from django.db.models.functions import TruncDay, TruncHour

from dashboard.calls import keys
from dashboard.calls.models import EVERYONE, DayTally, HourTally, MonthTally
from dashboard.core.codes import Advice, advice
from dashboard.core.periods import Period, month_of
from dashboard.usage.models import PollError

Source = Literal["application", "poller"]
DAY, HOUR = timedelta(days=1), timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Scope:
    """Which calls to look at. None matches all; a key needs an account."""

    period: Period
    account_id: int | None = None
    application: str | None = None
    key: str | None = None
    operation: str | None = None
    code: str | None = None

    @property
    def step(self) -> timedelta:
        return HOUR if self.period.end - self.period.start <= 2 * DAY else DAY

    @property
    def whose(self) -> Q:
        return Q(account=self.account_id) if self.account_id else Q()

    @property
    def callers(self) -> Q:
        """Leaves out the code, since a share of calls counts the calls that had none."""
        chosen = {"application": self.application, "operation": self.operation}
        match = Q(**{name: value for name, value in chosen.items() if value is not None})
        if self.key is not None and self.account_id:
            match &= Q(key__in=keys.aliases(self.account_id, self.key))
        return match

    @property
    def failed(self) -> Q:
        return Q(code=self.code) if self.code else ~Q(code="")

    def tallies(self, *, stepwise: bool = False) -> QuerySet[Any]:
        """The fewest rows that cover the period, for every account and for EVERYONE."""
        start, end = self.period.start, self.period.end
        model: Any = HourTally
        if self.period == month_of(start) and not stepwise:
            model = MonthTally
        elif start.hour == end.hour == 0 and not (stepwise and self.step == HOUR):
            model = DayTally
        rows: QuerySet[Any] = model.objects.filter(self.callers, start__gte=start, start__lt=end)
        return rows

    def own(self, *, stepwise: bool = False) -> QuerySet[Any]:
        return self.tallies(stepwise=stepwise).filter(account=self.account_id or EVERYONE)

    def poll_errors(self) -> QuerySet[PollError]:
        rows = PollError.objects.filter(hour__gte=self.period.start, hour__lt=self.period.end)
        if self.callers:
            return rows.none()
        return rows.filter(self.failed, self.whose)


@dataclass(frozen=True, slots=True)
class ErrorCount:
    """`status` is None when no response came."""

    source: Source
    code: str
    status: int | None
    count: int
    last_at: datetime

    @property
    def advice(self) -> Advice:
        return advice(self.code, self.status)


@dataclass(frozen=True, slots=True)
class Timeline:
    """Counts for each step from `starts`. `calls` is empty for the poller, which keeps no total."""

    starts: list[datetime]
    by_code: dict[str, list[int]]
    calls: list[int]


def totals(scope: Scope) -> list[ErrorCount]:
    """The applications' errors, then the poller's; the commonest first."""
    sources: list[tuple[Source, QuerySet[Any], str]] = [
        ("application", scope.own().filter(scope.failed), "calls"),
        ("poller", scope.poll_errors(), "count"),
    ]
    return [
        ErrorCount(source, code, status or None, count, last_at)
        for source, rows, column in sources
        for code, status, count, last_at in rows.values_list("code", "status")
        .annotate(total=Sum(column), last=Max("last_at"))
        .order_by("-total", "code", "status")
    ]


def timeline(scope: Scope, source: Source) -> Timeline:
    """By hour for up to two days, otherwise by day. The commonest code comes first."""
    start, step = scope.period.start, scope.step
    if step == DAY:
        start = start.replace(hour=0, minute=0, second=0, microsecond=0)
    starts = [start + n * step for n in range(-((start - scope.period.end) // step))]
    rows: QuerySet[Any]
    if source == "poller":
        bucket = (TruncDay if step == DAY else TruncHour)("hour")
        rows = scope.poll_errors().values_list(bucket, "code").annotate(total=Sum("count"))
    else:
        rows = scope.own(stepwise=True).values_list("start", "code").annotate(total=Sum("calls"))
    calls = [0] * len(starts)
    by_code: dict[str, list[int]] = {}
    for moment, code, count in rows:
        index = (moment - start) // step
        calls[index] += count
        if code and scope.code in (None, code):
            by_code.setdefault(code, [0] * len(starts))[index] += count
    ranked = dict(sorted(by_code.items(), key=lambda item: (-sum(item[1]), item[0])))
    return Timeline(starts, ranked, calls if source == "application" else [])


def reporting(account_id: int | None = None) -> bool:
    """Whether any application has ever reported a call."""
    return MonthTally.objects.filter(account=account_id or EVERYONE).exists()


def calls(scope: Scope) -> int:
    total: int = scope.own().aggregate(total=Sum("calls", default=0))["total"]
    return total


def recent_polls(scope: Scope, limit: int) -> list[PollError]:
    """The poller keeps the last message of each code and hour."""
    return list(scope.poll_errors().select_related("account").order_by("-hour", "-last_at")[:limit])
