"""How each account stands right now. Age is worked out here, so a dead worker cannot hide it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Case, F, IntegerField, QuerySet, TextField, Value, When
from django.db.models.functions import Lower

from accounts.models import Account
from dashboard.core import document
from dashboard.core.forecast import Outlook, Projection, SpendProjection
from dashboard.core.periods import Period, month_of
from dashboard.core.readings import Reading
from dashboard.core.schedule import stale_after
from dashboard.core.states import State
from dashboard.usage.models import Habit

WORST_FIRST = (F("rank").desc(), F("state__fullest").desc(nulls_last=True), Lower("name"))
BY_NAME = (Lower("name"),)
COLUMNS = (
    "pk",
    "name",
    "team",
    "paused",
    "rank",
    "state__period_start",
    "state__period_end",
    "state__observed_at",
    "state__reading",
    "state__unmapped",
    "state__error_status",
    "state__error_code",
    "state__error_message",
)


@dataclass(frozen=True, slots=True)
class Status:
    """`reading` and `outlook` are None until the present period has a reading."""

    id: int
    name: str
    team: str
    paused: bool
    state: State
    period: Period
    observed_at: datetime | None
    reading: Reading | None
    outlook: Outlook | None
    error_status: int | None
    error_code: str | None
    error_message: str | None
    unmapped: list[str]

    @property
    def is_old(self) -> bool:
        """Whether the figures are the last known ones rather than the present ones."""
        return self.paused or self.state is State.STALE

    def projection(self, meter: str) -> Projection | SpendProjection | None:
        return self.outlook.of(meter) if self.outlook else None

    def document(self) -> document.Json:
        reading = self.reading or Reading({})
        error = {"status": self.error_status, "code": self.error_code} if self.error_code else None
        return {
            "id": self.id,
            "name": self.name,
            "team": self.team or None,
            "paused": self.paused,
            "state": self.state.word,
            "observed_at": document.moment(self.observed_at),
            "error": error,
            "plan": reading.plan,
            "period": document.period(self.period),
            "quotas": document.quotas(reading, self.outlook),
            "overage": document.overage(reading, self.outlook),
        }


def ranked(now: datetime) -> QuerySet[Account]:
    """Accounts annotated with `rank`, their State as of `now`, to filter, count and sort by."""
    return Account.objects.annotate(
        rank=Case(
            When(paused=True, then=State.UNKNOWN.value),
            When(
                state__observed_at__lt=now - stale_after(settings.POLL_SECONDS),
                then=State.STALE.value,
            ),
            When(state__period_end__gt=now, then=F("state__severity")),
            default=State.UNKNOWN.value,
            output_field=IntegerField(),
        )
    )


def statuses(accounts: QuerySet[Account], now: datetime, *, outlooks: bool = True) -> list[Status]:
    """`accounts` comes from `ranked`, and may be filtered, sorted and sliced.

    Outlooks are half the cost, so a caller that shows no forecast leaves them out.
    """
    month = month_of(now)
    outlook_column = "state__outlook" if outlooks else Value(None, TextField())
    rows = accounts.values_list(*COLUMNS, outlook_column)
    result = []
    for pk, name, team, paused, rank, start, end, observed_at, reading, *rest in rows:
        unmapped, error_status, error_code, error_message, outlook = rest
        current = end is not None and end > now
        result.append(
            Status(
                id=pk,
                name=name,
                team=team,
                paused=paused,
                state=State(rank),
                period=Period(start, end) if current else month,
                observed_at=observed_at,
                reading=reading if current else None,
                outlook=outlook if current else None,
                error_status=error_status,
                error_code=error_code or None,
                error_message=error_message or None,
                unmapped=unmapped or [],
            )
        )
    return result


def trends(account_ids: Sequence[int]) -> dict[int, dict[str, list[float | None]]]:
    """Each quota's use on the last thirty whole days, by account."""
    return dict(Habit.objects.filter(pk__in=account_ids).values_list("pk", "trends"))
