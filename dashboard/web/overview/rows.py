"""The overview's line for each account. A template takes longer over a hundred than all else."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from html import escape

from django.utils.safestring import SafeString

from dashboard.alerts.models import Alert, Rule
from dashboard.core import judging, wording
from dashboard.core.rules import Kind, Rulebook
from dashboard.usage.status import Status, trends
from dashboard.web import standing

Trend = Sequence[float | None]
SPARK_HEIGHT = 30
RISES = {rise: f"l1 {-rise}" for rise in range(-SPARK_HEIGHT, SPARK_HEIGHT + 1)}
# The state, the bars and the last error already tell of these.
TOLD = (*judging.KINDS, Kind.STALE, Kind.UNREADABLE)


def markup(statuses: Iterable[Status], ids: Sequence[int], now: datetime) -> SafeString:
    recent, alerts = trends(ids), _other_alerts(ids)
    rules = Rule.objects.rulebook()
    return SafeString(
        "\n".join(
            _row(each, recent.get(each.id, {}), alerts.get(each.id, ""), rules, now)
            for each in statuses
        )
    )


def sparkline(values: Trend) -> str:
    """An SVG path from zero up, broken wherever a day is not known."""
    scale = SPARK_HEIGHT / (max(filter(None, values), default=0) or 1)
    path, last = [], None
    for x, value in enumerate(values):
        y = None if value is None else int(value * scale) if value > 0 else 0
        if y is not None:
            path.append(f"M{x} {SPARK_HEIGHT - y}h0" if last is None else RISES[y - last])
        last = y
    return "".join(path)


def _row(
    status: Status, recent: Mapping[str, Trend], alert: str, rules: Rulebook, now: datetime
) -> str:
    reading, gauges, trending = status.reading, "", next(iter(recent), "")
    if reading:
        quotas, policy = reading.quotas, rules.policy(status.id, status.team)
        gauges = "".join(
            [standing.gauge(name, quotas[name], reading, policy).markup() for name in quotas]
        )
        gauges += standing.overage_gauge(reading, policy).markup()
        trending = max(quotas, key=lambda name: quotas[name].percent or 0, default="")
    age = status.observed_at and f"read {wording.duration(now - status.observed_at)} ago"
    about = " · ".join(filter(None, [status.team, age or "never read"]))
    return (
        f'<li class="{"old" * status.is_old}" style="--elapsed:{status.period.elapsed(now):.1%}">'
        f'<div class="who"><a href="/accounts/{status.id}/">{escape(status.name)}</a> '
        f"{standing.badge(status.state, status.paused)} <small>{escape(about)}</small></div>"
        f'<div class="gauges paced">{gauges}</div>'
        f'<p class="says">{_trouble(status)}{escape(standing.verdict(status, now))}{alert}</p>'
        f"{_trend(trending, recent.get(trending, ()))}</li>"
    )


def _trend(quota: str, values: Trend) -> str:
    path = sparkline(values)
    return path and (
        f'<div class="trend">{escape(wording.label(quota))}, {len(values)} days'
        f'<svg viewBox="-0.5 -1 {len(values)} {SPARK_HEIGHT + 2}" preserveAspectRatio="none" '
        f'aria-hidden="true"><path d="{path}"/></svg></div>'
    )


def _trouble(status: Status) -> str:
    notes = ""
    if status.error_code and not status.paused:
        notes += f"Last poll failed: {status.error_code}. "
    if status.unmapped:
        notes += f"Not watched: {', '.join(status.unmapped)}. "
    return notes and f"<strong>{escape(notes)}</strong>"


def _other_alerts(ids: Sequence[int]) -> dict[int | None, str]:
    """A link to each account's worst open alert about its keys or its applications' calls."""
    alerts = Alert.objects.open().filter(account_id__in=ids).exclude(kind__in=TOLD)
    worst = alerts.order_by("account_id", "-severity", "-opened_at").distinct("account_id")
    return {
        account_id: f' <a href="/alerts/{pk}/">{escape(title)}</a>'
        for account_id, pk, title in worst.values_list("account_id", "pk", "title")
    }
