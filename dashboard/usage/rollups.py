"""Writing history: snapshots, and the days and months that pages read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from dashboard.core.periods import INSTANT, Period
from dashboard.core.readings import OVERAGE, Meter
from dashboard.usage import sql
from dashboard.usage.models import Day, Month, Snapshot


@dataclass(frozen=True, slots=True)
class Observation:
    """`at` lies inside `period`."""

    account_id: int
    at: datetime
    period: Period
    meters: dict[str, Meter]
    currency: str | None = None
    # False when the account's last snapshot already says the same.
    snapshot: bool = True
    unpolled_since: datetime | None = None


def _newer(column: str) -> str:
    choice = f'CASE WHEN excluded.last_at >= old.last_at THEN excluded."{column}"'
    return f'"{column}" = {choice} ELSE old."{column}" END'


LATEST_WINS = f"""{_newer("used")}, {_newer("limit")},
    first_at = least(old.first_at, excluded.first_at),
    last_at = greatest(old.last_at, excluded.last_at)"""

DAYS = f"""
    INSERT INTO {{table}} AS old SELECT * FROM {{rows}}
    ON CONFLICT (account_id, day, meter, period_start) DO UPDATE SET {LATEST_WINS},
    first_used = CASE WHEN excluded.first_at <= old.first_at
        THEN excluded.first_used ELSE old.first_used END,
    hours = ARRAY(
        SELECT CASE WHEN excluded.last_at >= old.last_at
            THEN coalesce(given, kept) ELSE coalesce(kept, given) END
        FROM unnest(old.hours, excluded.hours) AS hour(kept, given) WHERE NOT old.thinned)"""

MONTHS = f"""
    INSERT INTO {{table}} AS old SELECT * FROM {{rows}}
    ON CONFLICT (account_id, period_start, meter) DO UPDATE SET {LATEST_WINS},
    currency = coalesce(nullif(excluded.currency, ''), old.currency)"""

SNAPSHOTS = """
    INSERT INTO {table} AS old SELECT * FROM {rows} ON CONFLICT (account_id, at)
    DO UPDATE SET counters = (old.counters::jsonb || excluded.counters::jsonb)::text
    WHERE NOT old.counters::jsonb @> excluded.counters::jsonb"""


def record(observations: Iterable[Observation]) -> None:
    """Add readings to history, in any order and however often. Call it inside a transaction."""
    # One order for everyone, so that two writers cannot deadlock.
    ordered = sorted(observations, key=lambda each: (each.account_id, each.at))
    sql.write(Snapshot, SNAPSHOTS, _snapshots(ordered))
    sql.write(Day, DAYS, _days(ordered))
    sql.write(Month, MONTHS, _months(ordered))


def _snapshots(observations: Sequence[Observation]) -> Iterator[sql.Row]:
    counters: dict[tuple[int, datetime], tuple[Observation, dict[str, Any]]] = {}
    for each in observations:
        if each.snapshot:
            _, pairs = counters.setdefault((each.account_id, each.at), (each, {}))
            pairs.update((name, (m.used, m.limit)) for name, m in each.meters.items())
    field = Snapshot._meta.get_field("counters")
    for each, pairs in counters.values():
        yield {
            "account_id": each.account_id,
            "at": each.at,
            "period_start": each.period.start,
            "unpolled_since": each.unpolled_since,
            "counters": field.get_prep_value(pairs),
        }


def _days(observations: Sequence[Observation]) -> Iterable[sql.Row]:
    rows: dict[object, dict[str, Any]] = {}
    for each in observations:
        # A reading on the stroke of an hour tells how the hour before it ended.
        closing = each.period.clamp(each.at - INSTANT).astimezone(UTC)
        day, hour = closing.date(), closing.hour
        for name, meter in each.meters.items():
            key = (each.account_id, day, name, each.period.start)
            if (row := rows.get(key)) is None:
                row = rows[key] = _start(each, name)
                row.update(day=day, first_used=meter.used, hours=[], thinned=False)
            row.update(used=meter.used, limit=meter.limit, last_at=each.at)
            row["hours"][hour:] = [*[None] * (hour - len(row["hours"])), meter.used]
    return rows.values()


def _months(observations: Sequence[Observation]) -> Iterable[sql.Row]:
    rows: dict[object, dict[str, Any]] = {}
    for each in observations:
        for name, meter in each.meters.items():
            key = (each.account_id, each.period.start, name)
            if (row := rows.get(key)) is None:
                row = rows[key] = _start(each, name) | {"period_end": each.period.end}
            currency = each.currency if name == OVERAGE else None
            row.update(used=meter.used, limit=meter.limit, last_at=each.at, currency=currency or "")
    return rows.values()


def _start(first: Observation, meter: str) -> dict[str, Any]:
    return {
        "account_id": first.account_id,
        "meter": meter,
        "period_start": first.period.start,
        "first_at": first.at,
    }
