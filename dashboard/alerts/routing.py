"""Who is owed which notice. It only ever adds what is missing, so it can run at any time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from accounts.models import Account
from dashboard.alerts.channels import KINDS
from dashboard.alerts.models import Alert, Channel, Delivery
from dashboard.core.notices import Event, Notice
from dashboard.core.rules import SPECS, Kind

PENDING, FAILED = Delivery.Status.PENDING, Delivery.Status.FAILED


def announce(now: datetime) -> bool:
    """Queue each open alert's latest news for every channel that has not had it.

    So a new channel, or the end of a silence, needs no handling of its own.
    """
    deliveries = []
    for channel in Channel.objects.filter(enabled=True).order_by("pk"):
        told = Delivery.objects.filter(alert=OuterRef("pk"), channel=channel)
        owed = (
            _routed_to(channel, Alert.objects.open().unmuted(now))
            .exclude(Exists(told.filter(revision=OuterRef("revision"))))
            # A reminder adds nothing to a message that is still waiting.
            .exclude(Q(event=Event.REMINDER) & Exists(told.filter(status=PENDING)))
            .annotate(heard=Exists(told))
            .select_related("account")
            .order_by("pk")
        )
        for alert in owed:
            event = Event(alert.event) if alert.heard else Event.OPENED
            name = alert.account.name if alert.account else None
            deliveries.append(_delivery(alert, channel.pk, _notice(alert, event, name), now))
    return _queue(deliveries, now)


def announce_ends(closed: Sequence[Alert], now: datetime) -> bool:
    """Tell of each alert's end wherever its start was told, and nowhere else."""
    if not closed:
        return False
    # Trouble that passed before its message was due was never worth one.
    Delivery.objects.filter(alert__in=closed, due_at__gt=now, message_id=None).delete()
    told: dict[int, dict[tuple[int, str], bool]] = defaultdict(dict)
    for alert_id, channel_id, kind, status in Delivery.objects.filter(alert__in=closed).values_list(
        "alert_id", "channel_id", "channel__kind", "status"
    ):
        told[alert_id][channel_id, kind] = (
            told[alert_id].get((channel_id, kind)) or status != FAILED
        )
    accounts = Account.objects.filter(pk__in={alert.account_id or 0 for alert in closed})
    names: dict[int | None, str] = dict(accounts.values_list("pk", "name"))
    deliveries = []
    for alert in closed:
        notice = _notice(alert, Event(alert.event), names.get(alert.account_id))
        for (channel_id, kind), heard in told[alert.pk].items():
            if notice.event is Event.RESOLVED or KINDS[kind].tracks_incidents:
                deliveries.append(_delivery(alert, channel_id, notice, now))
                if not heard:
                    # Kept, so that resending the start also resends the end.
                    deliveries[-1].status = FAILED
                    deliveries[-1].error = "The alert itself was not delivered."
    return _queue(deliveries, now)


def tell(channels: Sequence[Channel], notice: Notice, now: datetime) -> list[Delivery]:
    """Queue a notice that belongs to no alert, such as a report."""
    return Delivery.objects.bulk_create(
        Delivery(channel=channel, notice=notice, queued_at=now, due_at=now) for channel in channels
    )


def scope_of(channel: Channel) -> Q:
    """A condition on a row's `account`: empty for a channel that hears of them all."""
    if not (channel.account_ids or channel.teams):
        return Q()
    return Q(account__team__in=channel.teams) | Q(account__in=channel.account_ids)


def _routed_to(channel: Channel, alerts: QuerySet[Alert]) -> QuerySet[Alert]:
    about_another_channel = Q(kind=Kind.CHANNEL_BROKEN) & ~Q(subject=str(channel.pk))
    return alerts.filter(
        Q(scope_of(channel), account__isnull=False) | about_another_channel,
        severity__gte=channel.min_severity,
    )


def _notice(alert: Alert, event: Event, account_name: str | None) -> Notice:
    path = f"/accounts/{alert.account_id}/" if alert.account_id else "/channels/"
    # A resolved alert's old figures would read as present ones.
    title = SPECS[Kind(alert.kind)].label if alert.closed_at else alert.title
    return Notice(
        event=event,
        severity=alert.state,
        title=f"{account_name} · {title}" if account_name else title,
        body=alert.close_reason or alert.body,
        url=settings.SITE_URL + path,
        at=alert.closed_at or alert.updated_at,
        account=account_name,
        kind=alert.kind,
        alert_id=alert.pk,
        escalation=alert.escalation,
    )


def _delivery(alert: Alert, channel_id: int, notice: Notice, now: datetime) -> Delivery:
    return Delivery(
        channel_id=channel_id,
        alert=alert,
        revision=alert.revision,
        notice=notice,
        queued_at=now,
        due_at=now,
    )


def _queue(deliveries: list[Delivery], now: datetime) -> bool:
    if held := [each for each in deliveries if _gathers(each.notice)]:
        due_at = _end_of_round(now)
        for each in held:
            each.due_at = due_at
    Delivery.objects.bulk_create(deliveries, ignore_conflicts=True, batch_size=1000)
    return len(held) < len(deliveries)


def _gathers(notice: Notice) -> bool:
    return SPECS[Kind(notice.kind or "")].gathers


def _end_of_round(now: datetime) -> datetime:
    """When every account will have had its turn to meet the same outage, or the same recovery."""
    gathering = Delivery.objects.filter(status=PENDING, due_at__gt=now).aggregate(at=Min("due_at"))
    wait = settings.POLL_SECONDS + 2 * settings.SWEEP_SECONDS
    return gathering["at"] or now + timedelta(seconds=wait)
