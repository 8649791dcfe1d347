"""Sending what is owed: at least once, in order, or visibly failed."""

import logging
import random
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts import crypto
from dashboard.alerts import routing
from dashboard.alerts.channels import KINDS, Destination, Fate, Message, Undelivered
from dashboard.alerts.models import Channel, Delivery
from dashboard.core.notices import Event, Notice
from dashboard.core.refusal import Refusal
from dashboard.core.states import State
from dashboard.usage import sql

logger = logging.getLogger(__name__)

PENDING, SENT, FAILED = Delivery.Status.PENDING, Delivery.Status.SENT, Delivery.Status.FAILED
LEASE = timedelta(seconds=20)
GIVE_UP_AFTER = timedelta(days=2)
FIRST_RETRY, SLOWEST_RETRY = 2.0, 600.0
LONGEST_RETRY_AFTER = 86400.0


def has_work(now: datetime) -> bool:
    return _ready(now).exists()


def deliver_due() -> None:
    """Each channel gets a thread, so that one that hangs delays no other."""
    channel_ids = list(_ready(timezone.now()).values_list("pk", flat=True))
    # One channel needs no thread, and inside a transaction another thread would see nothing.
    if len(channel_ids) < 2 or connection.in_atomic_block:
        for channel_id in channel_ids:
            _drain(channel_id)
        return
    sql.release_connection()
    with ThreadPoolExecutor(len(channel_ids)) as threads:
        list(threads.map(_drain, channel_ids))


def release_held(now: datetime) -> None:
    """Stop waiting for the rest of a round of polls."""
    Delivery.objects.filter(status=PENDING, due_at__gt=now).update(due_at=now)


def give_up(now: datetime) -> None:
    overdue = Delivery.objects.filter(status=PENDING, queued_at__lt=now - GIVE_UP_AFTER)
    stuck = Channel.objects.filter(Q(broken=True) | Q(enabled=False) | Q(failures__gt=0))
    overdue.filter(channel__in=stuck).update(status=FAILED, error="Not delivered in two days.")


@transaction.atomic
def resend(channel: Channel, now: datetime) -> int:
    """Give a channel another chance, with what it missed. Returns how many notices that is."""
    Channel.objects.filter(pk=channel.pk).update(broken=False, failures=0, failing_since=None)
    overtaken = Delivery.objects.filter(
        alert=OuterRef("alert"), channel=channel, revision__gt=OuterRef("revision"), status=SENT
    )
    missed = channel.deliveries.filter(~Exists(overtaken), status=FAILED)
    return missed.update(status=PENDING, queued_at=now, due_at=now, message_id=None)


def send_test(channel: Channel) -> None:
    """Send a test at once, or raise a Refusal that says why not. Success repairs the channel."""
    now = timezone.now()
    if channel.not_before and channel.not_before > now:
        raise Refusal("This channel is backing off after a failure. Try again shortly.")
    body = "If you can read this, alerts from Quotaboard will reach you here."
    notice = Notice(Event.TEST, State.OK, "Test message", body, f"{settings.SITE_URL}/", now)
    with transaction.atomic():
        [delivery] = routing.tell([channel], notice, now)
        # It is tried once, here, and never by a worker.
        Delivery.objects.filter(pk=delivery.pk).update(status=FAILED, error="Not sent.")
    if failure := _attempt(channel, uuid.uuid4(), [delivery]):
        delivery.delete()
        raise Refusal(failure.reason)
    resend(channel, timezone.now())


def _ready(now: datetime) -> QuerySet[Channel]:
    due = Delivery.objects.filter(channel=OuterRef("pk"), status=PENDING, due_at__lte=now)
    channels = Channel.objects.filter(Exists(due), enabled=True, broken=False)
    return channels.exclude(not_before__gt=now).exclude(leased_until__gt=now)


def _drain(channel_id: int) -> None:
    # The lease is taken anew for each message, so a notice queued meanwhile is never missed.
    try:
        while channel := _lease(channel_id):
            _keep_pace(channel)
            message_id, deliveries = _next_message(channel)
            if deliveries:
                _attempt(channel, message_id, deliveries)
            Channel.objects.filter(pk=channel_id).update(leased_until=None)
    finally:
        sql.release_connection()


@transaction.atomic
def _lease(channel_id: int) -> Channel | None:
    now = timezone.now()
    channel = _ready(now).filter(pk=channel_id).select_for_update(no_key=True).first()
    if channel:
        Channel.objects.filter(pk=channel_id).update(leased_until=now + LEASE)
    return channel


def _keep_pace(channel: Channel) -> None:
    """A second at most, which is sooner than the next tick would come."""
    if channel.attempted_at:
        pace = KINDS[channel.kind].pace
        since = (timezone.now() - channel.attempted_at).total_seconds()
        time.sleep(min(max(pace - since, 0), pace))


def _next_message(channel: Channel) -> tuple[uuid.UUID, list[Delivery]]:
    """The message that is being retried, or else all that is due, oldest first."""
    due = channel.deliveries.filter(status=PENDING, due_at__lte=timezone.now()).order_by("pk")
    deliveries = list(due[: KINDS[channel.kind].batch])
    if begun := next((each.message_id for each in deliveries if each.message_id), None):
        return begun, [each for each in deliveries if each.message_id == begun]
    message_id = uuid.uuid4()
    Delivery.objects.filter(pk__in=[each.pk for each in deliveries]).update(message_id=message_id)
    return message_id, deliveries


def _attempt(
    channel: Channel, message_id: uuid.UUID, deliveries: Sequence[Delivery]
) -> Undelivered | None:
    sql.release_connection()
    failure = _send(channel, Message(str(message_id), [each.notice for each in deliveries]))
    now = timezone.now()
    rows = Delivery.objects.filter(pk__in=[each.pk for each in deliveries])
    this_channel = Channel.objects.filter(pk=channel.pk)
    with transaction.atomic():
        this_channel.update(attempted_at=now, **_health(channel, failure, now))
        if failure is None:
            rows.update(status=SENT, sent_at=now, attempts=F("attempts") + 1, error="")
        else:
            status = F("status") if failure.fate is Fate.RETRY else FAILED
            rows.update(status=status, attempts=F("attempts") + 1, error=failure.reason)
    return failure


def _send(channel: Channel, message: Message) -> Undelivered | None:
    try:
        secret = channel.encrypted_secret and crypto.decrypt(channel.encrypted_secret)
        destination = Destination(crypto.decrypt(channel.encrypted_target), secret)
        KINDS[channel.kind].send(destination, message)
    except Refusal as refusal:
        return Undelivered(str(refusal), Fate.RETRY, None)
    except Undelivered as failure:
        logger.warning("Channel %s: %s", channel.pk, failure.reason)
        return failure
    return None


def _health(channel: Channel, failure: Undelivered | None, now: datetime) -> dict[str, object]:
    if failure is None:
        return {"failures": 0, "failing_since": None, "error": "", "not_before": None}
    health: dict[str, object] = {
        "failures": channel.failures + 1,
        "failing_since": channel.failing_since or now,
        "error": failure.reason,
    }
    if failure.fate is Fate.BROKEN:
        health["broken"] = True
    elif failure.fate is Fate.RETRY:
        ceiling = min(FIRST_RETRY * 2 ** min(channel.failures, 20), SLOWEST_RETRY)
        floor = min(failure.retry_after or 0, LONGEST_RETRY_AFTER)
        health["not_before"] = now + timedelta(seconds=floor + random.uniform(ceiling / 2, ceiling))
    return health
