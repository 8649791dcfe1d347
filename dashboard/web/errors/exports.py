"""The CSV behind each chart and table of the Errors page."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from django.http import Http404, StreamingHttpResponse

from dashboard.calls import callers, errors, examples
from dashboard.calls.errors import Scope, Source
from dashboard.calls.models import Call
from dashboard.web.csv import csv_response

MOST_ROWS = 1000
Table = tuple[Sequence[str], Iterable[Sequence[object]]]

_CALL_COLUMNS = (
    *("application", "key", "operation", "code", "retry_after", "duration_ms"),
    *("correlation_id", "batch", "job_id", "job_state", "breach", "after_code"),
)


def export(name: str, scope: Scope) -> StreamingHttpResponse:
    return csv_response(f"errors-{name}-{scope.period.start:%Y-%m-%d}.csv", *_table(name, scope))


def calls_table(calls: Iterable[Call]) -> Table:
    rest = attrgetter(*_CALL_COLUMNS)
    rows = ((c.event_id, c.time, c.account.name, c.status or None, *rest(c)) for c in calls)
    return ("id", "time", "account", "status", *_CALL_COLUMNS), rows


def _table(name: str, scope: Scope) -> Table:
    match name:
        case "codes":
            columns = ("source", "code", "status", "count", "last_at")
            values = attrgetter(*columns, "advice.retry", "advice.action")
            return (*columns, "retry", "action"), map(values, errors.totals(scope))
        case "application-timeline" | "poller-timeline":
            source: Source = "poller" if name == "poller-timeline" else "application"
            return ("start", "code", "errors", "calls"), _timeline(scope, source)
        case "application" | "operation":
            shares = callers.by_column(scope, name)
            return (name, "calls", "errors"), ((s.name, s.calls, s.errors) for s in shares)
        case "account":
            shares = callers.by_account(scope, None)
            return (name, "calls", "errors"), ((s.name, s.calls, s.errors) for s in shares)
        case "key":
            accounts = [s.account for s in callers.by_account(scope, None) if s.account]
            values = attrgetter("account.name", "name", "calls", "errors")
            return ("account", name, "calls", "errors"), map(
                values, callers.by_key(scope, accounts)
            )
        case "examples":
            return calls_table(examples.recent_errors(scope, MOST_ROWS))
        case "polls":
            return ("last_at", "account", "status", "code", "count_in_hour", "message"), (
                (p.last_at, p.account.name, p.status or None, p.code, p.count, p.message)
                for p in errors.recent_polls(scope, MOST_ROWS)
            )
    raise Http404("There is no such table.")


def _timeline(scope: Scope, source: Source) -> Iterator[Sequence[object]]:
    timeline = errors.timeline(scope, source)
    for index, start in enumerate(timeline.starts):
        calls = timeline.calls[index] if timeline.calls else None
        counts = {code: each[index] for code, each in timeline.by_code.items() if each[index]}
        for code, count in (counts or ({"": 0} if calls else {})).items():
            yield start, code, count, calls
