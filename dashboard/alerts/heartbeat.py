"""A ping for an outside monitor, withheld while Quotaboard cannot see or cannot speak."""

import logging
from datetime import datetime

from django.conf import settings

from dashboard.alerts.channels import Undelivered, deadline, web
from dashboard.alerts.models import PATIENCE, Alert, Channel, Delivery
from dashboard.core.schedule import stale_after
from dashboard.usage import pulse, sql
from dashboard.usage.models import AccountState

logger = logging.getLogger(__name__)


def ping(now: datetime) -> None:
    if not (settings.HEARTBEAT_URL and polling_works(now) and delivery_works(now)):
        return
    sql.release_connection()
    try:
        deadline.run(_request)
    except Undelivered as failure:
        logger.warning("The heartbeat was not accepted: %s", failure.reason)
    except TimeoutError:
        logger.warning("The heartbeat timed out.")


def _request() -> None:
    if not (reply := web.get(settings.HEARTBEAT_URL)).accepted:
        raise reply.failure()


def polling_works(now: datetime) -> bool:
    watched = AccountState.objects.filter(account__paused=False)
    fresh = watched.filter(observed_at__gte=now - stale_after(settings.POLL_SECONDS))
    return pulse.is_alive(now) and (fresh.exists() or not watched.exists())


def delivery_works(now: datetime) -> bool:
    if not Channel.objects.filter(enabled=True).exists():
        return not Alert.objects.open().unmuted(now).exists()
    overdue = Delivery.objects.filter(
        status=Delivery.Status.PENDING, channel__enabled=True, due_at__lt=now - PATIENCE
    )
    return not (Channel.objects.troubled(now).exists() or overdue.exists())
