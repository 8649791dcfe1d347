"""Expiring detail. Daily and monthly sums, and the digests of ids, are kept for good."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction

from dashboard.calls import sql, sums
from dashboard.calls.models import EVERYONE, DayTally, HourTally, MonthTally

BATCH = 20_000

# Ids follow the order of arrival, so the oldest calls need no index of their own.
_CALLS = """
    WITH gone AS (
        DELETE FROM calls_call WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM (SELECT ctid, arrived_at FROM calls_call ORDER BY id LIMIT %s) oldest
            WHERE arrived_at < %s))
        RETURNING account_id, time, digest
    ), kept AS (
        INSERT INTO calls_expired (account_id, hour, digests)
        SELECT account_id, date_trunc('hour', time), array_agg(digest) FROM gone GROUP BY 1, 2
    ) SELECT count(*) FROM gone"""
_OLDER = """
    WITH gone AS (
        DELETE FROM {0} WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM {0} WHERE {1} < %s ORDER BY {1} LIMIT %s)) RETURNING 1
    ) SELECT count(*) FROM gone"""
_DELETED_ACCOUNTS = """
    SELECT DISTINCT account_id FROM calls_names
    WHERE account_id <> %s AND NOT EXISTS (SELECT FROM accounts_account WHERE id = account_id)"""
_OF_ACCOUNTS = """
    DELETE FROM {0} WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM {0} WHERE account_id = ANY(%s) LIMIT %s)) RETURNING {1}"""
_DETAIL = {
    "calls_minute": "start",
    "calls_hourtally": "start",
    "calls_job": "arrived_at",
    "calls_batch": "last_at",
}


def detail_since(now: datetime) -> datetime:
    """Hours, minutes, jobs and batches before this are gone."""
    return now - timedelta(days=max(settings.HISTORY_DAYS, settings.EVENT_DAYS))


@transaction.atomic
def expire(now: datetime) -> int:
    """One bounded batch of each kind of row. Returns how many it removed."""
    sql.take_turn()
    removed = sql.run(_CALLS, BATCH, now - timedelta(days=settings.EVENT_DAYS))
    for table, column in _DETAIL.items():
        removed += sql.run(_OLDER.format(table, column), detail_since(now), BATCH)
    return sum(count for (count,) in removed) + _forget_deleted_accounts()


def _forget_deleted_accounts() -> int:
    """Their names go last, since those are how the rest is found."""
    if not (ids := [pk for (pk,) in sql.run(_DELETED_ACCOUNTS, EVERYONE)]):
        return 0
    removed = 0
    for model in (MonthTally, DayTally, HourTally):
        columns = [field.attname for field in model._meta.concrete_fields]
        rows = sql.run(_OF_ACCOUNTS.format(model._meta.db_table, ", ".join(columns)), ids, BATCH)
        sums.subtract(model, [dict(zip(columns, row, strict=True)) for row in rows])
        removed += len(rows)
    for table in ("total", "call", "expired", "minute", "job", "batch"):
        removed += len(sql.run(_OF_ACCOUNTS.format(f"calls_{table}", 1), ids, BATCH))
    return removed or len(sql.run(_OF_ACCOUNTS.format("calls_names", 1), ids, BATCH))
