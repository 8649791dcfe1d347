"""Errors by code, as errors/panel.html shows them on the Errors page and on an account's."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from dashboard.calls import errors
from dashboard.calls.errors import ErrorCount, Scope, Source
from dashboard.core.periods import Period
from dashboard.web.charts import Chart
from dashboard.web.errors import charts


@dataclass(frozen=True, slots=True)
class Line:
    error: ErrorCount
    colour: str
    percent: Decimal | None
    url: str


@dataclass(frozen=True, slots=True)
class Section:
    """One source's errors. The poller keeps no count of its calls."""

    source: Source
    lines: list[Line]
    charts: list[Chart]
    errors: int
    calls: int

    @property
    def percent(self) -> Decimal | None:
        return Decimal(100 * self.errors) / self.calls if self.calls else None


def account_panel(account_id: int, period: Period) -> dict[str, Any]:
    return panel(Scope(period, account_id))


def panel(scope: Scope) -> dict[str, Any]:
    totals = errors.totals(scope)
    return {
        "error_panel": {
            "application": _section(scope, "application", totals),
            "poller": _section(scope, "poller", totals),
            "reporting": errors.reporting(scope.account_id),
            "url": link(scope),
        }
    }


def link(scope: Scope, **changes: object) -> str:
    """The Errors page for this scope. A change to None drops that filter."""
    query = {
        "account": scope.account_id,
        "month": f"{scope.period.start:%Y-%m}",
        "day": scope.period.start.day if scope.step == errors.HOUR else None,
        "application": scope.application,
        "key": scope.key,
        "operation": scope.operation,
        "code": scope.code,
    } | changes
    return "/errors/?" + urlencode({name: v for name, v in query.items() if v is not None})


def _section(scope: Scope, source: Source, totals: list[ErrorCount]) -> Section:
    counts = [each for each in totals if each.source == source]
    if source == "poller" and not counts:
        return Section(source, [], [], 0, 0)
    timeline = errors.timeline(scope, source)
    calls, colours = sum(timeline.calls), charts.colours(timeline)
    if source == "application" and not calls:  # Its hours may have expired.
        calls = errors.calls(scope)
    lines = [
        Line(
            each,
            colours.get(each.code, ""),
            Decimal(100 * each.count) / calls if calls else None,
            link(scope, code=each.code) + f"#{source}-examples",
        )
        for each in counts
    ]
    drawn = []
    if timeline.by_code:
        csv_url = link(scope, csv=f"{source}-timeline")
        title = "Failed polls" if source == "poller" else "Errors"
        drawn.append(charts.counts(f"{source}-errors", title, scope, timeline, csv_url))
        if source == "application":
            drawn.append(charts.shares("error-share", scope, timeline, csv_url))
    return Section(source, lines, drawn, sum(each.count for each in counts), calls)
