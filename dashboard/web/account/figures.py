"""A meter's three Plotly figures: the month's running total, each day, and twelve months."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from dashboard.core import wording
from dashboard.usage import series
from dashboard.web.account.history import MeterHistory
from dashboard.web.charts import Figure, stamp, text

USED, FAINT, LIMIT = "var(--series-1)", "var(--series-8)", "var(--critical)"
HALF_DAY = timedelta(hours=12)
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
    data = [_line("Spent" if history.is_money else "Used", history.samples, USED, 2.5)]
    if history.curve:
        data += _forecast(history)
    if history.previous:
        data.append(_line("Month before", history.previous, FAINT, 1) | {"zorder": -1})
    if any(limits.values()):
        line = {"color": LIMIT, "width": 1.5, "dash": "5px,4px", "shape": "hv"}
        data.append(_scatter(limit_label(history), limits.items(), line=line, hoverinfo="skip"))
    # Early in a month the band is so wide that fitting it in would flatten the rest.
    highest = max(y or 0 for trace in data if trace["name"] != "80% band" for y in trace["y"])
    layout = {
        "xaxis": _dates(period.start, period.end, "%-d %b %H:%M UTC"),
        "yaxis": _amounts(history, history.currency) | {"range": [0, highest * HEADROOM or 1]},
        "shapes": [_shade(*gap) for gap in gaps(history, now)],
        "showlegend": True,
    }
    return {"data": data, "layout": layout}


def daily(history: MeterHistory) -> Figure:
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
            data.append(_bars(name, points, hover, partial) | {"width": 0.75 * 86_400_000})
    period = history.period
    layout = {
        "xaxis": _dates(period.start - HALF_DAY, period.end - HALF_DAY, "%a %-d %b"),
        "yaxis": _amounts(history, history.currency),
        "barmode": "relative",
        "showlegend": True,
    }
    return {"data": data, "layout": layout}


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
            data.append(_bars(name, points, hover, partial))
    if limited := [row for row in rows if row.limit]:
        marker = {"symbol": "line-ew", "size": 12, "line": {"color": LIMIT, "width": 1.5}}
        trace = {"type": "scatter", "mode": "markers", "name": limit_label(history)}
        x, y = [f"{r.period_start:%b %Y}" for r in limited], [_float(r.limit) for r in limited]
        data.append(trace | {"x": x, "y": y, "marker": marker})
    currencies = {row.currency for row in rows}
    layout = {
        "xaxis": _months(list(history.months)),
        "yaxis": _amounts(history, currencies.pop() if len(currencies) == 1 else None),
        "annotations": [
            {"x": index, "y": 0, "yref": "paper", "yanchor": "bottom", "showarrow": False}
            | {"text": "not tracked", "textangle": -90}
            for index, totals in enumerate(history.months.values())
            if not totals
        ],
        "barmode": "relative",
        "showlegend": True,
    }
    return {"data": data, "layout": layout}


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
        _scatter("Forecast", middle, line={"color": USED, "width": 1.5, "dash": "2px,3px"}),
        _scatter("80% band", outline, **band),
    ]


def _line(name: str, samples: Sequence[series.Sample], colour: str, width: float) -> Figure:
    """Broken at each gap. A reading with a gap on both sides gets a dot, or it would not show."""
    points: list[tuple[datetime, Decimal | None]] = []
    for before, sample in zip([samples[0], *samples], samples, strict=False):
        if sample.after_gap:
            points.append((before.at + (sample.at - before.at) / 2, None))
        points.append((sample.at, sample.used))
    trace = _scatter(name, points, line={"color": colour, "width": width})
    known = [False, *(y is not None for y in trace["y"]), False]
    sizes = [5 * (known[i + 1] and not known[i] and not known[i + 2]) for i in range(len(points))]
    if any(sizes):
        trace |= {"mode": "lines+markers", "marker": {"size": sizes, "line": {"width": 0}}}
    return trace


def _scatter(name: str, points: Iterable[tuple[datetime, Decimal | None]], **style: Any) -> Figure:
    moments, values = zip(*points, strict=True)
    x, y = [stamp(moment) for moment in moments], [_float(value) for value in values]
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, **style}


def _bars(name: str, points: list[tuple[str, Decimal]], hover: list[str], hatched: bool) -> Figure:
    marker: Figure = {"color": USED, "cornerradius": 2}
    if hatched:
        marker["pattern"] = {"shape": "/", "size": 5, "solidity": 0.4}
    x, y = [x for x, _ in points], [float(y) for _, y in points]
    trace = {"type": "bar", "name": name, "x": x, "y": y, "marker": marker}
    return trace | {"hovertext": hover, "hovertemplate": "%{hovertext}<extra></extra>"}


def _float(value: Decimal | None) -> float | None:
    return None if value is None else float(value)


def _shade(start: datetime, end: datetime) -> Figure:
    span = {"type": "rect", "x0": stamp(start), "x1": stamp(end), "yref": "paper", "y0": 0, "y1": 1}
    return span | {"fillcolor": "var(--shade)", "line": {"width": 0}, "layer": "below"}


def _dates(start: datetime, end: datetime, hover: str) -> Figure:
    axis = {"type": "date", "range": [stamp(start), stamp(end)], "hoverformat": hover}
    first = stamp(start + HALF_DAY)[:10]
    return axis | {"tickformat": "%-d %b", "tick0": first, "dtick": 7 * 86_400_000, "tickangle": 0}


def _months(starts: list[datetime]) -> Figure:
    names, labelled = [f"{start:%b %Y}" for start in starts], starts[1::2]
    return {
        "type": "category",
        "categoryarray": names,
        "range": [-0.5, len(names) - 0.5],
        "tickvals": names[1::2],
        "ticktext": [f"{start:%b %y}".replace(" ", " ’") for start in labelled],
        "tickangle": 0,
    }


def _amounts(history: MeterHistory, currency: str | None) -> Figure:
    axis = {"tickformat": ",~f", "hoverformat": ",.2f" if history.is_money else ",~f"}
    if currency in wording.SYMBOLS:
        return axis | {"tickprefix": wording.SYMBOLS[currency]}
    return axis | {"ticksuffix": f" {text(currency)}"} if currency else axis
