"""Alerts opened and closed directly, for tests of what happens to them afterwards."""

from decimal import Decimal

from django.utils import timezone

from dashboard.alerts import ledger
from dashboard.alerts.models import Alert
from dashboard.core.rules import Clear, Firing, Kind
from dashboard.core.states import State


def fire(account, level=80, severity=State.WARNING):
    title, body = f"Search at {level}%", "Service stops at 100%."
    verdict = Firing(Kind.QUOTA_LEVEL, "search", severity, title, body, Decimal(level))
    ledger.apply([ledger.Finding(account.pk, verdict)], timezone.now())
    return Alert.objects.open().get(account=account)


def clear(account, quiet=False):
    verdict = Clear(Kind.QUOTA_LEVEL, "search", "The limit was raised.", quiet)
    ledger.apply([ledger.Finding(account.pk, verdict)], timezone.now())
