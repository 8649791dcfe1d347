"""A ping for an outside monitor, withheld while Quotaboard cannot see or cannot speak."""

import logging
from datetime import datetime

import httpx
from django.conf import settings

from dashboard.alerts.models import PATIENCE, Channel, Delivery
from dashboard.core.schedule import stale_after
from dashboard.usage import pulse, sql
from dashboard.usage.models import AccountState

logger = logging.getLogger(__name__)


def ping(now: datetime) -> None:
    if not (settings.HEARTBEAT_URL and polling_works(now) and delivery_works(now)):
        return
    sql.release_connection()
    try:
        with httpx.stream("GET", settings.HEARTBEAT_URL, timeout=10) as response:
            response.raise_for_status()
    except httpx.HTTPError as error:
        # The URL is a secret, and the error's text would hold it.
        logger.warning("The heartbeat was not accepted: %s", type(error).__name__)


def polling_works(now: datetime) -> bool:
    watched = AccountState.objects.filter(account__paused=False)
    fresh = watched.filter(observed_at__gte=now - stale_after(settings.POLL_SECONDS))
    return pulse.is_alive(now) and (fresh.exists() or not watched.exists())


def delivery_works(now: datetime) -> bool:
    overdue = Delivery.objects.filter(
        status=Delivery.Status.PENDING, channel__enabled=True, due_at__lt=now - PATIENCE
    )
    return not (Channel.objects.troubled(now).exists() or overdue.exists())
