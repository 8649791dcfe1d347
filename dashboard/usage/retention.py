"""Thinning history as it ages: every reading, then one an hour, then one a day for good."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection

BATCH = 20_000
UNREAD_BODY_DAYS = 62
POLL_ERROR_DAYS = 400

# Account by account, so that the primary key serves and a snapshot needs no second index.
SNAPSHOTS = """
    DELETE FROM usage_snapshot WHERE ctid = ANY(ARRAY(
        SELECT old.ctid FROM accounts_account account, LATERAL (
            SELECT ctid FROM usage_snapshot WHERE account_id = account.id AND at < %(cutoff)s
            ORDER BY at LIMIT %(batch)s) old
        LIMIT %(batch)s))"""
HOURS = """
    UPDATE usage_day SET hours = '{}', thinned = true WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM usage_day WHERE NOT thinned AND day < %(cutoff)s::date LIMIT %(batch)s))"""
BY_HOUR = """
    DELETE FROM {0} WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM {0} WHERE hour < %(cutoff)s LIMIT %(batch)s))"""


def thin(now: datetime) -> int:
    """One bounded batch of each kind of row. Returns how many rows it touched."""
    touched = 0
    for statement, days in (
        (SNAPSHOTS, settings.SNAPSHOT_DAYS),
        (HOURS, settings.HISTORY_DAYS),
        (BY_HOUR.format("usage_unreadbody"), UNREAD_BODY_DAYS),
        (BY_HOUR.format("usage_pollerror"), POLL_ERROR_DAYS),
    ):
        with connection.cursor() as cursor:
            cursor.execute(statement, {"cutoff": now - timedelta(days=days), "batch": BATCH})
            touched += cursor.rowcount
    return touched
