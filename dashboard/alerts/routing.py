"""Who is owed which notice. It only ever adds what is missing, so it can run at any time."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet, Subquery

from accounts.models import Account
from dashboard.alerts.channels import KINDS
from dashboard.alerts.models import Alert, Channel, Delivery
from dashboard.core.notices import Event, Notice
from dashboard.core.rules import GATHERING, SPECS, Kind
from dashboard.core.states import State

PENDING, FAILED = Delivery.Status.PENDING, Delivery.Status.FAILED
TRACKERS = [name for name, kind in KINDS.items() if kind.tracks_incidents]


@transaction.atomic(savepoint=False)
def announce(now: datetime, account_ids: Collection[int | None] | None = None) -> bool:
    """Queue each open alert's latest news for every channel that has not had it.

    So a new channel, or the end of a silence, needs no handling of its own.
    """
    live = Alert.objects.open().unmuted(now).exclude(expires_at__lte=now)
    if account_ids is not None:
        live = live.filter(Q(account__in=account_ids) | Q(account=None))
    deliveries = []
    for channel in Channel.objects.filter(enabled=True).order_by("pk"):
        told = Delivery.objects.filter(alert=OuterRef("pk"), channel=channel)
        owed = (
            _routed_to(channel, live)
            .exclude(Exists(told.filter(revision=OuterRef("revision"))))
            # A reminder adds nothing to a message that is still waiting.
            .exclude(Q(event=Event.REMINDER) & Exists(told.filter(status=PENDING)))
            .annotate(last=Subquery(told.order_by("-revision").values("notice")[:1]))
            .select_related("account")
            # Or an alert that is closing this instant could be announced, and its end never.
            .select_for_update(no_key=True, skip_locked=True, of=["self"])
            .order_by("pk")
        )
        for alert in owed:
            name = alert.account.name if alert.account else None
            notice = _notice(alert, _news(alert, alert.last), name, alert.last)
            deliveries.append(_delivery(alert, channel.pk, notice, now))
    return _queue(deliveries, now)


def announce_ends(relieved: Sequence[Alert], now: datetime) -> bool:
    """Tell of each alert's end or easing wherever the worse was told, and nowhere else."""
    if not relieved:
        return False
    alerts = {alert.pk: alert for alert in relieved}
    told = Delivery.objects.filter(alert__in=alerts)
    # Trouble that passed before its message was due was never worth one.
    told.filter(due_at__gt=now, message_id=None).delete()
    heard = set(told.exclude(status=FAILED).values_list("alert", "channel"))
    accounts = Account.objects.filter(pk__in={alert.account_id or 0 for alert in relieved})
    names: dict[int | None, str] = dict(accounts.values_list("pk", "name"))
    ongoing = _outages() if any(alert.kind in GATHERING for alert in relieved) else set()
    latest = told.order_by("alert_id", "channel_id", "-revision").distinct("alert_id", "channel_id")
    deliveries = []
    for pk, channel_id, kind, last in latest.values_list(
        "alert", "channel", "channel__kind", "notice"
    ):
        alert = alerts[pk]
        event = Event(alert.event)
        if (
            (event is Event.EXPIRED and kind not in TRACKERS)
            or (event is Event.EASED and last.severity <= alert.severity)
            or (channel_id, last.incident) in ongoing
        ):
            continue
        notice = _notice(alert, event, names.get(alert.account_id), last)
        deliveries.append(delivery := _delivery(alert, channel_id, notice, now))
        if (pk, channel_id) not in heard:
            # Kept, so that resending the start also resends the end.
            delivery.status, delivery.error = FAILED, Delivery.START_UNHEARD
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


def _outages() -> set[tuple[int, str]]:
    """Each tracker's shared incidents that must stay open, as some account has yet to recover."""
    alerts = Alert.objects.open().filter(kind__in=GATHERING)
    told = Delivery.objects.filter(alert__in=alerts, channel__kind__in=TRACKERS)
    return {(pk, notice.incident) for pk, notice in told.values_list("channel", "notice")}


def _news(alert: Alert, last: Notice | None) -> Event:
    """What the alert's present state is to a channel that may have missed some steps."""
    if last is None:
        return Event.OPENED
    return Event.WORSENED if alert.escalation > last.escalation else Event(alert.event)


def _notice(alert: Alert, event: Event, account_name: str | None, last: Notice | None) -> Notice:
    path = f"/accounts/{alert.account_id}/" if alert.account_id else "/channels/"
    title, body = alert.title, alert.body
    if alert.closed_at:
        # In the title, its old figures would read as present ones.
        title = SPECS[Kind(alert.kind)].label
        body = f"{alert.close_reason} The alert was “{alert.title}”."
    elif event is Event.EASED and last and last.severity is State.BLOCKED:
        body = f"No longer blocked. {body}"
    elif event is Event.REMINDER:
        body += " Acknowledge it in Quotaboard to stop reminders."
    return Notice(
        event=event,
        severity=alert.state,
        title=f"{account_name} · {title}" if account_name else title,
        body=body,
        url=settings.SITE_URL + path,
        at=alert.closed_at or alert.updated_at,
        account=account_name,
        kind=alert.kind,
        alert_id=alert.pk,
        escalation=alert.escalation,
        incident=last.incident if last else _incident(alert.pk, alert.opened_at),
    )


def _incident(name: int | str, at: datetime) -> str:
    """With the microsecond, since another install has the same ids."""
    return f"{name}-{at:%Y%m%d%H%M%S%f}"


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
    if held := [each for each in deliveries if each.notice.kind in GATHERING]:
        due_at = _end_of_round(now)
        for each in held:
            each.due_at = due_at
            if each.notice.event is Event.OPENED:
                each.notice = replace(each.notice, incident=_incident("outage", due_at))
    Delivery.objects.bulk_create(deliveries, ignore_conflicts=True, batch_size=1000)
    return len(held) < len(deliveries)


def _end_of_round(now: datetime) -> datetime:
    """When every account will have had its turn to meet the same outage, or the same recovery."""
    gathering = Delivery.objects.filter(status=PENDING, due_at__gt=now).aggregate(at=Min("due_at"))
    wait = settings.POLL_SECONDS + 2 * settings.SWEEP_SECONDS
    return gathering["at"] or now + timedelta(seconds=wait)
