"""The vendor's counters just before and just after a moment, where a reading is near enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from django.conf import settings

from dashboard.calls import sql
from dashboard.core.schedule import stale_after
from dashboard.usage.models import Day, Snapshot

Moment = tuple[int, datetime]
HOUR = timedelta(hours=1)

_NEIGHBOURS = """
    SELECT state.observed_at, prior.at, prior.period_start, prior.counters,
        next.period_start, next.counters, next.at, next.unpolled_since
    FROM unnest(%s::bigint[], %s::timestamptz[]) WITH ORDINALITY AS wanted (id, at, place)
    LEFT JOIN usage_accountstate AS state ON state.account_id = wanted.id
    LEFT JOIN LATERAL (SELECT * FROM usage_snapshot WHERE account_id = wanted.id
        AND at <= wanted.at ORDER BY at DESC LIMIT 1) AS prior ON true
    LEFT JOIN LATERAL (SELECT * FROM usage_snapshot WHERE account_id = wanted.id
        AND at > wanted.at ORDER BY at LIMIT 1) AS next ON true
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
    if not moments:
        return []
    rows = sql.run(_NEIGHBOURS, [pk for pk, _ in moments], [at for _, at in moments])
    thinned = [moment for moment, row in zip(moments, rows, strict=True) if not row[1]]
    days = Day.objects.filter(
        account__in={pk for pk, _ in thinned},
        day__in={(at - back).date() for _, at in thinned for back in (timedelta(), HOUR)},
    )
    by_day: dict[object, list[Day]] = {}
    for day in days:
        by_day.setdefault((day.account_id, day.day), []).append(day)
    return [
        _from_snapshots(at, *row)
        if row[1]
        else Around(
            _from_hours(by_day.get((pk, (at - HOUR).date()), []), (at - HOUR).hour),
            _from_hours(by_day.get((pk, at.date()), []), at.hour),
        )
        for (pk, at), row in zip(moments, rows, strict=True)
    ]


def _from_snapshots(
    at: datetime,
    observed_at: datetime | None,
    prior_at: datetime,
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


def _from_hours(days: list[Day], hour: int) -> Counters | None:
    used = {
        day.meter: value
        for day in days
        if hour < len(day.hours) and (value := day.hours[hour]) is not None
    }
    return Counters(days[0].period_start, used, hourly=True) if used else None
