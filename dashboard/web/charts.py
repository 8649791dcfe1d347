"""What partials/chart.html draws. Figures are plain dicts: `graph_objects` is 50 times slower."""

import html
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

Figure = dict[str, Any]
SERIES_COLOURS = 8


@dataclass(frozen=True, slots=True)
class Swatch:
    name: str
    shape: str
    colour: str


@dataclass(frozen=True, slots=True)
class Chart:
    """`summary` says in words what the picture shows. `note` is printed under it."""

    id: str
    title: str
    summary: str
    figure: Figure
    csv_url: str = ""
    note: str = ""

    @property
    def legend(self) -> list[Swatch]:
        """Written as HTML, since with a legend of its own Plotly draws each chart twice."""
        if not self.figure["layout"].get("showlegend"):
            return []
        traces = sorted(enumerate(self.figure["data"]), key=lambda t: t[1].get("legendrank", 0))
        return [_swatch(trace, index) for index, trace in traces]


def text(value: str) -> str:
    """Text for any Plotly label, where tags and %{placeholders} would otherwise be obeyed."""
    return html.escape(value, quote=False).replace("%", "&#37;")


def stamp(moment: datetime) -> str:
    """A UTC time with no zone, which Plotly draws as written wherever the viewer is."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "seconds")


def series_colour(index: int) -> str:
    """Any colour in a figure may be a variable from tokens.css."""
    return f"var(--series-{index % SERIES_COLOURS + 1})"


def _swatch(trace: Figure, index: int) -> Swatch:
    marker = trace.get("marker", {})
    line = trace.get("line") or marker.get("line", {})
    colour = trace.get("fillcolor") or line.get("color") or marker.get("color")
    if "pattern" in marker:
        shape = "hatched"
    elif trace["type"] == "bar" or "fill" in trace:
        shape = "filled"
    else:
        shape = "dashed" if "dash" in line else "solid"
    return Swatch(html.unescape(trace["name"]), shape, colour or series_colour(index))
