"""What time alone does to open alerts: they expire, wake from a snooze, and are repeated."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q

from dashboard.alerts import ledger, routing
from dashboard.alerts.models import Alert, Rule
from dashboard.alerts.reading_rules import PERIOD_ENDED
from dashboard.core.notices import Event
from dashboard.core.rules import Rulebook
from dashboard.core.states import State


def review(rulebook: Rulebook, now: datetime) -> bool:
    """Returns whether a message is owed."""
    alerts = Alert.objects.open()
    owed = False
    for moot, reason in (
        (Q(expires_at__lte=now), PERIOD_ENDED),
        (Q(account__paused=True), "The account was paused."),
        (Q(pk__in=_of_rules_turned_off(rulebook)), "The rule was turned off."),
    ):
        with transaction.atomic():
            owed |= ledger.close(ledger.lock(alerts.filter(moot)), reason, now, quiet=True)
    _remind(now)
    with transaction.atomic():
        return routing.announce(now) or owed


def _of_rules_turned_off(rulebook: Rulebook) -> list[int]:
    suspects = Alert.objects.open().filter(
        kind__in=Rule.objects.filter(enabled=False).values("kind")
    )
    rows = suspects.values_list("pk", "kind", "account_id", "account__team")
    return [
        pk
        for pk, kind, account_id, team in rows
        if kind not in (rulebook.policy(account_id, team) if account_id else rulebook.general)
    ]


@transaction.atomic
def _remind(now: datetime) -> None:
    alerts = Alert.objects.open()
    unanswered = alerts.unmuted(now).filter(
        severity__gte=State.CRITICAL,
        revised_at__lte=now - timedelta(minutes=settings.REMIND_MINUTES),
    )
    due = Q(snoozed_until__lte=now)
    if settings.REMIND_MINUTES:
        due |= Q(pk__in=unanswered.values("pk"))
    if locked := ledger.lock(alerts.filter(due)):
        # Checked again under the lock, since another worker may just have done this.
        alerts.filter(due, pk__in=[alert.pk for alert in locked]).update(
            revision=F("revision") + 1, event=Event.REMINDER, revised_at=now, snoozed_until=None
        )
