"""Forgetting alerts that closed long ago, and what was sent about them."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from dashboard.alerts.models import Alert, Delivery, Silence

KEPT = timedelta(days=400)
BATCH = 1000


def prune(now: datetime) -> int:
    """One bounded batch of each kind of row. Returns how many rows it deleted."""
    cutoff = now - KEPT
    expired: tuple[QuerySet[Any], ...] = (
        # `opened_at` is the one with an index.
        Alert.objects.filter(opened_at__lt=cutoff, closed_at__lt=cutoff),
        Delivery.objects.filter(alert=None, queued_at__lt=cutoff),
        Silence.objects.filter(ends_at__lt=cutoff),
    )
    return sum(rows.filter(pk__in=rows.values("pk")[:BATCH]).delete()[0] for rows in expired)
