"""Errors by code over time, stacked."""

from bisect import bisect
from collections.abc import Mapping, Sequence

from django.utils import timezone

from dashboard.calls.errors import HOUR, Scope, Timeline
from dashboard.web import charts
from dashboard.web.charts import SERIES_COLOURS, Chart, Figure

REST = "all other codes"
# The axis stops at now, unless that leaves too few bars to look like a chart.
FEWEST_STEPS = 7


def counts(chart_id: str, title: str, scope: Scope, timeline: Timeline, csv_url: str) -> Chart:
    series = _series(timeline)
    summary = ", ".join(f"{code}: {sum(values):,}" for code, values in series.items())
    figure = _figure(scope, timeline, series, "%{y:,}")
    tallest = max(map(sum, zip(*series.values(), strict=True)), default=0)
    figure["layout"]["yaxis"] = {"tickformat": ",d", **({"dtick": 1} if tallest < 6 else {})}
    return Chart(chart_id, f"{title} {_per(scope)}", summary, figure, csv_url)


def shares(chart_id: str, scope: Scope, timeline: Timeline, csv_url: str) -> Chart:
    """A step with no calls has no share, which is not a share of nothing."""
    series = {
        code: [
            round(100 * count / calls, 3) if calls else None
            for count, calls in zip(values, timeline.calls, strict=True)
        ]
        for code, values in _series(timeline).items()
    }
    figure = _figure(scope, timeline, series, "%{y:.3~f}%")
    figure["layout"]["yaxis"] = {"ticksuffix": "%"}
    errors = sum(map(sum, timeline.by_code.values()))
    summary = f"{errors:,} of {sum(timeline.calls):,} calls."
    return Chart(chart_id, f"Share of calls that failed, {_per(scope)}", summary, figure, csv_url)


def colours(timeline: Timeline) -> dict[str, str]:
    """By code, for the table that serves as the legend. The rarest share the last colour."""
    return {
        code: charts.series_colour(min(index, SERIES_COLOURS - 1))
        for index, code in enumerate(timeline.by_code)
    }


def _per(scope: Scope) -> str:
    return "per hour (UTC)" if scope.step == HOUR else "per day (UTC)"


def _series(timeline: Timeline) -> dict[str, list[int]]:
    ranked = list(timeline.by_code.items())
    if len(ranked) <= SERIES_COLOURS:
        return dict(ranked)
    rest = (values for _, values in ranked[SERIES_COLOURS - 1 :])
    return dict(ranked[: SERIES_COLOURS - 1]) | {REST: list(map(sum, zip(*rest, strict=True)))}


def _figure(
    scope: Scope, timeline: Timeline, series: Mapping[str, Sequence[float | None]], hover: str
) -> Figure:
    times = [charts.stamp(start) for start in timeline.starts]
    data = [
        {
            "type": "bar",
            "name": charts.text(code),
            "x": times,
            "y": [value or None for value in values],
            "marker": {"color": charts.series_colour(index)},
            "hovertemplate": hover,
        }
        for index, (code, values) in enumerate(series.items())
    ]
    written = "%H:%M" if scope.step == HOUR else "%-d %b"
    # A report from a fast clock may lie ahead of now.
    used = (n for values in series.values() for n, value in enumerate(values) if value)
    last = max(bisect(timeline.starts, timezone.now()) - 1, FEWEST_STEPS - 1, *used)
    ends = (timeline.starts[0] - scope.step / 2, timeline.starts[0] + (last + 0.5) * scope.step)
    xaxis = {"type": "date", "range": list(map(charts.stamp, ends))}
    xaxis |= {"tickformat": written, "hoverformat": written}
    return {"data": data, "layout": {"barmode": "stack", "showlegend": False, "xaxis": xaxis}}
