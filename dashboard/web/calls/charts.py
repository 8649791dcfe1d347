from dataclasses import replace
from datetime import timedelta

from dashboard.calls.errors import DAY, HOUR
from dashboard.calls.pace import Pace, Peak
from dashboard.core import wording
from dashboard.web import charts
from dashboard.web.charts import Chart, Figure

OPERATIONS = ("search", "document", "answer", "job", "other")
HOURLY_UP_TO = timedelta(days=3)


def peaks(pace: Pace, csv_url: str) -> Chart | None:
    """Each hour's or day's busiest minute for each operation, under the limits."""
    if not pace.busiest:
        return None
    is_daily = pace.hourly[-1].start - pace.hourly[0].start > HOURLY_UP_TO
    step, shown = (DAY, _daily(pace.hourly)) if is_daily else (HOUR, pace.hourly)
    data = [
        _points(operation, own, charts.series_colour(index), step)
        for index, operation in enumerate(OPERATIONS)
        if (own := [peak for peak in shown if peak.operation == operation])
    ]
    ends = [charts.stamp(shown[0].start - step), charts.stamp(shown[-1].start + step)]
    written = "%-d %b" if is_daily else "%H:%M<br>%-d %b"
    xaxis = {"type": "date", "range": ends, "tickformat": written, "nticks": 7}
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
        f"Calls in each {'day' if is_daily else 'hour'}'s busiest minute (UTC)",
        f"The most was {top.calls:,} {top.operation} calls, at {wording.instant(top.start)}.",
        {"data": data, "layout": {"showlegend": True, "xaxis": xaxis}},
        csv_url,
    )


def _daily(hourly: list[Peak]) -> list[Peak]:
    rising = sorted(hourly, key=lambda peak: peak.calls)
    days = (replace(peak, start=peak.start.replace(hour=0)) for peak in rising)
    return sorted({(p.start, p.operation): p for p in days}.values(), key=lambda peak: peak.start)


def _points(operation: str, own: list[Peak], colour: str, step: timedelta) -> Figure:
    """A line breaks where no call was reported."""
    calls = {peak.start: peak.calls for peak in own}
    starts = [own[0].start + n * step for n in range((own[-1].start - own[0].start) // step + 1)]
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": operation,
        "x": [charts.stamp(start) for start in starts],
        "y": [calls.get(start) for start in starts],
        "line": {"color": colour, "width": 1.5},
        "marker": {"color": colour, "size": 5},
        "cliponaxis": False,
    }
