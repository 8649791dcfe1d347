"""Handing each due account to exactly one worker."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection
from django.db.models import F, Value
from django.db.models.functions import Greatest, Least

from accounts.models import Account, ApiKey, Provider
from dashboard import vendor
from dashboard.usage.models import AccountState, Habit
from dashboard.usage.outages import InHand

LEASE = timedelta(seconds=vendor.DEADLINE_SECONDS + 10)
# The most that one tick takes on, which bounds its memory and its open connections.
CLAIM_LIMIT = 2500
# A large import is first polled at this rate, not all at once.
NEWCOMERS_A_SECOND = 100
KEY_FIELDS = ("account", "fingerprint", "origin", "encrypted_secret")

in_hand = InHand()

ENROL = """
    INSERT INTO usage_accountstate (account_id, due_at, halted_request, failures, error_code,
        error_message, unmapped, severity)
    SELECT id, %(now)s + make_interval(
        secs => row_number() OVER (ORDER BY id) / %(rate)s %% ceil(%(interval)s)::int
    ), '', 0, '', '', '{}', 0
    FROM accounts_account WHERE NOT EXISTS (SELECT FROM usage_accountstate WHERE account_id = id)
    ORDER BY id ON CONFLICT DO NOTHING"""

CLAIM = """
    UPDATE usage_accountstate SET leased_until = %(lease)s WHERE account_id IN (
        SELECT account_id FROM usage_accountstate state JOIN accounts_account ON id = account_id
        WHERE coalesce(account_id = ANY(%(ids)s::bigint[]), due_at <= %(now)s)
            AND account_id <> ALL(%(in_hand)s::bigint[])
            AND NOT paused AND coalesce(greatest(not_before, leased_until) <= %(now)s, true)
        ORDER BY due_at LIMIT %(limit)s FOR NO KEY UPDATE OF state SKIP LOCKED
    ) RETURNING account_id"""

STILL_HELD = """
    SELECT account_id FROM usage_accountstate
    WHERE account_id = ANY(%s::bigint[]) AND leased_until = ANY(%s::timestamptz[])
    ORDER BY account_id FOR NO KEY UPDATE"""


@dataclass(frozen=True, slots=True)
class Claim:
    """An account that this worker alone may poll until the lease ends."""

    account: Account
    provider: Provider
    state: AccountState
    habit: Habit | None
    key: ApiKey | None
    claimed_at: datetime


def enrol(now: datetime) -> None:
    """Give new accounts a schedule, however they were added."""
    with connection.cursor() as cursor:
        cursor.execute(
            ENROL, {"now": now, "rate": NEWCOMERS_A_SECOND, "interval": settings.POLL_SECONDS}
        )


def claim(now: datetime, account_ids: Sequence[int] | None = None) -> list[Claim]:
    """Lease the accounts that are due, or those named, due or not. Retry-After holds anyway."""
    ids = None if account_ids is None else list(account_ids)
    with connection.cursor() as cursor:
        values = {"now": now, "lease": now + LEASE, "ids": ids, "limit": CLAIM_LIMIT}
        cursor.execute(CLAIM, values | {"in_hand": in_hand.ids()})
        leased = [pk for (pk,) in cursor]
    if not leased:
        return []
    accounts = list(
        Account.objects.filter(pk__in=leased)
        .select_related("state", "habit")
        .defer("state__outlook", "habit__trends")
    )
    providers = Provider.objects.in_bulk({account.provider_id for account in accounts})
    keys: dict[int, ApiKey] = {}
    for key in ApiKey.objects.pollable().filter(account_id__in=leased).only(*KEY_FIELDS):
        keys.setdefault(key.account_id, key)
    return [
        Claim(a, providers[a.provider_id], a.state, getattr(a, "habit", None), keys.get(a.pk), now)
        for a in accounts
    ]


def still_held(claims: Sequence[Claim]) -> set[int]:
    """Lock the accounts whose lease was not lost to another worker, or to a deletion."""
    leases = list({each.claimed_at + LEASE for each in claims})
    with connection.cursor() as cursor:
        cursor.execute(STILL_HELD, [[each.account.pk for each in claims], leases])
        return {pk for (pk,) in cursor}


def poll_soon(account_ids: Iterable[int], now: datetime, gap: timedelta = timedelta()) -> None:
    """Bring the next poll forward, to no less than `gap` after the last."""
    soonest = Greatest(Value(now), F("polled_at") + gap)
    AccountState.objects.filter(pk__in=account_ids).update(due_at=Least("due_at", soonest))
