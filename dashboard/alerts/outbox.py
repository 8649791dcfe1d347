"""Sending what is owed: at least once, in order, or visibly failed."""

import logging
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts import crypto
from dashboard.alerts import routing
from dashboard.alerts.channels import KINDS, Destination, Fate, Message, Undelivered
from dashboard.alerts.models import Alert, Channel, Delivery
from dashboard.core import wording
from dashboard.core.notices import Event, Notice
from dashboard.core.refusal import Refusal
from dashboard.core.rules import GATHERING
from dashboard.core.schedule import LONGEST_PAUSE
from dashboard.core.states import State
from dashboard.usage import sql
from dashboard.usage.outages import InHand, outlast

logger = logging.getLogger(__name__)

PENDING, SENT, FAILED = Delivery.Status.PENDING, Delivery.Status.SENT, Delivery.Status.FAILED
LEASE = timedelta(seconds=20)
GIVE_UP_AFTER = timedelta(days=2)
# Seconds to wait after each failure in a row. The last repeats. Kept apart from a
# channel's `not_before`, since a person may cut this short but never a Retry-After.
BACK_OFF = (1, 4, 10, 30, 60, 120, 300)

_sending = InHand()


def has_work(now: datetime) -> bool:
    """Asked on every tick, so the cheap question comes first."""
    is_due = Delivery.objects.filter(status=PENDING, due_at__lte=now).exists()
    return is_due and _ready(now).exists()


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
    """An alert that is still open is never given up on: it is sent whenever its channel works."""
    overdue = Delivery.objects.filter(status=PENDING, queued_at__lt=now - GIVE_UP_AFTER)
    stuck = Channel.objects.filter(Q(broken=True) | Q(enabled=False) | Q(failures__gt=0))
    over = overdue.filter(Q(alert=None) | Q(alert__closed_at__isnull=False), channel__in=stuck)
    with transaction.atomic():
        if over.update(status=FAILED, error="Not delivered in two days."):
            _withhold_ends()


@transaction.atomic
def resend(channel: Channel, now: datetime) -> int:
    """Give a channel another chance, with what it missed. Returns how many notices that is."""
    owed = missed().filter(channel=channel)
    owed.filter(status=FAILED).update(status=PENDING, queued_at=now, due_at=now, message_id=None)
    count = owed.count()
    # While something is owed, only its arrival shows that the trouble is over.
    since = F("failing_since") if count else None
    Channel.objects.filter(pk=channel.pk).update(broken=False, failures=0, failing_since=since)
    return count


@transaction.atomic
def start_afresh(channel: Channel, now: datetime) -> None:
    """For a new target, which has heard nothing of what is open."""
    channel.deliveries.filter(alert__in=Alert.objects.open().unmuted(now)).delete()
    routing.announce(now)
    resend(channel, now)


def missed() -> QuerySet[Delivery]:
    """What has not been sent, unless later news of the same alert has reached that channel."""
    later = _of_same_alert().filter(revision__gt=OuterRef("revision"), status=SENT)
    return Delivery.objects.exclude(status=SENT).filter(~Exists(later))


def send_test(channel: Channel) -> None:
    """Send a test at once, or raise a Refusal that says why not. Success repairs the channel."""
    now = timezone.now()
    if channel.not_before and channel.not_before > now:
        raise Refusal(f"The service asked for a pause until {wording.instant(channel.not_before)}.")
    body = "If you can read this, alerts from Quotaboard will reach you here."
    notice = Notice(Event.TEST, State.OK, "Quotaboard is connected", body, settings.SITE_URL, now)
    _keep_pace(channel)
    if failure := _attempt(channel, uuid.uuid4(), [notice], Delivery.objects.none()):
        raise Refusal(failure.reason)
    channel.deliveries.create(
        notice=notice, status=SENT, attempts=1, queued_at=now, due_at=now, sent_at=timezone.now()
    )
    resend(channel, timezone.now())


def _ready(now: datetime) -> QuerySet[Channel]:
    due = Delivery.objects.filter(channel=OuterRef("pk"), status=PENDING, due_at__lte=now)
    waiting = Q(not_before__gt=now) | Q(leased_until__gt=now)
    for failures, seconds in enumerate(BACK_OFF, start=1):
        waiting |= Q(failures__gte=failures, attempted_at__gt=now - timedelta(seconds=seconds))
    waiting |= Q(pk__in=_sending.ids())
    return Channel.objects.filter(Exists(due), ~waiting, enabled=True, broken=False)


