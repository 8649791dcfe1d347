"""Filling an empty database with the cast: accounts, keys, channels, history and calls."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.db.models import F, OuterRef, Subquery

from accounts.models import Account, ApiKey, Provider
from dashboard.alerts import call_rules, destinations, health_rules, key_rules
from dashboard.alerts.models import Channel, Delivery
from dashboard.calls.ingest import MAX_EVENTS, ingest
from dashboard.core.rules import Rulebook
from dashboard.core.states import State
from dashboard.demo.actor import Actor
from dashboard.demo.cast import CAST, Part
from dashboard.demo.history import History
from dashboard.demo.standin.server import StandIn
from dashboard.usage import retention

NOTICED_AFTER = timedelta(minutes=6)
SENT_AFTER = timedelta(milliseconds=200)


def seed(vendor: StandIn, now: datetime) -> list[Actor]:
    """Returns the actors, whose counters at `vendor` stand where their history ends."""
    with transaction.atomic():
        _add_channel("slack", f"{vendor.url}/hooks/slack", "#api-quotas (stand-in)", State.WARNING)
        _add_channel("webhook", f"{vendor.url}/hooks/pager", "On-call (stand-in)", State.CRITICAL)
        actors = seed_history(CAST, vendor, now)
        for since in sorted(now - part.trouble[1] for part in CAST if part.trouble):
            health_rules.check(Rulebook(), since + NOTICED_AFTER)
        Delivery.objects.update(
            status=Delivery.Status.SENT, attempts=1, sent_at=F("due_at") + SENT_AFTER
        )
        sent = Delivery.objects.filter(channel=OuterRef("pk")).order_by("-sent_at")
        Channel.objects.update(attempted_at=Subquery(sent.values("sent_at")[:1]))
        # Left for the running worker to deliver.
        key_rules.check(now)
    report_calls(actors, now)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    return actors


def seed_history(parts: Iterable[Part], vendor: StandIn, now: datetime) -> list[Actor]:
    provider = Provider.objects.create(name="Stand-in vendor", usage_url=vendor.usage_url)
    actors = [Actor(part, vendor, now) for part in parts]
    for actor in actors:
        History(actor, _add_account(actor, provider, vendor)).write()
        actor.go_live()
    while retention.thin(now):
        pass
    return actors


def report_calls(actors: Iterable[Actor], now: datetime) -> None:
    for actor in actors:
        events, actor.traffic.events = actor.traffic.events, []
        for start in range(0, len(events), MAX_EVENTS):
            with transaction.atomic():
                receipt = ingest(events[start : start + MAX_EVENTS], now)
                call_rules.on_arrival(receipt.stored, now)


def _add_account(actor: Actor, provider: Provider, vendor: StandIn) -> Account:
    part, today = actor.part, actor.now.date()
    account = Account.objects.create(
        name=part.name, team=part.team, provider=provider, created_at=actor.since
    )
    for position, listed in enumerate(part.keys):
        expiry = listed.expires_in_days
        key = ApiKey(
            account=account,
            label=listed.label,
            owner=f"{part.team} team",
            environment="production" if "staging" not in part.name else "staging",
            issued_on=today - timedelta(days=listed.age_days),
            expires_on=today + timedelta(days=expiry) if expiry else None,
            position=position,
        )
        key.set_secret(vendor.add_key(actor.customer) if position else actor.customer.key)
        if listed.retired:
            key.status = ApiKey.Status.RETIRED
        key.save()
    return account


def _add_channel(kind: str, url: str, name: str, least: State) -> None:
    channel = Channel(kind=kind, name=name, min_severity=least)
    destinations.aim(channel, url)
    channel.save()
