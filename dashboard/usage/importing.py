"""Bringing in readings that a team already has. They are history only, and raise no alerts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import groupby, islice

from django.conf import settings
from django.db import connection

from accounts.models import Account, Provider
from dashboard.core.failures import one_line
from dashboard.core.mapping.schema import MAX_QUOTAS, name_fault
from dashboard.core.readings import OVERAGE, Meter
from dashboard.core.refusal import Refusal
from dashboard.core.rollover import CLOCK_SKEW
from dashboard.core.schedule import stale_after
from dashboard.core.tables import Progress, refusal
from dashboard.core.tables.cells import name_identity
from dashboard.core.tables.history import HistoryRow, disagreement, quota_identity
from dashboard.core.timeline import Timeline
from dashboard.usage import rollups
from dashboard.usage.models import AccountState, Month

BATCH = 5000
# No period that a poll still writes to began before this.
RECENT = timedelta(days=32)

# Postgres sorts the rows, so that memory does not grow with the file.
STAGE = """
    CREATE TEMPORARY TABLE imported (line bigint, account_id bigint, at timestamptz,
        quota text COLLATE "C", used numeric, "limit" numeric)"""
IN_ORDER = """
    SELECT account_id, at, quota, line, used, "limit" FROM imported
    WHERE (at >= %s) = %s ORDER BY account_id, at, quota, line"""

Row = tuple[int, datetime, str, int, Decimal, Decimal | None]


@dataclass(slots=True)
class Staged:
    """A file's rows, checked and waiting in a temporary table."""

    rows: int = 0
    # For each account, the name to store for each of the file's spellings.
    quotas: dict[int, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    # Names that an account with other quotas did not have: perhaps misspelled.
    unfamiliar: set[str] = field(default_factory=set)


def stage(rows: Iterable[HistoryRow], now: datetime) -> Staged:
    """Call this and then `store` inside one transaction."""
    accounts = {name_identity(name): pk for pk, name in Account.objects.values_list("pk", "name")}
    known, staged, latest = _known_quotas(), Staged(), now + CLOCK_SKEW
    with connection.cursor() as cursor:
        cursor.execute(STAGE)
        with cursor.copy("COPY imported FROM STDIN") as copy:
            for row in rows:
                if (pk := accounts.get(name_identity(row.account))) is None:
                    cause = f'there is no account "{one_line(row.account, 60)}". Add it first'
                    raise refusal(row.line, "account", cause)
                if row.at > latest:
                    cause = f"{row.at:%Y-%m-%d %H:%M} UTC is in the future. Is a zone missing?"
                    raise Refusal(f"Line {row.line}, column time: {cause}")
                names = staged.quotas[pk]
                if row.quota not in names:
                    names[row.quota] = _stored_name(row, known[pk], len(names))
                    if known[pk] and names[row.quota] not in (OVERAGE, *known[pk].values()):
                        staged.unfamiliar.add(names[row.quota])
                copy.write_row((row.line, pk, row.at, names[row.quota], row.used, row.limit))
                staged.rows += 1
    return staged


def _known_quotas() -> dict[int, dict[str, str]]:
    """How each account's history and mapping spell its quotas. The mapping has the last word."""
    known: dict[int, dict[str, str]] = defaultdict(dict)
    for pk, meter in Month.objects.values_list("account_id", "meter").distinct():
        known[pk][quota_identity(meter)] = meter
    mappings = dict(Provider.objects.values_list("pk", "mapping"))
    for pk, provider_id in Account.objects.values_list("pk", "provider_id"):
        for quota in (mappings.get(provider_id) or {}).get("quotas", ()):
            known[pk][quota_identity(quota["name"])] = quota["name"]
    return known


def _stored_name(row: HistoryRow, known: dict[str, str], so_far: int) -> str:
    if so_far > MAX_QUOTAS:
        raise refusal(row.line, "quota", f"an account has at most {MAX_QUOTAS} quotas")
    if (identity := quota_identity(row.quota)) == OVERAGE:
        return OVERAGE
    if fault := name_fault(row.quota):
        raise refusal(row.line, "quota", f"a quota {fault}")
    # A proposed mapping names its quotas in lower case.
    return known.get(identity, row.quota.lower())


def store(staged: Staged, now: datetime, progress: Progress) -> None:
    timelines, currencies = _accounts(staged)
    for recent in (False, True):
        if recent:
            # Polls skip a locked account, where they would wait, or deadlock, on its rollups.
            states = AccountState.objects.filter(pk__in=staged.quotas).order_by("pk")
            list(states.select_for_update(no_key=True).values_list("pk"))
        with _in_order(now - RECENT, recent, progress) as rows:
            observations = _observations(rows, timelines, currencies, now)
            while batch := list(islice(observations, BATCH)):
                rollups.record(batch)
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE imported")


def _accounts(staged: Staged) -> tuple[dict[int, Timeline], dict[int, str | None]]:
    timelines, currencies = {}, {}
    for pk, entered, reading, period_start in Account.objects.filter(
        pk__in=staged.quotas
    ).values_list("pk", "currency", "state__reading", "state__period_start"):
        timelines[pk] = Timeline(period_start)
        currencies[pk] = (reading and reading.overage.currency) or entered or None
    return timelines, currencies


@contextmanager
def _in_order(since: datetime, recent: bool, progress: Progress) -> Iterator[Iterator[Row]]:
    def fetched() -> Iterator[Row]:
        while rows := cursor.fetchmany(BATCH):
            yield from rows
            progress(len(rows))

    with connection.chunked_cursor() as cursor:
        cursor.execute(IN_ORDER, [since, recent])
        yield fetched()


def _observations(
    rows: Iterable[Row],
    timelines: dict[int, Timeline],
    currencies: dict[int, str | None],
    now: datetime,
) -> Iterator[rollups.Observation]:
    snapshots_since = now - timedelta(days=settings.SNAPSHOT_DAYS)
    longest_unnoticed = stale_after(settings.POLL_SECONDS)
    for (pk, at), same_moment in groupby(rows, key=lambda row: row[:2]):
        before = timelines[pk].last_at
        gap_since = before if before and at - before > longest_unnoticed else None
        for period, meters in timelines[pk].place(at, _meters(same_moment)).items():
            yield rollups.Observation(
                pk,
                period.clamp(at),
                period,
                meters,
                currencies[pk],
                at >= snapshots_since,
                gap_since,
            )


def _meters(same_moment: Iterable[Row]) -> dict[str, Meter]:
    meters: dict[str, Meter] = {}
    line_before = 0
    for _, _, quota, line, used, limit in same_moment:
        meter = Meter(used, limit)
        if meters.setdefault(quota, meter) != meter:
            raise disagreement(line_before, line)
        line_before = line
    return meters
