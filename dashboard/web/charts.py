"""What partials/chart.html draws. Figures are plain dicts: `graph_objects` is 50 times slower."""

import html
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

Figure = dict[str, Any]
SERIES_COLOURS = 8


@dataclass(frozen=True, slots=True)
class Chart:
    """`summary` says in words what the picture shows. `note` is printed under it."""

    id: str
    title: str
    summary: str
    figure: Figure
    csv_url: str = ""
    note: str = ""


def text(value: str) -> str:
    """Text for any Plotly label, where tags and %{placeholders} would otherwise be obeyed."""
    return html.escape(value, quote=False).replace("%", "&#37;")


def stamp(moment: datetime) -> str:
    """A UTC time with no zone, which Plotly draws as written wherever the viewer is."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "seconds")


def series_colour(index: int) -> str:
    """Any colour in a figure may be a variable from tokens.css."""
    return f"var(--series-{index % SERIES_COLOURS + 1})"
