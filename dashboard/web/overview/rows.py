"""An account's line on the overview, as ready strings: a template is slow at a hundred of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils.safestring import mark_safe

from dashboard.alerts.models import Alert
from dashboard.core import judging, wording
from dashboard.core.rules import Kind
from dashboard.usage.status import Status
from dashboard.web import standing

# To fit the viewBox in overview/board.html.
SPARK_HEIGHT = 30
# The state, the bars and the last error already tell of these.
TOLD = (*judging.KINDS, Kind.STALE, Kind.UNREADABLE)


@dataclass(frozen=True, slots=True)
class Alerted:
    id: str
    title: str


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    name: str
    state: str
    state_label: str
    is_old: bool
    about: str
    elapsed: str
    gauges: str
    spark: str
    spark_label: str
    verdict: str
    trouble: str
    alert: Alerted | None


def row(
    status: Status, trends: dict[str, list[float | None]], alert: Alerted | None, now: datetime
) -> Row:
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
        gauges=mark_safe("".join(gauge.markup() for gauge in gauges)),
        spark=sparkline(trends.get(trending, ())),
        spark_label=wording.label(trending),
        verdict=standing.verdict(status, now),
        trouble=_trouble(status),
        alert=alert,
    )


def other_alerts(account_ids: Sequence[int]) -> dict[int | None, Alerted]:
    """Each account's worst open alert about its keys or its applications' calls."""
    alerts = Alert.objects.open().filter(account_id__in=account_ids).exclude(kind__in=TOLD)
    worst = alerts.order_by("account_id", "-severity", "-opened_at").distinct("account_id")
    return {
        account_id: Alerted(str(pk), title)
        for account_id, pk, title in worst.values_list("account_id", "pk", "title")
    }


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
