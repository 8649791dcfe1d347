"""Whether an alert has reached people, for the pages that must make a miss plain."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Exists, ExpressionWrapper, OuterRef, Q, QuerySet
from django.db.models.fields import BooleanField

from dashboard.alerts import outbox
from dashboard.alerts.models import Alert, Delivery

# A queued delivery goes within seconds, so one that is this late is not on its way.
LATE = timedelta(minutes=1)


def stuck(now: datetime) -> Q:
    held_up = Q(channel__failures__gt=0) | Q(channel__broken=True) | Q(channel__enabled=False)
    return Q(status=outbox.FAILED) | Q(held_up | Q(due_at__lt=now - LATE), status=outbox.PENDING)


def undelivered(now: datetime) -> Q:
    """Alerts that a channel has missed, or that are live and have no channel to go to."""
    missed = outbox.missed().filter(stuck(now), alert__isnull=False)
    routed = Exists(Delivery.objects.filter(alert=OuterRef("pk")))
    unrouted = Alert.objects.open().unmuted(now).filter(~routed)
    return Q(pk__in=missed.values("alert").union(unrouted.values("pk")))


def deliveries(now: datetime) -> QuerySet[Delivery]:
    is_stuck = ExpressionWrapper(stuck(now), BooleanField())
    return Delivery.objects.select_related("channel").annotate(is_stuck=is_stuck)


def latest(alerts: Sequence[Alert], now: datetime) -> dict[int | None, dict[str, list[Delivery]]]:
    """Each alert's newest delivery to each channel, as sent or unsent."""
    rows = deliveries(now).filter(alert__in=alerts).defer("notice")
    found: dict[int | None, dict[str, list[Delivery]]] = defaultdict(lambda: defaultdict(list))
    for row in rows.order_by("alert", "channel", "-revision").distinct("alert", "channel"):
        found[row.alert_id]["sent" if row.status == outbox.SENT else "unsent"].append(row)
    return found
