"""Expiring detail. Daily and monthly sums, and the digests of ids, are kept for good."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction

from dashboard.calls import sql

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
    return sum(count for (count,) in removed)
