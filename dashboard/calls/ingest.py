"""Storing reported calls: each once, together with every sum that it is part of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from dashboard.calls import breaches, jobs, keys, sql, sums
from dashboard.calls.events import Event, Report, read_event
from dashboard.calls.models import Call
from dashboard.calls.names import Vocabulary
from dashboard.core.refusal import Refusal

MAX_EVENTS = 5000

_ACCOUNTS = """
    SELECT wanted, account.id FROM json_array_elements_text(%s) AS wanted
    JOIN accounts_account AS account ON lower(account.name) = lower(wanted)
"""
_STORED = """
    SELECT event_id FROM unnest(%s::bigint[]) AS wanted,
        LATERAL (SELECT event_id FROM calls_call WHERE digest = wanted OFFSET 0) AS found
"""
_EXPIRED = """
    SELECT digest FROM json_to_recordset(%s) AS wanted (account_id bigint, hour timestamptz),
        LATERAL (SELECT unnest(digests) AS digest FROM calls_expired
            WHERE account_id = wanted.account_id AND hour = wanted.hour) AS found
    WHERE digest = ANY(%s::bigint[])
"""
_COLUMNS = """digest, event_id, arrived_at, time, account_id, application, key, operation, status,
    code, retry_after, duration_ms, correlation_id, batch, job_id, job_state"""


@dataclass(frozen=True, slots=True)
class Receipt:
    stored: list[Report]
    duplicates: int
    # The cause of each refusal, by the event's index.
    refused: dict[int, str]


def ingest(events: Sequence[object], now: datetime | None = None, *, live: bool = True) -> Receipt:
    """Store up to MAX_EVENTS events, given as parsed JSON. Only `live` ones can raise alerts."""
    now = now or timezone.now()
    reports, refused = _read(events, now)
    with transaction.atomic():
        sql.take_turn()
        fresh = _unseen(reports)
        if fresh:
            _store(fresh, now, live)
    return Receipt(fresh, len(reports) - len(fresh), refused)


def _read(given: Sequence[object], now: datetime) -> tuple[list[Report], dict[int, str]]:
    events: dict[int, Event] = {}
    refused = {}
    for index, each in enumerate(given):
        try:
            events[index] = read_event(each, now)
        except Refusal as refusal:
            refused[index] = str(refusal)
    accounts = dict(sql.run(_ACCOUNTS, sql.as_json({event.account for event in events.values()})))
    disguises = keys.disguises({event.key for event in events.values()})
    reports = []
    for index, event in events.items():
        if event.key in disguises:
            event.key = disguises[event.key]
        if event.account in accounts:
            reports.append(Report(event, accounts[event.account]))
        else:
            refused[index] = "account is not the name of any account."
    return reports, dict(sorted(refused.items()))


def _unseen(reports: list[Report]) -> list[Report]:
    digests = "{" + ",".join(str(report.digest) for report in reports) + "}"
    hours = {(r.account_id, r.time.replace(minute=0, second=0, microsecond=0)) for r in reports}
    wanted = sql.as_json({"account_id": account, "hour": hour} for account, hour in hours)
    expired = {digest for (digest,) in sql.run(_EXPIRED, wanted, digests)}
    seen = {event_id for (event_id,) in sql.run(_STORED, digests)}
    fresh = []
    for report in reports:
        if report.event.id not in seen and report.digest not in expired:
            seen.add(report.event.id)
            fresh.append(report)
    return fresh


def _store(reports: list[Report], now: datetime, live: bool) -> None:
    vocabulary = Vocabulary()
    vocabulary.load((report.account_id, report.time) for report in reports)
    for report in reports:
        _bound_names(report, vocabulary)
    refunds = jobs.follow(reports, now)
    [(last_id,)] = sql.run("SELECT coalesce(max(id), 0) FROM calls_call")
    sql.copy(Call, _COLUMNS, _rows(reports, now))
    entries = [_entry(report, live) for report in reports]
    sums.add([*entries, *refunds, *breaches.mark(last_id)], vocabulary)
    vocabulary.save()


def _bound_names(report: Report, vocabulary: Vocabulary) -> None:
    event, scope = report.event, (report.account_id, report.time)
    report.code = vocabulary.admit(*scope, "code", report.code)
    for kind, name in (("application", event.application), ("key", event.key)):
        if (admitted := vocabulary.admit(*scope, kind, name)) != name:
            setattr(event, kind, admitted)


def _rows(reports: list[Report], now: datetime) -> Iterable[tuple[object, ...]]:
    for report in reports:
        event = report.event
        yield (
            report.digest,
            event.id,
            now,
            report.time,
            report.account_id,
            event.application,
            event.key,
            event.operation,
            report.status,
            report.code,
            event.retry_after,
            event.duration_ms,
            event.correlation_id,
            event.batch,
            event.job_id,
            event.job_state,
        )


def _entry(report: Report, live: bool) -> sums.Entry:
    event = report.event
    return sums.Entry(
        report.account_id,
        report.time,
        event.application,
        event.key,
        event.operation,
        report.code,
        report.status,
        event.batch,
        calls=1,
        units=report.units,
        rate_limit=event.rate_limit,
        live=live,
    )
