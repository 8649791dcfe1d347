from collections.abc import Iterator

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from accounts.access import allow
from accounts.models import Role
from dashboard.alerts.models import Alert
from dashboard.core.periods import month_of
from dashboard.core.readings import OVERAGE
from dashboard.core.states import State
from dashboard.usage import status
from dashboard.web.csv import csv_response
from dashboard.web.overview import rows, selection, setup

PAGE_SIZE = 100
COLUMNS = (
    *("account", "team", "state", "observed_at", "error"),
    *("meter", "used", "limit", "currency", "projected", "runs_out_at"),
)


@allow(Role.VIEWER)
@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    now = timezone.now()
    chosen = selection.Selection.of(request, now)
    tally = chosen.tally()
    counts, total = tally.states, tally.states.total()
    # The count is known, which saves the paginator a query.
    listed = range(total if chosen.state is None else counts[chosen.state])
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    ids = list(chosen.ids()[(page.number - 1) * PAGE_SIZE : page.number * PAGE_SIZE])
    steps = setup.steps()
    context = {
        "now": now,
        "remaining": month_of(now).end - now,
        "chosen": chosen,
        "sorts": selection.SORTS,
        "teams": tally.teams,
        "steps": steps,
        "next_step": next((step for step in steps if not step.done), None),
        "has_accounts": bool(total) or chosen.is_narrowed,
        "total": total,
        "troubled": sum(count for state, count in counts.items() if state > State.UNKNOWN),
        "open_alerts": Alert.objects.open().count(),
        "unread": counts[State.UNKNOWN] - tally.paused,
        "paused": tally.paused,
        "tallies": [(state, counts[state]) for state in reversed(State)],
        "page": page,
        "rows": rows.markup(chosen.statuses(ids), ids, now),
    }
    return render(request, "overview/page.html", context)


@allow(Role.VIEWER)
@require_safe
def overview_csv(request: HttpRequest) -> StreamingHttpResponse:
    chosen = selection.Selection.of(request, timezone.now())
    lines = (line for each in chosen.statuses(list(chosen.ids())) for line in _lines(each))
    return csv_response(f"accounts-{chosen.now:%Y-%m-%d}.csv", COLUMNS, lines)


def _lines(account: status.Status) -> Iterator[tuple[object, ...]]:
    """One for each meter, or one with no figures if this month has no reading."""
    state = "paused" if account.paused else account.state.word
    about = (account.name, account.team, state, account.observed_at, account.error_code)
    if account.reading is None:
        yield *about, *[None] * (len(COLUMNS) - len(about))
        return
    for name, meter in account.reading.meters.items():
        currency = account.reading.overage.currency if name == OVERAGE else None
        ahead = account.projection(name)
        forecast = (ahead.projected, ahead.runs_out_at) if ahead else (None, None)
        yield *about, name, meter.used, meter.limit, currency, *forecast
