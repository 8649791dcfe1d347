"""One card for each meter: its figures in words, and its charts."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from urllib.parse import urlencode

from django.urls import reverse

from dashboard.alerts.models import Rule
from dashboard.core import wording
from dashboard.core.forecast import Projection
from dashboard.core.readings import Meter, Overage, Reading
from dashboard.core.rules import Policy
from dashboard.usage import series
from dashboard.usage.status import Status
from dashboard.web import standing
from dashboard.web.account import figures, tables
from dashboard.web.account.history import MeterHistory
from dashboard.web.charts import Chart
from dashboard.web.months import MonthPicker

LISTED_CHANGES = 3


@dataclass(frozen=True, slots=True)
class Panel:
    gauge: standing.Gauge
    facts: list[tuple[str, str]]
    charts: list[Chart]


def panels(
    histories: list[MeterHistory], status: Status, months: MonthPicker, now: datetime
) -> list[Panel]:
    reading = status.reading if status.period.start in months.period else None
    policy = Rule.objects.rulebook().policy(status.id, status.team)
    found = []
    numbered = list(enumerate(histories))
    if reading:  # what the verdict is about comes first
        numbered.sort(key=lambda pair: not standing.at_risk(status, pair[1].name))
    for index, history in numbered:
        gauge = _gauge(history, reading, policy)
        never_spent = not any(row.used for rows in history.months.values() for row in rows)
        idle = history.is_money and never_spent and not any(each[3] for each in history.curve)
        charts = [] if idle else _charts(history, gauge, index, status.id, months, now)
        found.append(Panel(gauge, _facts(history, status, now), charts))
    if reading and not any(history.is_money for history in histories):
        found.append(Panel(standing.overage_gauge(reading, policy), [], []))
    return found


def _gauge(history: MeterHistory, reading: Reading | None, policy: Policy) -> standing.Gauge:
    name, total = history.name, history.total
    if reading and name in reading.quotas:
        return standing.gauge(name, reading.quotas[name], reading, policy)
    if reading and history.is_money:
        return standing.overage_gauge(reading, policy)
    if total is None:
        return standing.Gauge(wording.label(name), "no reading in this month")
    if total.limit is None:
        return standing.Gauge(wording.label(name), tables.usage(total))
    then = Reading({}, Overage(currency=history.currency))
    return standing.gauge(name, Meter(total.used, total.limit), then, policy)


def _facts(history: MeterHistory, status: Status, now: datetime) -> list[tuple[str, str]]:
    facts = []
    if history.curve and (ahead := status.projection(history.name)):
        projected = figures.amount(history, ahead.projected)
        if isinstance(ahead, Projection) and ahead.low != ahead.high:
            projected += f" ({wording.number(ahead.low)} to {wording.number(ahead.high)})"
        past_cap = history.is_money and standing.at_risk(status, history.name)
        facts.append(("Without the cap" if past_cap else "Heading for", projected))
        if ahead.runs_out_at:
            event = "Reaches the cap" if history.is_money else "Runs out"
            facts.append((event, wording.day(ahead.runs_out_at)))
    elif history.total and history.total.last_at != status.observed_at:
        facts.append(("Last read", wording.instant(history.total.last_at)))
    before = list(history.months.values())[-2]
    totals = [
        figures.amount(history, row.used, row.currency) + " or more" * series.read_early(row, now)
        for row in before
    ]
    return [*facts, ("Month before", " + ".join(totals) or "not tracked")]


def _charts(
    history: MeterHistory,
    gauge: standing.Gauge,
    index: int,
    account_id: int,
    months: MonthPicker,
    now: datetime,
) -> list[Chart]:
    query = urlencode({"month": months.value, "meter": history.name})
    drawings = []
    if history.samples:
        figure, note = figures.cumulative(history, now), _note(history, now)
        drawings.append(("cumulative", "Running total", f"{gauge.usage}.", figure, note))
    if history.days:
        peak = max(history.days, key=lambda day: day.used)
        most = f"most on {peak.day.day} {peak.day:%B}, {figures.amount(history, peak.used)}."
        drawings.append(("daily", "Per day", most, figures.daily(history, now), ""))
    tracked = f"{sum(map(bool, history.months.values()))} tracked; the totals are tabled below."
    drawings.append(("monthly", "Twelve months", tracked, figures.monthly(history, now), ""))
    return [
        Chart(
            id=f"{kind}-{index}",
            title=title,
            summary=f"{gauge.label}: {summary}",
            figure=figure,
            csv_url=f"{reverse(f'account_{kind}_csv', args=[account_id])}?{query}",
            note=note,
        )
        for kind, title, summary, figure, note in drawings
    ]


def _note(history: MeterHistory, now: datetime) -> str:
    notes = [
        f"{figures.limit_label(history)} changed from {_limit(history, before)} "
        f"to {_limit(history, after)} on {wording.day(after.at)}."
        for before, after in pairwise(history.samples)
        if before.limit != after.limit
    ][-LISTED_CHANGES:]
    if any(figures.gaps(history, now)):
        notes.append("Shaded spans have no readings.")
    limit = history.samples[-1].limit
    if history.curve and limit and history.curve[-1][1] > limit:
        notes.append("The forecast is demand, as if nothing stopped it.")
    return " ".join(notes)


def _limit(history: MeterHistory, sample: series.Sample) -> str:
    return "none" if sample.limit is None else figures.amount(history, sample.limit)
