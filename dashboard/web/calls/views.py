from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from accounts.access import allow
from accounts.models import Role
from dashboard.calls import batches, callers, errors, examples, outcomes, pace, remainder
from dashboard.calls.callers import Share
from dashboard.calls.errors import Scope
from dashboard.calls.events import METERED
from dashboard.calls.retention import detail_since
from dashboard.web.calls import charts
from dashboard.web.calls.exports import export
from dashboard.web.csv import csv_response
from dashboard.web.errors.exports import calls_table
from dashboard.web.errors.filters import read_filters, text

ACCOUNTS = 25
ROWS = 8
OLD_READING = timedelta(hours=1)


@allow(Role.VIEWER)
@require_safe
def calls_page(request: HttpRequest) -> HttpResponseBase:
    now = timezone.now()
    filters = read_filters(request, now, narrow=False)
    scope = filters.scope
    if table := request.GET.get("csv"):
        return export(table, scope, now)
    url = f"/calls/?account={scope.account_id or ''}&month={filters.months.value}"
    context = filters.context() | {"url": url, "calls": errors.calls(scope)}
    context |= {"reporting": errors.reporting(scope.account_id), "site_url": settings.SITE_URL}
    if context["calls"]:
        context |= _conduct(scope, now)
    if shares := callers.reporters(scope, ACCOUNTS + 1):
        if scope.account_id:
            context |= _one_account(scope.account_id, scope, now, url)
        else:
            context |= _all_accounts(shares, scope, now)
    return render(request, "calls/page.html", context)


@allow(Role.VIEWER)
@require_safe
def search_page(request: HttpRequest) -> HttpResponseBase:
    query = text(request, "q")
    found = examples.search(query)
    if request.GET.get("csv"):
        return csv_response("calls.csv", *calls_table(found))
    context = {
        "query": query,
        "found": found,
        "runs": batches.labelled(query, ROWS),
        "is_cut": len(found) == examples.MOST_FOUND,
        "event_days": settings.EVENT_DAYS,
    }
    return render(request, "calls/search.html", context)


@allow(Role.VIEWER)
@require_safe
def connect_page(request: HttpRequest) -> HttpResponseBase:
    return render(request, "calls/connect.html", {"site_url": settings.SITE_URL})


def _one_account(account_id: int, scope: Scope, now: datetime, url: str) -> dict[str, Any]:
    minutes = pace.pace(account_id, scope.period, ROWS)
    return {
        "quotas": [
            (use, top := use.users.most_common(ROWS), use.reported - sum(n for _, n in top))
            for use in remainder.quota_uses([account_id], scope.period, now)
        ],
        "pace": minutes,
        "pace_chart": charts.peaks(minutes, f"{url}&csv=peaks"),
    }


def _all_accounts(shares: list[Share], scope: Scope, now: datetime) -> dict[str, Any]:
    shown = {share.account.pk: share for share in shares[:ACCOUNTS] if share.account}
    found = remainder.quota_uses(list(shown), scope.period, now)
    uses = {(use.account_id, use.operation): use for use in found}
    return {
        "users": [(s, [uses.get((pk, each)) for each in METERED]) for pk, s in shown.items()],
        "old_before": min(now, scope.period.end) - OLD_READING,
        "more_users": len(shares) > ACCOUNTS,
    }


def _conduct(scope: Scope, now: datetime) -> dict[str, Any]:
    jobs = outcomes.outcomes(scope, now)
    lists = {"duplicates": jobs.duplicates, "overdue": jobs.overdue, "failed": jobs.failed}
    return {
        "breaches": callers.breach_count(scope),
        "breakers": callers.breakers(scope, ROWS),
        "breach_examples": examples.recent_breaches(scope, ROWS),
        "jobs": {name: {"count": rows.count(), "rows": rows[:5]} for name, rows in lists.items()},
        "runs": batches.runs(scope, ROWS),
        "kept_since": since if (since := detail_since(now)) > scope.period.start else None,
    }
