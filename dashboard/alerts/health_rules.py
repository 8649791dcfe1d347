"""Rules about Quotaboard's own sight and voice. Each asks only for what has changed."""

from collections.abc import Iterator
from datetime import datetime

from django.conf import settings
from django.db.models import CharField, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Cast, Coalesce

from accounts.models import ApiKey
from dashboard.alerts import ledger
from dashboard.alerts.ledger import Finding
from dashboard.alerts.models import Alert, Channel
from dashboard.core import wording
from dashboard.core.codes import advice
from dashboard.core.rules import Clear, Firing, Kind, Rulebook
from dashboard.core.schedule import stale_after
from dashboard.core.states import State
from dashboard.usage.models import AccountState
from dashboard.usage.polls import UNREADABLE


def check(rulebook: Rulebook, now: datetime) -> bool:
    """Returns whether a message is owed."""
    # In this order, since an account whose trouble has a name is not also called stale.
    owed = False
    for rule in (_rejected_keys, _unreadable, _stale, _recovered, _channels):
        owed |= ledger.apply(rule(rulebook, now), now)
    return owed


def _open(kind: Kind) -> QuerySet[Alert]:
    return Alert.objects.open().filter(kind=kind)


def _unalerted(*kinds: Kind) -> QuerySet[AccountState]:
    alerted = Alert.objects.open().filter(account=OuterRef("pk"), kind__in=kinds)
    states = AccountState.objects.filter(~Exists(alerted), account__paused=False)
    return states.select_related("account").defer("reading", "outlook")


def _rejected_keys(rulebook: Rulebook, now: datetime) -> Iterator[Finding]:
    spare = ApiKey.objects.pollable().filter(account=OuterRef("account"))
    rejected = ApiKey.objects.filter(status=ApiKey.Status.REJECTED, account__paused=False)
    keys = rejected.annotate(has_spare=Exists(spare), subject=Cast("pk", CharField()))
    alerts = _open(Kind.KEY_REJECTED).filter(subject=OuterRef("subject"))
    said = Q(Exists(alerts.filter(severity=State.WARNING)), has_spare=True)
    said |= Q(Exists(alerts.filter(severity=State.CRITICAL)), has_spare=False)
    for key in keys.exclude(said).select_related("account"):
        if Kind.KEY_REJECTED in rulebook.policy(key.account_id, key.account.team):
            effect = (
                "Polling goes on with another key." if key.has_spare else "Polling has stopped."
            )
            body = f"The vendor answered {key.rejection}. {effect} {advice(key.rejection).action}"
            severity = State.WARNING if key.has_spare else State.CRITICAL
            verdict = Firing(Kind.KEY_REJECTED, key.subject, severity, f"Key rejected: {key}", body)
            yield Finding(key.account_id, verdict)
    # Pausing is no recovery; the upkeep closes those alerts quietly.
    watched = _open(Kind.KEY_REJECTED).filter(account__paused=False)
    for alert in watched.exclude(subject__in=keys.values("subject")):
        reason = "The key was replaced, retired or accepted again."
        yield Finding(alert.account_id, Clear(Kind.KEY_REJECTED, alert.subject, reason))


def _unreadable(rulebook: Rulebook, now: datetime) -> Iterator[Finding]:
    for state in _unalerted(Kind.UNREADABLE).filter(error_code=UNREADABLE):
        if Kind.UNREADABLE in rulebook.policy(state.pk, state.account.team):
            title = "The vendor's answer cannot be read"
            body = f"{state.error_message} {advice(UNREADABLE).action}"
            yield Finding(state.pk, Firing(Kind.UNREADABLE, "", State.WARNING, title, body))


def _stale(rulebook: Rulebook, now: datetime) -> Iterator[Finding]:
    polling_stopped = _open(Kind.KEY_REJECTED).filter(
        account=OuterRef("pk"), severity=State.CRITICAL
    )
    silent = (
        _unalerted(Kind.STALE, Kind.UNREADABLE)
        .annotate(since=Coalesce("observed_at", "account__created_at"))
        .filter(~Exists(polling_stopped), since__lt=now - stale_after(settings.POLL_SECONDS, 0))
    )
    for state in silent:
        minutes = rulebook.policy(state.pk, state.account.team).get(Kind.STALE)
        if minutes and now - state.since > stale_after(settings.POLL_SECONDS, float(minutes[0])):
            title = f"No reading since {wording.instant(state.since)}"
            body = "Quotas could run out unnoticed."
            if code := state.error_code:
                body += f" The last poll ended in {code}. {advice(code, state.error_status).action}"
            yield Finding(state.pk, Firing(Kind.STALE, "", State.WARNING, title, body))


def _recovered(rulebook: Rulebook, now: datetime) -> Iterator[Finding]:
    """Only a reading ends these. Another kind of failure does not."""
    for kind in (Kind.STALE, Kind.UNREADABLE):
        read_since = _open(kind).filter(
            account__state__observed_at__gte=F("opened_at"), account__state__error_code=""
        )
        for account_id in read_since.values_list("account_id", flat=True):
            yield Finding(account_id, Clear(kind, "", "Readings are arriving again."))


def _channels(rulebook: Rulebook, now: datetime) -> Iterator[Finding]:
    troubled = {str(channel.pk): channel for channel in Channel.objects.troubled(now)}
    alerted = set(_open(Kind.CHANNEL_BROKEN).values_list("subject", flat=True))
    if Kind.CHANNEL_BROKEN in rulebook.general:
        for subject in troubled.keys() - alerted:
            title = f"Alerts are not reaching {troubled[subject]}"
            body = f"{troubled[subject].error} Repair the channel, then resend what it missed."
            yield Finding(None, Firing(Kind.CHANNEL_BROKEN, subject, State.CRITICAL, title, body))
    for subject in alerted - troubled.keys():
        yield Finding(
            None, Clear(Kind.CHANNEL_BROKEN, subject, "It was repaired, turned off or removed.")
        )
