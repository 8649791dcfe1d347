"""Thousands of accounts with thirteen months of history, for benchmarks.

A few are played in full. Postgres copies their rows for the rest.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import cycle
from secrets import token_hex

from django.conf import settings
from django.db import connection, models, transaction

from accounts.models import Account, ApiKey, Provider
from dashboard.demo.actor import Actor
from dashboard.demo.cast import CAST
from dashboard.demo.seeding import seed_history
from dashboard.demo.standin.server import StandIn
from dashboard.usage.models import AccountState, Day, Habit, Month

PARTS = [
    replace(part, name=f"model-{part.name}", applications=(), months_tracked=12)
    for part in CAST
    if not (part.trouble or part.nightly_batch)
]
TEAMS = 25
COPY = """
    INSERT INTO {table} (account_id, {columns}) SELECT pair.copy, {columns}
    FROM unnest(%s::bigint[], %s::bigint[]) AS pair (copy, model),
        LATERAL (SELECT * FROM {table} WHERE account_id = pair.model AND {condition} OFFSET 0) kept
"""


@transaction.atomic
def seed_fleet(
    usage_url: str, count: int, now: datetime, days: int = 400
) -> list[dict[str, object]]:
    """Add `count` accounts, with every month's totals and the last `days` of daily rollups.

    Returns the arguments with which a stand-in carries on from where their history ends.
    """
    vendor = StandIn()
    with vendor.listener:
        actors = seed_history(PARTS, vendor, now)
    originals = {each.name: each for each in Account.objects.filter(name__in=vendor.customers)}
    provider = originals[PARTS[0].name].provider
    provider.name = provider.usage_url = usage_url
    provider.save()
    cast = [actor for actor, _ in zip(cycle(actors), range(count))]
    accounts = Account.objects.bulk_create(
        Account(name=f"account-{n:05}", team=f"team-{n % TEAMS:02}", provider=provider)
        for n in range(count)
    )
    pairs = [each.pk for each in accounts], [originals[actor.part.name].pk for actor in cast]
    for model in (AccountState, Habit, Month):
        _copy(model, pairs)
    _copy(Day, pairs, f"day >= '{(now - timedelta(days=days)).date()}'")
    Account.objects.filter(name__in=originals).delete()
    _spread_polls(provider, now)
    secrets = _add_keys(accounts)
    return [_opening(*each) for each in zip(accounts, secrets, cast, strict=True)]


def _copy(
    model: type[models.Model], pairs: tuple[list[int], list[int]], condition: str = "true"
) -> None:
    names = (field.column for field in model._meta.concrete_fields if field.name != "account")
    columns = ", ".join(f'"{name}"' for name in names)
    table = model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {table}")
        cursor.execute(COPY.format(table=table, columns=columns, condition=condition), pairs)
        cursor.execute(f"ANALYZE {table}")


def _spread_polls(provider: Provider, now: datetime) -> None:
    place = models.F("pk") % settings.POLL_SECONDS * timedelta(seconds=1)
    due_at = models.Value(now) + models.ExpressionWrapper(place, models.DurationField())
    AccountState.objects.filter(account__provider=provider).update(due_at=due_at)


def _add_keys(accounts: list[Account]) -> list[str]:
    keys = [ApiKey(account=account, label="main") for account in accounts]
    secrets = [f"sk_{token_hex(16)}" for _ in keys]
    for key, secret in zip(keys, secrets, strict=True):
        key.set_secret(secret)
    ApiKey.objects.bulk_create(keys, batch_size=2000)
    return secrets


def _opening(account: Account, key: str, actor: Actor) -> dict[str, object]:
    customer = actor.customer
    return {
        "name": account.name,
        "key": key,
        "plan": customer.plan,
        "used": dict(customer.used),
        "limits": customer.limits,
        "overage": customer.overage,
        "cap": actor.part.cap,
    }
