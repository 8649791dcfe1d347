"""A meter's three Plotly figures: the month's running total, each day, and twelve months."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from itertools import groupby, pairwise

from dashboard.core import wording
from dashboard.usage import series
from dashboard.web.account import marks
from dashboard.web.account.history import MeterHistory
from dashboard.web.account.marks import DAY_MS, FAINT, HALF_DAY, LIMIT, USED
from dashboard.web.charts import Figure, text

HEADROOM = 1.08


def amount(history: MeterHistory, value: Decimal, currency: str | None = None) -> str:
    if history.is_money:
        return wording.money(value, currency or history.currency)
    return wording.number(value)


def limit_label(history: MeterHistory) -> str:
    return "Cap" if history.is_money else "Limit"


def gaps(history: MeterHistory, now: datetime) -> Iterator[tuple[datetime, datetime]]:
    """The spans with no reading, before the first and after the last as well as between."""
    first, last, period = history.samples[0], history.samples[-1], history.period
    if first.at - period.start > series.DAY:
        yield period.start, first.at
    yield from ((a.at, b.at) for a, b in pairwise(history.samples) if b.after_gap)
    if (until := min(now, period.end)) - last.at > series.HOUR:
        yield last.at, until


def cumulative(history: MeterHistory, now: datetime) -> Figure:
    period, limits = history.period, _limit_steps(history)
    data = [marks.line("Spent" if history.is_money else "Used", history.samples, USED, 2.5)]
    if history.curve:
        data += _forecast(history)
    if history.previous:
        behind = marks.line("Month before", history.previous, FAINT, 1)
        data.insert(0, behind | {"legendrank": 1})
    if any(limits.values()):
        line = {"color": LIMIT, "width": 1.5, "dash": "5px,4px", "shape": "hv"}
        data.append(
            marks.scatter(limit_label(history), limits.items(), line=line, hoverinfo="skip")
        )
    # Early in a month the band is so wide that fitting it in would flatten the rest.
    highest = max(y or 0 for trace in data if trace["name"] != "80% band" for y in trace["y"])
    layout = {
        "xaxis": marks.date_axis(period.start, period.end, "%-d %b %H:%M UTC"),
        "yaxis": _amounts(history, history.currency) | {"range": [0, highest * HEADROOM or 1]},
        "shapes": [marks.shade(*gap) for gap in gaps(history, now)],
    }
    return marks.figure(data, layout)


def daily(history: MeterHistory, now: datetime) -> Figure:
    """Whole and partial days are two traces, so that the legend explains the hatching."""
    data = []
    for name, partial in (("Whole day", False), ("Partial day", True)):
        if days := [day for day in history.days if day.partial == partial]:
            hover = [
                text(amount(history, day.used))
                + (f"<br>{wording.instant(day.start)} to {wording.instant(day.end)}" * partial)
                for day in days
            ]
            points = [(day.day.isoformat(), day.used) for day in days]
            data.append(marks.bars(name, points, hover, partial) | {"width": 0.75 * DAY_MS})
    period = history.period
    layout = {
        "xaxis": marks.date_axis(period.start - HALF_DAY, period.end - HALF_DAY, "%a %-d %b"),
        "yaxis": _amounts(history, history.currency),
        "shapes": [marks.shade(at - HALF_DAY, at + HALF_DAY) for at in _unknown_days(history, now)],
        "barmode": "relative",
    }
    return marks.figure(data, layout)


def monthly(history: MeterHistory, now: datetime) -> Figure:
    rows = [row for rows in history.months.values() for row in rows]
    data = []
    for name, partial in (("Total", False), ("Incomplete", True)):
        chosen = [r for r in rows if partial == (r.period_end > now or series.read_early(r, now))]
        if chosen:
            hover = [
                text(amount(history, row.used, row.currency))
                + f"<br>as of {wording.instant(row.last_at)}" * partial
                for row in chosen
            ]
            points = [(f"{row.period_start:%b %Y}", row.used) for row in chosen]
            data.append(marks.bars(name, points, hover, partial))
    if limited := [row for row in rows if row.limit]:
        marker = {"symbol": "line-ew", "size": 12, "line": {"color": LIMIT, "width": 1.5}}
        trace = {"type": "scatter", "mode": "markers", "name": limit_label(history)}
        x, y = [f"{r.period_start:%b %Y}" for r in limited], [marks.plain(r.limit) for r in limited]
        data.append(trace | {"x": x, "y": y, "marker": marker})
    currencies = {row.currency for row in rows}
    layout = {
        "xaxis": marks.month_axis(list(history.months)),
        "yaxis": _amounts(history, currencies.pop() if len(currencies) == 1 else None),
        "shapes": [marks.untracked(run[0], run[-1]) for run in _untracked_runs(history)],
        "barmode": "relative",
    }
    return marks.figure(data, layout)


def _untracked_runs(history: MeterHistory) -> Iterator[list[int]]:
    for tracked, run in groupby(enumerate(history.months.values()), lambda each: bool(each[1])):
        if not tracked:
            yield [index for index, _ in run]


def _unknown_days(history: MeterHistory, now: datetime) -> Iterator[datetime]:
    """Without a mark, these would look like days with no use."""
    known = {day.day for day in history.days}
    midnight = history.period.start.replace(hour=0, minute=0, second=0)
    while midnight < min(now, history.period.end):
        if midnight.date() not in known:
            yield midnight
        midnight += series.DAY


def _limit_steps(history: MeterHistory) -> dict[datetime, Decimal | None]:
    samples = history.samples
    changes = {b.at: b.limit or None for a, b in pairwise(samples) if a.limit != b.limit}
    first, last = samples[0].limit or None, samples[-1].limit or None
    return {history.period.start: first, **changes, history.period.end: last}


def _forecast(history: MeterHistory) -> list[Figure]:
    middle = [(at, projected) for at, projected, _, _ in history.curve]
    outline = [(at, high) for at, _, _, high in history.curve]
    outline += [(at, low) for at, _, low, _ in reversed(history.curve)]
    band = {"fill": "toself", "fillcolor": "var(--band)", "line": {"width": 0}, "hoverinfo": "skip"}
    return [
        marks.scatter("Forecast", middle, line={"color": USED, "width": 1.5, "dash": "2px,3px"}),
        marks.scatter("80% band", outline, **band),
    ]


def _amounts(history: MeterHistory, currency: str | None) -> Figure:
    axis = {"tickformat": ",~f", "hoverformat": ",.2f" if history.is_money else ",~f"}
    if currency in wording.SYMBOLS:
        return axis | {"tickprefix": wording.SYMBOLS[currency]}
    return axis | {"ticksuffix": f" {text(currency)}"} if currency else axis
