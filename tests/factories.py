"""Rows for tests, and ways to drive the real pipeline."""

from datetime import UTC, datetime
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from accounts.models import Account, ApiKey, Provider, Role, User
from dashboard import pipeline
from dashboard.alerts import destinations, outbox
from dashboard.alerts.models import Channel
from dashboard.core.periods import month_of
from dashboard.core.readings import Meter
from dashboard.usage import rollups, status


def at(text):
    """at("2027-01-18 09:30") is that moment in UTC."""
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def make_user(role=Role.ADMIN, password=None):
    return User.objects.create_user(role.name.lower(), password=password, role=role)


def make_account(name="acme", url="http://127.0.0.1:9/v1/usage", key=None, **fields):
    """Without `key` it has none, and so is never polled."""
    provider, _ = Provider.objects.get_or_create(usage_url=url, defaults={"name": url})
    account = Account.objects.create(name=name, provider=provider, **fields)
    if key:
        make_key(account, key)
    return account


def make_key(account, secret, label="main", **fields):
    key = ApiKey(account=account, label=label, **fields)
    key.set_secret(secret)
    key.save()
    return key


def watch(vendor, name="acme", team="", **standing):
    """An account at the stand-in vendor, returned, with ours as its `.row`."""
    theirs = vendor.add(name, **standing)
    theirs.row = make_account(name, vendor.usage_url, theirs.key, team=team)
    return theirs


def make_channel(kind, target, **fields):
    channel = Channel(kind=kind, **fields)
    destinations.aim(channel, target)
    channel.save()
    return channel


def record(account, moment, **meters):
    """History without a poll: record(acme, at(...), search=(812, 1000))."""
    meters = {
        name: Meter(Decimal(str(used)), None if limit is None else Decimal(str(limit)))
        for name, (used, limit) in meters.items()
    }
    with transaction.atomic():
        rollups.record([rollups.Observation(account.pk, moment, month_of(moment), meters)])


def poll_all():
    """Poll every account now, due or not, then apply the timed rules and send what is due."""
    pipeline.poll(lambda: None, list(Account.objects.values_list("pk", flat=True)))
    pipeline.sweep()
    outbox.deliver_due()


def status_of(account):
    now = timezone.now()
    [found] = status.statuses(status.ranked(now).filter(pk=account.pk), now)
    return found
