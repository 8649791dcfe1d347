"""An account's line on the overview, as ready strings: a template is slow at a hundred of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from dashboard.core import wording
from dashboard.usage.status import Status
from dashboard.web import standing

# The sparkline's viewBox in overview/board.html is 29 wide and this high.
SPARK_HEIGHT = 30


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    name: str
    state: str
    state_label: str
    is_old: bool
    about: str
    elapsed: str
    gauges: list[standing.Gauge]
    spark: str
    spark_label: str
    verdict: str
    trouble: str


def row(status: Status, trends: dict[str, list[float | None]], now: datetime) -> Row:
    reading, gauges, trending = status.reading, [], next(iter(trends), "")
    if reading:
        quotas = reading.quotas
        gauges = [standing.gauge(name, meter, reading) for name, meter in quotas.items()]
        gauges.append(standing.overage_gauge(reading))
        trending = max(quotas, key=lambda name: quotas[name].percent or 0, default="")
    age = status.observed_at and f"read {wording.duration(now - status.observed_at)} ago"
    return Row(
        id=str(status.id),
        name=status.name,
        state=status.state.word,
        state_label="Paused" if status.paused else standing.state_label(status.state),
        is_old=status.is_old,
        about=" · ".join(filter(None, [status.team, age or "never read"])),
        elapsed=f"{status.period.elapsed(now):.1%}",
        gauges=gauges,
        spark=sparkline(trends.get(trending, ())),
        spark_label=wording.label(trending),
        verdict=standing.verdict(status, now),
        trouble=_trouble(status),
    )


def sparkline(values: Sequence[float | None]) -> str:
    """An SVG path from zero up, broken wherever a day is not known."""
    scale = SPARK_HEIGHT / (max(filter(None, values), default=0) or 1)
    path, joined = [], False
    for x, value in enumerate(values):
        if value is not None:
            y = SPARK_HEIGHT - int(value * scale) if value > 0 else SPARK_HEIGHT
            path.append(f"L{x} {y}" if joined else f"M{x} {y}h0")
        joined = value is not None
    return "".join(path)


def _trouble(status: Status) -> str:
    notes = []
    if status.error_code and not status.paused:
        notes.append(f"Last poll failed: {status.error_code}.")
    if status.unmapped:
        notes.append(f"Not watched: {', '.join(status.unmapped)}.")
    return " ".join(notes)
