from datetime import timedelta

from dashboard.calls.pace import Pace, Peak
from dashboard.core import wording
from dashboard.web import charts
from dashboard.web.charts import Chart, Figure

OPERATIONS = ("search", "document", "answer", "job", "other")
HOUR = timedelta(hours=1)


def peaks(pace: Pace, csv_url: str) -> Chart | None:
    """Each hour's busiest minute for each operation, under the limits."""
    if not pace.busiest:
        return None
    data = [
        _points(operation, own, charts.series_colour(index))
        for index, operation in enumerate(OPERATIONS)
        if (own := [peak for peak in pace.hourly if peak.operation == operation])
    ]
    ends = [charts.stamp(pace.hourly[0].start - HOUR), charts.stamp(pace.hourly[-1].start + HOUR)]
    limits = {peak.operation: peak.limit for peak in pace.hourly if peak.limit}
    for limit in sorted(set(limits.values())):
        whose = ", ".join(operation for operation in limits if limits[operation] == limit)
        name = "Limit" if len(set(limits.values())) == 1 else f"Limit for {whose}"
        line = {"color": "var(--critical)", "dash": "dash", "width": 1}
        data.append(
            {"type": "scatter", "mode": "lines", "name": f"{name}: {limit:,}", "line": line}
            | {"x": ends, "y": [limit, limit], "hoverinfo": "skip"}
        )
    top = pace.busiest[0]
    return Chart(
        "busiest-minutes",
        "Calls in each hour's busiest minute (UTC)",
        f"The most was {top.calls:,} {top.operation} calls, at {wording.instant(top.start)}.",
        {"data": data, "layout": {"showlegend": True, "xaxis": {"type": "date", "range": ends}}},
        csv_url,
    )


def _points(operation: str, hourly: list[Peak], colour: str) -> Figure:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": operation,
        "x": [charts.stamp(peak.start) for peak in hourly],
        "y": [peak.calls for peak in hourly],
        "marker": {"color": colour, "size": 4 if len(hourly) > 100 else 7},
        "cliponaxis": False,
    }
