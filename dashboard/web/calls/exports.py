"""The CSV behind each chart and table of the Calls page."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from operator import attrgetter

from django.http import Http404, StreamingHttpResponse

from dashboard.calls import batches, callers, examples, outcomes, pace, remainder
from dashboard.calls.errors import Scope
from dashboard.calls.remainder import QuotaUse
from dashboard.web.csv import csv_response
from dashboard.web.errors.exports import MOST_ROWS, Table, calls_table

ACCOUNTS_AT_ONCE = 500
_QUOTA_COLUMNS = (
    *("account", "operation", "quota", "read_at", "vendor_count", "before_reports", "reported"),
    *("reported_since_reading", "unexplained", "doubtful", "why_unknown"),
)
_BATCH_COLUMNS = (
    *("account", "batch", "first_at", "last_at", "calls", "failures", "duplicates"),
    *("operation", "expected", "before", "after", "charged"),
)


def export(name: str, scope: Scope, now: datetime) -> StreamingHttpResponse:
    filename = f"calls-{name}-{scope.period.start:%Y-%m}.csv"
    return csv_response(filename, *_table(name, scope, now))


def _table(name: str, scope: Scope, now: datetime) -> Table:
    match name:
        case "quotas":
            return _QUOTA_COLUMNS, (_quota(*each) for each in _uses(scope, now))
        case "users":
            return ("account", "operation", "application", "key", "units"), (
                (account, use.operation, *user, units)
                for account, use in _uses(scope, now)
                for user, units in use.users.most_common()
            )
        case "peaks" if scope.account_id:
            values = attrgetter("start", "operation", "calls", "limit")
            hourly = pace.pace(scope.account_id, scope.period, 1).hourly
            return ("hour", "operation", "calls_in_busiest_minute", "limit"), map(values, hourly)
        case "minutes" if scope.account_id:
            columns = ("start", "operation", "calls", "limit", "throttled")
            busiest = pace.pace(scope.account_id, scope.period, MOST_ROWS).busiest
            return columns, map(attrgetter(*columns), busiest)
        case "breakers":
            values = attrgetter("account.name", "application", "key", "futile", "hasty")
            header = ("account", "application", "key", "after_final_refusal", "before_retry_after")
            return header, map(values, callers.breakers(scope, None))
        case "breaches":
            return calls_table(examples.recent_breaches(scope, MOST_ROWS))
        case "failed" | "overdue" | "duplicates":
            fields = ("job_id", "started_at", "state", "application", "correlation_id", "batch")
            jobs = getattr(outcomes.outcomes(scope, now), name)
            return ("account", *fields), jobs.values_list("account__name", *fields).iterator()
        case "batches":
            return _BATCH_COLUMNS, _batches(scope)
    raise Http404("There is no such table.")


def _uses(scope: Scope, now: datetime) -> Iterator[tuple[str, QuotaUse]]:
    shares = callers.reporters(scope, None)
    names = {share.account.pk: share.name for share in shares if share.account}
    ids = list(names)
    for start in range(0, len(ids), ACCOUNTS_AT_ONCE):
        for use in remainder.quota_uses(ids[start : start + ACCOUNTS_AT_ONCE], scope.period, now):
            yield names[use.account_id], use


def _quota(account: str, use: QuotaUse) -> Sequence[object]:
    read = (use.reading.meter, use.reading.last_at, use.reading.used) if use.reading else [None] * 3
    return (
        *(account, use.operation, *read, use.before_reports, use.reported),
        *(use.since_reading, use.remainder, use.doubtful, use.unknown),
    )


def _batches(scope: Scope) -> Iterator[Sequence[object]]:
    facts = attrgetter("account.name", "label", "first_at", "last_at", "calls", "failures")
    amounts = attrgetter("operation", "expected", "before", "after", "charged")
    for run in batches.runs(scope, MOST_ROWS):
        for charge in [*map(amounts, run.charges)] or [(None,) * 5]:
            yield (*facts(run.batch), run.duplicates, *charge)
