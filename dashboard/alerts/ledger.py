"""Turning verdicts into alerts: one for each incident, however often it is judged."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from dashboard.alerts import routing
from dashboard.alerts.models import Alert
from dashboard.core.notices import Event
from dashboard.core.rules import Clear, Firing, Verdict
from dashboard.usage import sql

REVISED_FIELDS = frozenset(
    {"severity", "level", "title", "body", "updated_at", "closed_at", "close_reason"}
    | {"revision", "revised_at", "event", "escalation"}
    | {"acknowledged_at", "acknowledged_by", "snoozed_until"}
)


@dataclass(frozen=True, slots=True)
class Finding:
    """A verdict about one account, or about none. An alert closes by itself at `expires_at`."""

    account_id: int | None
    verdict: Verdict
    expires_at: datetime | None = None


def lock(alerts: QuerySet[Alert]) -> list[Alert]:
    return list(
        alerts.filter(closed_at=None).order_by("pk").select_for_update(no_key=True, of=["self"])
    )


def apply(findings: Iterable[Finding], now: datetime) -> bool:
    """Open, worsen, refresh and close alerts. Returns whether anyone is now owed a message."""
    if not (findings := list(findings)):
        return False
    account_ids = {each.account_id for each in findings}
    alerts = Alert.objects.filter(kind__in={each.verdict.kind for each in findings})
    if None not in account_ids:
        alerts = alerts.filter(account_id__in=[pk for pk in account_ids if pk])
    with transaction.atomic():
        return apply_to(lock(alerts), findings, now)


def apply_to(locked: Iterable[Alert], findings: Iterable[Finding], now: datetime) -> bool:
    """As `apply`, for a caller that has already locked the open alerts concerned."""
    known = {(alert.account_id, alert.kind, alert.subject): alert for alert in locked}
    opened, worsened, relieved, changed = [], [], [], []
    for finding in findings:
        verdict = finding.verdict
        alert = known.get((finding.account_id, verdict.kind, verdict.subject))
        if alert is None:
            if isinstance(verdict, Firing):
                opened.append(_new(finding, verdict, now))
            continue
        if isinstance(verdict, Clear):
            _end(alert, verdict.reason, verdict.quiet, now)
            relieved.append(alert)
        elif verdict.severity < alert.severity and verdict.may_be_worse:
            continue
        elif verdict.severity < alert.severity:
            alert.revise(Event.EASED, now)
            relieved.append(alert)
        elif _is_worse(alert, verdict):
            _worsen(alert, now)
            worsened.append(alert)
        if isinstance(verdict, Firing):
            _describe(alert, verdict, now)
        changed.append(alert)
    sql.update(changed, REVISED_FIELDS)
    # The index on open alerts settles a race between two workers.
    opened.sort(key=lambda alert: (alert.account_id or 0, alert.kind, alert.subject))
    Alert.objects.bulk_create(opened, ignore_conflicts=True, batch_size=1000)
    owed = routing.announce_ends(relieved, now)
    if with_news := {alert.account_id for alert in (*opened, *worsened)}:
        owed |= routing.announce(now, with_news)
    return owed


def close(locked: Sequence[Alert], reason: str, now: datetime, *, quiet: bool) -> bool:
    for alert in locked:
        _end(alert, reason, quiet, now)
    sql.update(locked, REVISED_FIELDS)
    return routing.announce_ends(locked, now)


def _new(finding: Finding, verdict: Firing, now: datetime) -> Alert:
    alert = Alert(
        account_id=finding.account_id,
        kind=verdict.kind,
        subject=verdict.subject,
        opened_at=now,
        revised_at=now,
        expires_at=finding.expires_at,
    )
    _describe(alert, verdict, now)
    return alert


def _describe(alert: Alert, verdict: Firing, now: datetime) -> None:
    alert.severity, alert.level = verdict.severity, verdict.level
    alert.title, alert.body, alert.updated_at = verdict.title, verdict.body, now


def _is_worse(alert: Alert, verdict: Firing) -> bool:
    return verdict.level > alert.level or verdict.severity > alert.severity


def _worsen(alert: Alert, now: datetime) -> None:
    """What was acknowledged or snoozed was something milder."""
    alert.revise(Event.WORSENED, now)
    alert.escalation += 1
    alert.acknowledged_at, alert.acknowledged_by, alert.snoozed_until = None, "", None


def _end(alert: Alert, reason: str, quiet: bool, now: datetime) -> None:
    alert.revise(Event.EXPIRED if quiet else Event.RESOLVED, now)
    alert.closed_at, alert.close_reason = now, reason
