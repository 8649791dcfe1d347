from collections.abc import Callable
from decimal import Decimal
from functools import partial

from django.core.paginator import Paginator
from django.db.models import Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from accounts.access import allow
from accounts.models import Role
from dashboard.core import wording
from dashboard.core.periods import month_of
from dashboard.core.readings import OVERAGE
from dashboard.usage import status
from dashboard.usage.models import Month
from dashboard.usage.report import FAR_UNDER, HABIT_MONTHS, Line, Report
from dashboard.web.months import MonthPicker, pick_month

PAGE_SIZE = 50
LISTED = 10


def chosen(request: HttpRequest) -> tuple[Report, MonthPicker]:
    """Last month, unless tracking began in this one."""
    now = timezone.now()
    since = Month.objects.aggregate(first=Min("period_start"))["first"] or now
    months = pick_month(request, now, default=-1 if since < month_of(now).start else 0, since=since)
    return Report(months.period, now, Q()), months


@allow(Role.VIEWER)
@require_safe
def report_page(request: HttpRequest) -> HttpResponse:
    report, months = chosen(request)
    accounts = report.accounts().order_by(*status.BY_NAME)
    pages = Paginator(accounts, PAGE_SIZE)
    pages.count = report.counts["tracked"]
    page = pages.get_page(request.GET.get("page"))
    used_up, far_under = report.misfits()
    misfits = {
        "Used up every month": used_up,
        f"At most {FAR_UNDER:.0%} used every month": far_under,
    }
    context = {
        "months": months,
        "is_over": report.is_over,
        "headline": report.counts,
        "totals": report.spend(by_team=False),
        "teams": [
            (each, _signed(each.change, partial(wording.money, currency=each.currency)))
            for each in report.spend(by_team=True)
        ],
        "gaps": report.gaps(),
        "errors": report.top_errors()[:LISTED],
        "habit_months": HABIT_MONTHS,
        "misfits": [(title, len(found), found[:LISTED]) for title, found in misfits.items()],
        "page": page,
        "lines": [_cells(line) for line in report.lines(list(page))],
    }
    return render(request, "reports/page.html", context)


def _cells(line: Line) -> dict[str, object]:
    name, currency = line.row.meter, line.row.currency

    def amount(value: Decimal) -> str:
        return wording.money(value, currency) if name == OVERAGE else wording.number(value)

    return {
        "account": line.account,
        "label": wording.label(name),
        "usage": wording.usage(name, line.meter, currency),
        "meter": line.meter,
        "before": "not tracked" if line.before is None else amount(line.before),
        "change": _signed(line.change, amount),
        "read_early": line.read_early and wording.instant(line.row.last_at),
        "stale": line.stale and wording.instant(line.row.last_at),
    }


def _signed(change: Decimal | None, write: Callable[[Decimal], str]) -> str:
    if change is None:
        return "–"
    return ("+" if change > 0 else "−" if change else "") + write(abs(change))
