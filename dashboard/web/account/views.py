from datetime import datetime, timedelta

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from accounts.access import allow
from accounts.models import Account, Role
from dashboard.alerts.models import Alert
from dashboard.core import codes, wording
from dashboard.usage import schedule, series, status
from dashboard.web import standing
from dashboard.web.account import tables
from dashboard.web.account.history import histories
from dashboard.web.account.panels import panels
from dashboard.web.csv import csv_response
from dashboard.web.errors.panel import account_panel
from dashboard.web.months import MonthPicker, pick_month

# However often the button is pressed, it cannot use up the vendor's per-minute limit.
POLL_NOW_GAP = timedelta(seconds=10)


@allow(Role.VIEWER)
@require_safe
def account(request: HttpRequest, pk: int) -> HttpResponse:
    now = timezone.now()
    row, present = _find(pk, now)
    months = _months(request, present, now)
    meters = histories(row, present, months.period)
    is_current = present.period.start in months.period
    early = [m.total.last_at for m in meters if m.total and series.read_early(m.total, now)]
    context = {
        "status": present,
        "verdict": standing.verdict(present, now),
        "advice": present.error_code and codes.advice(present.error_code, present.error_status),
        "held_until": _held_until(row, now),
        "alerts": Alert.objects.open().filter(account=row).order_by("-severity", "opened_at"),
        "months": months,
        "is_current": is_current,
        "elapsed": f"{present.period.elapsed(now):.1%}" if is_current else "",
        "read_early_at": max(early, default=None),
        "panels": panels(meters, present, months, now),
        "meters": meters,
        "totals": tables.totals(meters, now),
    }
    return render(request, "account/page.html", context | account_panel(pk, months.period))


@allow(Role.VIEWER)
@require_safe
def download(request: HttpRequest, pk: int, kind: str) -> StreamingHttpResponse:
    """Every meter, or the one in `?meter=`."""
    now = timezone.now()
    row, present = _find(pk, now)
    months, table = _months(request, present, now), tables.DOWNLOADS[kind]
    lines = (
        (row.name, history.name, *line)
        for history in histories(row, present, months.period, request.GET.get("meter"))
        for line in table.lines(history, now)
    )
    filename = f"{row.name}-{kind}-{months.value}.csv"
    return csv_response(filename, ("account", "meter", *table.columns), lines)


@allow(Role.OPERATOR)
@require_POST
def poll_now(request: HttpRequest, pk: int) -> HttpResponse:
    now = timezone.now()
    row, _ = _find(pk, now)
    if row.paused:
        messages.warning(request, "This account is paused, so it is not polled.")
    elif not row.keys.pollable().exists():
        messages.warning(request, "This account has no key that can be used, so it is not polled.")
    elif until := _held_until(row, now):
        messages.warning(request, f"The vendor must not be asked before {wording.instant(until)}.")
    else:
        schedule.poll_soon([pk], now, POLL_NOW_GAP)
        messages.success(request, "A poll is queued. This page will show its result.")
    return redirect("account", pk)


def _find(pk: int, now: datetime) -> tuple[Account, status.Status]:
    row = get_object_or_404(Account.objects.select_related("state", "habit"), pk=pk)
    for present in status.statuses(status.ranked(now).filter(pk=pk), now):
        return row, present
    raise Http404


def _months(request: HttpRequest, present: status.Status, now: datetime) -> MonthPicker:
    # A period that is not a calendar month is listed under the month in which it began.
    start = present.period.start
    default = (start.year - now.year) * 12 + start.month - now.month
    since = min(series.tracked_since(present.id) or start, start)
    return pick_month(request, now, default=default, since=since)


def _held_until(account: Account, now: datetime) -> datetime | None:
    state = getattr(account, "state", None)
    return state.not_before if state and state.not_before and state.not_before > now else None