def _drain(channel_id: int) -> None:
    # The lease is taken anew for each message, so a notice queued meanwhile is never missed.
    try:
        while channel := _lease(channel_id):
            _keep_pace(channel)
            message_id, deliveries = _next_message(channel)
            if deliveries:
                rows = Delivery.objects.filter(pk__in=[each.pk for each in deliveries])
                rows.update(message_id=message_id)
                with _sending.holding([channel_id]):
                    _attempt(channel, message_id, [each.notice for each in deliveries], rows)
            still_ours = Channel.objects.filter(pk=channel_id, leased_until=channel.leased_until)
            still_ours.update(leased_until=None)
    finally:
        sql.release_connection()


@transaction.atomic
def _lease(channel_id: int) -> Channel | None:
    now = timezone.now()
    channel = _ready(now).filter(pk=channel_id).select_for_update(no_key=True).first()
    if channel:
        channel.leased_until = now + LEASE
        Channel.objects.filter(pk=channel_id).update(leased_until=channel.leased_until)
    return channel


def _keep_pace(channel: Channel) -> None:
    """A second at most, which is sooner than the next tick would come."""
    if channel.attempted_at:
        pace = KINDS[channel.kind].pace
        since = (timezone.now() - channel.attempted_at).total_seconds()
        sql.release_connection()
        time.sleep(min(max(pace - since, 0), pace))


def _next_message(channel: Channel) -> tuple[uuid.UUID, list[Delivery]]:
    """The oldest that is due. A message once begun is retried whole and unchanged."""
    due = channel.deliveries.filter(status=PENDING, due_at__lte=timezone.now()).order_by("pk")
    kind = KINDS[channel.kind]
    if (first := due.first()) is None:
        return uuid.uuid4(), []
    if first.message_id:
        return first.message_id, list(due.filter(message_id=first.message_id))
    if kind.tracks_incidents and first.notice.kind not in GATHERING:
        return uuid.uuid4(), [first]

    def joins(each: Delivery) -> bool:
        one, other = first.notice, each.notice
        same_news = (one.incident, one.event) == (other.incident, other.event)
        return each.message_id is None and (same_news or not kind.tracks_incidents)

    return uuid.uuid4(), list(takewhile(joins, due[: kind.batch]))


def _attempt(
    channel: Channel, message_id: uuid.UUID, notices: Sequence[Notice], rows: QuerySet[Delivery]
) -> Undelivered | None:
    sql.release_connection()
    failure = _send(channel, Message(str(message_id), notices))
    outlast(partial(_record, channel, rows, failure, timezone.now()))
    return failure


def _record(
    channel: Channel, rows: QuerySet[Delivery], failure: Undelivered | None, now: datetime
) -> None:
    # If the target was replaced meanwhile, the old one's failure says nothing of the new.
    unchanged = Channel.objects.filter(pk=channel.pk, fingerprint=channel.fingerprint)
    with transaction.atomic():
        judged = unchanged.update(attempted_at=now, **_health(channel, failure, now))
        if failure is None:
            rows.update(status=SENT, sent_at=now, attempts=F("attempts") + 1, error="")
        elif judged:
            status = F("status") if failure.fate is Fate.RETRY else FAILED
            rows.update(status=status, attempts=F("attempts") + 1, error=failure.reason)
            if failure.fate is Fate.REJECTED:
                _withhold_ends()


def _withhold_ends() -> None:
    """A channel that will never hear of an alert is not told that it is over."""
    earlier = _of_same_alert().filter(revision__lt=OuterRef("revision"))
    ends = Delivery.objects.filter(
        status=PENDING, alert__closed_at__isnull=False, revision=F("alert__revision")
    )
    unheard = ends.filter(~Exists(earlier.exclude(status=FAILED)))
    unheard.update(status=FAILED, error=Delivery.START_UNHEARD)


def _of_same_alert() -> QuerySet[Delivery]:
    return Delivery.objects.filter(alert=OuterRef("alert"), channel=OuterRef("channel"))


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
    if failure.retry_after:
        health["not_before"] = now + timedelta(seconds=min(failure.retry_after, LONGEST_PAUSE))
    return health
