"""Reading bodies through their provider's mapping, and keeping those that it cannot read."""

from collections.abc import Container, Iterable
from dataclasses import replace
from functools import lru_cache

import orjson
from django.db import transaction
from django.db.models import F

from accounts.models import Provider
from dashboard.core import mapping, rollover
from dashboard.core.mapping import Mapping, Unreadable
from dashboard.core.readings import Reading
from dashboard.core.redaction import redact_body
from dashboard.core.refusal import Refusal
from dashboard.usage import rollups, sql
from dashboard.usage.models import AccountState, UnreadBody, hour_of

MAX_KEPT_LENGTH = 64 * 1024
REPLAY_BATCH = 5000

KEEP = """
    INSERT INTO {table} (account_id, hour, at, text, provider_revision)
    SELECT account_id, hour, at, text, provider_revision FROM {rows}
    ON CONFLICT (account_id, hour) DO UPDATE
    SET at = excluded.at, text = excluded.text, provider_revision = excluded.provider_revision"""


def read(provider: Provider, text: str, expected: Container[str]) -> tuple[Reading, list[str]]:
    """The reading, and what the body has that the mapping leaves out."""
    body = mapping.parse_body(text)
    if provider.mapping is None:
        proposal = mapping.propose(body)
        if proposal.mapping is None:
            raise Unreadable(" ".join(["No quota could be placed.", *proposal.questions]))
        _adopt(provider, proposal.mapping)
    stored = mapping_of(provider)
    drift = mapping.drift(stored, body)
    if drift.completed is not stored:
        _adopt(provider, drift.completed)
        stored = mapping_of(provider)
    return mapping.read(stored, body, expected), list(drift.unmapped)


def expected_of(state: AccountState) -> Container[str]:
    """Plans differ in their quotas, but one that an account has reported cannot just vanish."""
    return state.reading.quotas if state.reading else ()


@transaction.atomic
def expect_only(account_id: int, quotas: Container[str]) -> None:
    """A person has seen that the account no longer reports its other quotas."""
    states = AccountState.objects.filter(pk=account_id)
    if last := states.select_for_update(no_key=True).values_list("reading", flat=True).first():
        kept = {name: meter for name, meter in last.quotas.items() if name in quotas}
        states.update(reading=replace(last, quotas=kept))


def check_spend_is_still_there(provider: Provider, before: Reading, reading: Reading) -> None:
    """A plan without overage may leave it out, but money spent this period cannot just vanish."""
    overage = reading.overage
    if before.overage.spend and overage.spend is None and overage.enabled is not False:
        field = mapping_of(provider).overage.spend
        if field and field != "`null`":
            raise Unreadable(f"Overage spend: the body no longer has {field}.")


def mapping_of(provider: Provider) -> Mapping:
    return _compiled(orjson.dumps(provider.mapping))


@lru_cache(maxsize=1024)
def _compiled(stored: bytes) -> Mapping:
    return Mapping.from_json(orjson.loads(stored))


def _adopt(provider: Provider, proposed: Mapping) -> None:
    """Store a proposal, unless a person or another worker has changed the provider meanwhile."""
    Provider.objects.filter(pk=provider.pk, revision=provider.revision).update(
        mapping=proposed.to_json(), revision=F("revision") + 1
    )
    provider.refresh_from_db(fields=["mapping", "revision"])


def keep(bodies: Iterable[UnreadBody]) -> None:
    rows = (
        {
            "account_id": body.account_id,
            "hour": hour_of(body.at),
            "at": body.at,
            "text": redact_body(body.text),
            "provider_revision": body.provider_revision,
        }
        for body in bodies
        if len(body.text) <= MAX_KEPT_LENGTH
    )
    sql.write(UnreadBody, KEEP, rows)


@transaction.atomic
def replay() -> int:
    """Try kept bodies under their provider's new mapping. Returns how many were tried."""
    waiting = list(
        UnreadBody.objects.exclude(provider_revision=F("account__provider__revision"))
        .exclude(account__provider__mapping__isnull=True)
        .select_related("account__provider", "account__state")
        .defer("account__state__outlook")
        .select_for_update(skip_locked=True, of=["self"])[:REPLAY_BATCH]
    )
    observations, done = [], []
    for body in waiting:
        body.provider_revision = body.account.provider.revision
        if observation := _observe(body):
            observations.append(observation)
            done.append(body.pk)
    rollups.record(observations)
    UnreadBody.objects.filter(pk__in=done).delete()
    sql.update(waiting, ["provider_revision"])
    return len(waiting)


def _observe(body: UnreadBody) -> rollups.Observation | None:
    try:
        stored, expected = mapping_of(body.account.provider), expected_of(body.account.state)
        reading = mapping.read(stored, mapping.parse_body(body.text), expected)
        reading = body.account.complete(reading)
        period = rollover.place(reading, body.at, previous=None)
    except Refusal:
        return None
    if period is None:
        return None
    return rollups.Observation(
        body.account_id, period.clamp(body.at), period, reading.meters, reading.overage.currency
    )
