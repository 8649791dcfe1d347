from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from accounts.access import allow
from accounts.models import Role
from dashboard.calls import callers, errors, examples
from dashboard.calls.callers import Share
from dashboard.calls.errors import Scope
from dashboard.web.errors.exports import export
from dashboard.web.errors.filters import NARROWING, read_filters
from dashboard.web.errors.panel import link, panel

ROWS = 8
EXAMPLES = 10


@allow(Role.VIEWER)
@require_safe
def errors_page(request: HttpRequest) -> HttpResponseBase:
    filters = read_filters(request, timezone.now(), narrow=True)
    scope = filters.scope
    if table := request.GET.get("csv"):
        return export(table, scope)
    context = filters.context() | panel(scope)
    context["widen"] = [
        (name, value, link(scope, **{name: None}))
        for name in NARROWING
        if (value := getattr(scope, name)) is not None
    ]
    if context["error_panel"]["application"].errors:
        context["breakdowns"] = _breakdowns(scope)
        context["examples"] = examples.recent_errors(scope, EXAMPLES)
    if context["error_panel"]["poller"].errors:
        context["polls"] = errors.recent_polls(scope, EXAMPLES)
    context |= {"event_days": settings.EVENT_DAYS, "site_url": settings.SITE_URL}
    return render(request, "errors/page.html", context)


def _breakdowns(scope: Scope) -> list[dict[str, Any]]:
    accounts = callers.by_account(scope, ROWS + 1)
    tables = {
        "account": accounts,
        "application": callers.by_column(scope, "application"),
        "key": callers.by_key(scope, [share.account for share in accounts if share.account]),
        "operation": callers.by_column(scope, "operation"),
    }
    if scope.account_id:
        del tables["account"]
    return [
        {
            "by": by,
            "rows": [(share, _narrowed(scope, by, share)) for share in shares[:ROWS]],
            "has_more": len(shares) > ROWS,
        }
        for by, shares in tables.items()
    ]


def _narrowed(scope: Scope, by: str, share: Share) -> str:
    account = {"account": share.account.pk} if share.account else {}
    return link(scope, **({by: share.name} | account))
