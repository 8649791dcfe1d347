"""Adding calls, refunds and breaches to the rollups."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from dashboard.calls import sql
from dashboard.calls.events import METERED, REFUSALS
from dashboard.calls.models import (
    EVERYONE,
    Batch,
    DayTally,
    HourTally,
    Minute,
    MonthTally,
    Tally,
    Total,
)
from dashboard.calls.names import Vocabulary

Row = dict[str, Any]


class Entry(NamedTuple):
    """A change to the sums that one call belongs in."""

    account_id: int
    time: datetime
    application: str
    key: str
    operation: str
    code: str
    status: int
    batch: str = ""
    calls: int = 0
    units: int = 0
    futile: int = 0
    hasty: int = 0
    rate_limit: int | None = None
    live: bool = False


_SPAN = {"first_at": sql.LEAST, "last_at": sql.GREATEST}
_KIND = "application, key, operation, code, status"
_COUNTS = ("calls", "units", "futile", "hasty")
_MINUTE_COUNTS = ("calls", "watched", "errors", "throttled", "units")
_TALLY_MERGES = dict.fromkeys(_COUNTS, sql.ADD) | _SPAN
_ADD_TALLIES = (
    "WITH hours AS (SELECT * FROM json_populate_recordset(NULL::calls_hourtally, %s)), "
    + ", ".join(
        f"""each_{span} AS (
            INSERT INTO {model._meta.db_table} AS kept
                (account_id, start, {_KIND}, calls, units, futile, hasty, first_at, last_at)
            SELECT account_id, date_trunc('{span}', start), {_KIND},
                sum(calls), sum(units), sum(futile), sum(hasty), min(first_at), max(last_at)
            FROM hours GROUP BY 1, 2, {_KIND} {sql.on_conflict(model, **_TALLY_MERGES)})"""
        for span, model in (("hour", HourTally), ("day", DayTally), ("month", MonthTally))
    )
    + f"""
    INSERT INTO calls_total AS kept (account_id, start, calls, errors, breaches)
    SELECT account_id, date_trunc('month', start),
        sum(calls), sum(calls * (code <> '')::int), sum(futile + hasty)
    FROM hours WHERE account_id <> {EVERYONE} GROUP BY 1, 2
    {sql.on_conflict(Total, calls=sql.ADD, errors=sql.ADD, breaches=sql.ADD)}"""
)


def add(entries: list[Entry], vocabulary: Vocabulary) -> None:
    vocabulary.load((entry.account_id, entry.time) for entry in entries)
    hours = _hours(entries)
    sql.run(_ADD_TALLIES, sql.as_json([*hours, *_for_everyone(hours, vocabulary)]))
    counts = dict.fromkeys(_MINUTE_COUNTS, sql.ADD)
    sql.upsert(Minute, _minutes(entries), **counts, rate_limit=sql.GREATEST)
    if batches := _batches(entries):
        counts = dict.fromkeys(("calls", "failures", *METERED), sql.ADD)
        sql.upsert(Batch, batches, **counts, **_SPAN)


def subtract(model: type[Tally], rows: list[Row]) -> None:
    """Take these rows of an account out of the sums for EVERYONE."""
    vocabulary = Vocabulary()
    vocabulary.load((EVERYONE, row["start"]) for row in rows)
    negated = [row | {name: -row[name] for name in _COUNTS} for row in rows]
    sql.upsert(model, _for_everyone(negated, vocabulary), **dict.fromkeys(_COUNTS, sql.ADD))
    emptied = f"DELETE FROM {model._meta.db_table} WHERE account_id = %s AND calls <= 0"
    sql.run(f"{emptied} AND start = ANY(%s)", EVERYONE, list({row["start"] for row in rows}))


def _hours(entries: Iterable[Entry]) -> list[Row]:
    rows: dict[object, Row] = {}
    for entry in entries:
        time = entry.time
        kind = (entry.account_id, time.toordinal(), time.hour, entry[2:7])
        if (row := rows.get(kind)) is None:
            row = rows[kind] = {
                "account_id": entry.account_id,
                "start": time.replace(minute=0, second=0, microsecond=0),
                "application": entry.application,
                "key": entry.key,
                "operation": entry.operation,
                "code": entry.code,
                "status": entry.status,
                "first_at": time,
                "last_at": time,
                **dict.fromkeys(_COUNTS, 0),
            }
        row["calls"] += entry.calls
        row["units"] += entry.units
        row["futile"] += entry.futile
        row["hasty"] += entry.hasty
        _widen(row, time)
    return list(rows.values())


def _for_everyone(hours: list[Row], vocabulary: Vocabulary) -> list[Row]:
    """A key's name means something only within its account, so these have none."""
    rows: dict[object, Row] = {}
    for hour in hours:
        start = hour["start"]
        application = vocabulary.admit(EVERYONE, start, "application", hour["application"])
        code = vocabulary.admit(EVERYONE, start, "code", hour["code"])
        kind = (start, application, hour["operation"], code, hour["status"])
        if row := rows.get(kind):
            for name in _COUNTS:
                row[name] += hour[name]
            _widen(row, hour["first_at"])
            _widen(row, hour["last_at"])
        else:
            shared = {"account_id": EVERYONE, "key": "", "application": application, "code": code}
            rows[kind] = hour | shared
    return list(rows.values())


def _minutes(entries: Iterable[Entry]) -> list[Row]:
    rows: dict[object, Row] = {}
    for entry in entries:
        time = entry.time
        kind = (entry.account_id, time.toordinal(), time.hour, time.minute, entry.operation)
        if (row := rows.get(kind)) is None:
            row = rows[kind] = {
                "account_id": entry.account_id,
                "start": time.replace(second=0, microsecond=0),
                "operation": entry.operation,
                **dict.fromkeys(_MINUTE_COUNTS, 0),
            }
        row["calls"] += entry.calls
        row["units"] += entry.units
        if entry.live and entry.code not in REFUSALS:
            row["watched"] += 1
            row["errors"] += bool(entry.code)
        if entry.code:
            row["throttled"] += entry.calls * (entry.code in ("rate_limit_exceeded", "http_429"))
        if entry.rate_limit:
            row["rate_limit"] = max(entry.rate_limit, row.get("rate_limit", 0))
    return list(rows.values())


def _batches(entries: Iterable[Entry]) -> list[Row]:
    rows: dict[object, Row] = {}
    for entry in entries:
        if not entry.batch:
            continue
        if (row := rows.get((entry.account_id, entry.batch))) is None:
            row = rows[entry.account_id, entry.batch] = {
                "account_id": entry.account_id,
                "label": entry.batch,
                "first_at": entry.time,
                "last_at": entry.time,
                **dict.fromkeys(("calls", "failures", *METERED), 0),
            }
        row["calls"] += entry.calls
        row["failures"] += entry.calls * bool(entry.code)
        if entry.units:
            row[entry.operation] += entry.units
        _widen(row, entry.time)
    return list(rows.values())


def _widen(row: Row, time: datetime) -> None:
    if time > row["last_at"]:
        row["last_at"] = time
    elif time < row["first_at"]:
        row["first_at"] = time
