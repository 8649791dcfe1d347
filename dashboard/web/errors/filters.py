"""What the Errors and Calls pages are asked to show, from the query string."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from accounts.lookup import account_named
from accounts.models import Account
from dashboard.calls.errors import Scope
from dashboard.core.periods import Period
from dashboard.core.refusal import Refusal
from dashboard.web.months import MonthPicker, pick_month

# With more accounts than this, a name is typed rather than picked.
MOST_TO_PICK = 300
NARROWING = ("application", "key", "operation", "code")
DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Filters:
    scope: Scope
    months: MonthPicker
    account: Account | None
    day: int | None
    # Why the account that was asked for is not the one shown.
    problem: str

    def context(self) -> dict[str, Any]:
        choices = list(Account.objects.values_list("pk", "name")[: MOST_TO_PICK + 1])
        month = self.months.period
        return {
            "filters": self,
            "months": self.months,
            "account": self.account,
            "accounts": sorted(choices, key=lambda choice: choice[1].lower()),
            "type_account": len(choices) > MOST_TO_PICK,
            "days": range(1, (month.end - month.start).days + 1),
        }


def read_filters(request: HttpRequest, now: datetime, *, narrow: bool) -> Filters:
    """Without `narrow`, only the account and the month count."""
    months = pick_month(request, now)
    account, problem = None, ""
    try:
        account = _account(request)
    except Refusal as refusal:
        problem = f"{refusal} These figures are for all accounts."
    period, day, chosen = months.period, None, {}
    if narrow:
        chosen = {name: text(request, name) for name in NARROWING if name in request.GET}
        days = {str(n): n for n in range(1, (period.end - period.start).days + 1)}
        if day := days.get(request.GET.get("day", "")):
            period = Period(period.start + (day - 1) * DAY, period.start + day * DAY)
    if not account:
        chosen.pop("key", None)
    if not chosen.get("code"):
        chosen.pop("code", None)
    return Filters(
        Scope(period, account.pk if account else None, **chosen), months, account, day, problem
    )


def text(request: HttpRequest, name: str) -> str:
    return request.GET.get(name, "").replace("\0", "").strip()[:200]


def _account(request: HttpRequest) -> Account | None:
    if named := text(request, "named"):
        return account_named(named)
    if not (pk := text(request, "account")):
        return None
    if not (pk.isascii() and pk.isdigit()):
        raise Http404("An account is given by its number.")
    return get_object_or_404(Account, pk=pk)
