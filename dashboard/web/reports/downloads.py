"""The report's tables as CSV, whole."""

from collections.abc import Callable, Iterator

from django.http import HttpRequest, StreamingHttpResponse
from django.views.decorators.http import require_safe

from accounts.access import allow
from accounts.models import Role
from dashboard.usage import status
from dashboard.usage.report import Report
from dashboard.web.csv import csv_response
from dashboard.web.reports import views

Rows = Iterator[tuple[object, ...]]
View = Callable[[HttpRequest], StreamingHttpResponse]
ACCOUNTS_AT_A_TIME = 500


def table(header: str) -> Callable[[Callable[[Report], Rows]], View]:
    def serve(rows: Callable[[Report], Rows]) -> View:
        @allow(Role.VIEWER)
        @require_safe
        def view(request: HttpRequest) -> StreamingHttpResponse:
            report, months = views.chosen(request)
            return csv_response(f"{rows.__name__}-{months.value}.csv", header.split(), rows(report))

        return view

    return serve


@table("account team meter used limit currency month_before change last_read_at read_early")
def usage(report: Report) -> Rows:
    accounts = list(report.accounts().only("name", "team").order_by(*status.BY_NAME))
    for start in range(0, len(accounts), ACCOUNTS_AT_A_TIME):
        for line in report.lines(accounts[start : start + ACCOUNTS_AT_A_TIME]):
            row = line.row
            yield (
                *(line.account.name, line.account.team, row.meter, row.used, row.limit),
                *(row.currency, line.before, line.change, row.last_at, line.read_early),
            )


@table("team currency overage month_before change")
def overage(report: Report) -> Rows:
    for each in report.spend(by_team=True):
        yield each.team, each.currency, each.amount, each.before, each.change


@table("habit account quota lowest_percent highest_percent")
def habits(report: Report) -> Rows:
    for habit, found in zip(("used up", "far under"), report.misfits(), strict=True):
        for each in found:
            yield (
                habit,
                each.account,
                each.meter,
                int(each.lowest_percent),
                int(each.highest_percent),
            )


@table("source code status count")
def top_errors(report: Report) -> Rows:
    for each in report.top_errors():
        yield each.source, each.code, each.status, each.count
