"""How accounts stand now."""

from datetime import datetime
from typing import Literal

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Query, Router, Schema
from ninja.errors import HttpError

from dashboard.api.replies import PROBLEMS, Name, Paging, find_account, reply
from dashboard.core.fit import Answer
from dashboard.core.refusal import Refusal
from dashboard.core.states import State
from dashboard.usage import checking, status

router = Router(tags=["accounts"])

StateWord = Literal["ok", "warning", "critical", "blocked", "stale", "unknown"]


class PollFailure(Schema):
    status: int | None
    code: str


class Period(Schema):
    start: datetime
    end: datetime


class Quota(Schema):
    """A null limit is unlimited. `low` and `high` bound the forecast's 80% band."""

    used: float
    limit: float | None
    projected: float | None
    low: float | None
    high: float | None
    runs_out_at: datetime | None


class Overage(Schema):
    """Money is a decimal string in major units."""

    enabled: bool | None
    spend: str | None
    cap: str | None
    currency: str | None
    projected: str | None
    runs_out_at: datetime | None
    lasting_cap: str | None


class AccountStatus(Schema):
    id: int
    name: str
    team: str | None
    paused: bool
    state: StateWord
    observed_at: datetime | None
    error: PollFailure | None
    plan: str | None
    period: Period
    quotas: dict[str, Quota]
    overage: Overage


class StatusDocument(Schema):
    count: int
    accounts: list[AccountStatus]


class Choice(Paging):
    account: Name | None = None
    team: Name | None = None
    state: StateWord | None = None


class Fit(Schema):
    answer: Answer
    fits: bool
    reason: str
    remaining: float | None
    units_over: float | None
    cost: str | None
    currency: str | None


@router.get("/accounts", response={200: StatusDocument, **PROBLEMS})
def list_accounts(request: HttpRequest, choice: Query[Choice]) -> HttpResponse:
    """The status document, by name. `count` is the number that match, on all pages."""
    now = timezone.now()
    accounts = status.ranked(now).order_by(*status.BY_NAME)
    if choice.account:
        accounts = accounts.filter(pk=find_account(choice.account).pk)
    if choice.team:
        accounts = accounts.filter(team=choice.team)
    if choice.state:
        accounts = accounts.filter(rank=State[choice.state.upper()])  # type: ignore[misc]
    page = status.statuses(accounts.filter(pk__in=accounts.values("pk")[choice.span]), now)
    return reply({"count": accounts.count(), "accounts": [each.document() for each in page]})


@router.get("/check", response={200: Fit, **PROBLEMS})
def check_quota(
    request: HttpRequest, account: Query[Name], quota: Query[Name], units: int
) -> HttpResponse:
    """Whether so many more units fit, and what overage they would cost. Stale data is no yes."""
    try:
        return reply(checking.check(find_account(account), quota, units, timezone.now()).document())
    except Refusal as refusal:
        raise HttpError(422, str(refusal)) from None
