"""The lines, bars and axes that an account's figures are made of."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from dashboard.usage import series
from dashboard.web.charts import Figure, stamp

USED, FAINT, LIMIT = "var(--series-1)", "var(--series-8)", "var(--critical)"
HALF_DAY = timedelta(hours=12)
DAY_MS = 86_400_000
CHARACTER_PX = 7
FULL_HEIGHT: Figure = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
SHADE = FULL_HEIGHT | {"fillcolor": "var(--shade)", "line": {"width": 0}}


def figure(data: list[Figure], layout: Figure) -> Figure:
    """Makes room for the labels itself: when Plotly has to, it draws everything twice."""
    xaxis, yaxis = layout["xaxis"], layout["yaxis"]
    largest = max((abs(y) for trace in data for y in trace["y"] if y), default=0)
    # The top tick can be a little above the largest value, and small ones have decimals.
    digits = max(len(f"{largest * 1.1:,.0f}"), 5)
    width = digits + len(yaxis.get("tickprefix", "") + yaxis.get("ticksuffix", ""))
    fixed = {"automargin": False}
    layout = layout | {"xaxis": xaxis | fixed, "yaxis": yaxis | fixed, "showlegend": True}
    return {"data": data, "layout": layout | {"margin": {"l": 10 + CHARACTER_PX * width}}}


def line(name: str, samples: Sequence[series.Sample], colour: str, width: float) -> Figure:
    """Broken at each gap. A reading with a gap on both sides gets a dot, or it would not show."""
    points: list[tuple[datetime, Decimal | None]] = []
    for before, sample in zip([samples[0], *samples], samples, strict=False):
        if sample.after_gap:
            points.append((before.at + (sample.at - before.at) / 2, None))
        points.append((sample.at, sample.used))
    trace = scatter(name, points, line={"color": colour, "width": width})
    known = [False, *(y is not None for y in trace["y"]), False]
    sizes = [5 * (known[i + 1] and not known[i] and not known[i + 2]) for i in range(len(points))]
    if any(sizes):
        trace |= {"mode": "lines+markers", "marker": {"size": sizes, "line": {"width": 0}}}
    return trace


def scatter(name: str, points: Iterable[tuple[datetime, Decimal | None]], **style: Any) -> Figure:
    moments, values = zip(*points, strict=True)
    x, y = [stamp(moment) for moment in moments], [plain(value) for value in values]
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, **style}


def bars(name: str, points: list[tuple[str, Decimal]], hover: list[str], hatched: bool) -> Figure:
    marker: Figure = {"color": USED, "cornerradius": 2}
    if hatched:
        marker["pattern"] = {"shape": "/", "size": 5, "solidity": 0.4}
    x, y = [x for x, _ in points], [float(y) for _, y in points]
    trace = {"type": "bar", "name": name, "x": x, "y": y, "marker": marker}
    return trace | {"hovertext": hover, "hovertemplate": "%{hovertext}<extra></extra>"}


def plain(value: Decimal | None) -> float | None:
    return None if value is None else float(value)


def shade(start: datetime, end: datetime) -> Figure:
    return SHADE | {"x0": stamp(start), "x1": stamp(end)}


def untracked(first: int, last: int) -> Figure:
    """Over these places on a month axis."""
    label = {"text": "not tracked", "textangle": 0 if last - first > 2 else -90}
    return SHADE | {"x0": first - 0.5, "x1": last + 0.5, "label": label}


def date_axis(start: datetime, end: datetime, hover: str) -> Figure:
    axis = {"type": "date", "range": [stamp(start), stamp(end)], "hoverformat": hover}
    first = stamp(start + HALF_DAY)[:10]
    return axis | {"tickformat": "%-d %b", "tick0": first, "dtick": 7 * DAY_MS, "tickangle": 0}


def month_axis(starts: list[datetime]) -> Figure:
    names = [f"{start:%b %Y}" for start in starts]
    return {
        "type": "category",
        "categoryarray": names,
        "range": [-0.5, len(names) - 0.5],
        "tickvals": names[1::2],
        "ticktext": [f"{start:%b}" for start in starts[1::2]],
        "tickangle": 0,
    }
