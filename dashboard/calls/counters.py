"""The vendor's counters just before and just after a moment, where a reading is near enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings

from dashboard.calls import sql
from dashboard.core.schedule import stale_after
from dashboard.usage.models import Snapshot

Moment = tuple[int, datetime]
HOUR = timedelta(hours=1)

_NEIGHBOURS = """
    SELECT prior.at, state.observed_at, prior.period_start, prior.counters,
        next.period_start, next.counters, next.at, next.unpolled_since
    FROM unnest(%s::bigint[], %s::timestamptz[]) WITH ORDINALITY AS wanted (id, at, place)
    LEFT JOIN usage_accountstate AS state ON state.account_id = wanted.id
    LEFT JOIN LATERAL (SELECT * FROM usage_snapshot WHERE account_id = wanted.id
        AND at <= wanted.at ORDER BY at DESC LIMIT 1) AS prior ON true
    LEFT JOIN LATERAL (SELECT * FROM usage_snapshot WHERE account_id = wanted.id
        AND at > wanted.at ORDER BY at LIMIT 1) AS next ON true
    ORDER BY place"""
_HOURS = """
    SELECT period_start, meters, amounts
    FROM unnest(%s::bigint[], %s::timestamptz[]) WITH ORDINALITY AS wanted (id, at, place)
    LEFT JOIN LATERAL (
        SELECT period_start, array_agg(meter) AS meters, array_agg(amount) AS amounts
        FROM usage_day, LATERAL (SELECT hours[extract(hour FROM wanted.at)::int + 1] AS amount) one
        WHERE account_id = wanted.id AND day = wanted.at::date AND amount IS NOT NULL
        GROUP BY 1 ORDER BY 1 DESC LIMIT 1) AS hour ON true
    ORDER BY place"""


@dataclass(frozen=True, slots=True)
class Counters:
    period_start: datetime
    used: dict[str, Decimal]
    # As the hour before ended, or the moment's own: all that is kept of older readings.
    hourly: bool = False


@dataclass(frozen=True, slots=True)
class Around:
    before: Counters | None
    after: Counters | None


def around(moments: Sequence[Moment]) -> list[Around]:
    found: dict[Moment, Around] = {}
    for moment, (prior_at, *rest) in zip(moments, _ask(_NEIGHBOURS, moments), strict=True):
        if prior_at:
            found[moment] = _from_snapshots(moment[1], prior_at, *rest)
    thinned = [moment for moment in moments if moment not in found]
    befores = _at_end_of_hour([(pk, at - HOUR) for pk, at in thinned])
    found |= zip(thinned, map(Around, befores, _at_end_of_hour(thinned)), strict=True)
    return [found[moment] for moment in moments]


def _ask(statement: str, moments: Sequence[Moment]) -> list[tuple[Any, ...]]:
    ids, times = [pk for pk, _ in moments], [at for _, at in moments]
    return sql.run(statement, ids, times) if moments else []


def _at_end_of_hour(moments: Sequence[Moment]) -> list[Counters | None]:
    return [
        Counters(start, dict(zip(meters, used, strict=True)), hourly=True) if start else None
        for start, meters, used in _ask(_HOURS, moments)
    ]


def _from_snapshots(
    at: datetime,
    prior_at: datetime,
    observed_at: datetime | None,
    prior_period: datetime,
    prior: str,
    next_period: datetime,
    following: str | None,
    next_at: datetime | None,
    unpolled_since: datetime | None,
) -> Around:
    """A snapshot's values held until the next one, for as long as polling went on."""
    near = stale_after(settings.POLL_SECONDS, 5)
    held_until = (unpolled_since or next_at) if following else observed_at
    held = _counters(prior_period, prior)
    before = held if held_until and held_until >= at - near else None
    if following and next_at and next_at <= at + near:
        return Around(before, _counters(next_period, following))
    # Imported history is not marked as unpolled, so a long wait for a change proves nothing.
    proven = held_until and held_until > at and (not following or prior_at >= at - near)
    return Around(before, held if proven else None)


def _counters(period_start: datetime, text: str) -> Counters:
    pairs = Snapshot._meta.get_field("counters").from_db_value(text) or {}
    return Counters(period_start, {name: used for name, (used, _) in pairs.items()})
