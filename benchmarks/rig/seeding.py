"""Filling an empty home so that no page is empty. It runs inside the install's own `shell`."""

import io
import math
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from unittest import mock

from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from accounts.models import Account
from benchmarks.rig.calls import made_up_calls
from benchmarks.rig.vendor import Vendor
from dashboard.alerts import destinations, routing
from dashboard.alerts.models import Channel, Delivery, Silence
from dashboard.calls.ingest import MAX_EVENTS, ingest
from dashboard.demo import fleet

# At this limit, a unit a minute is well within an account's habit and raises no alert.
SEARCH_LIMIT = 1_000_000
CALLS_AN_ACCOUNT = 10

PAST_ALERTS = """
    INSERT INTO alerts_alert (account_id, kind, subject, severity, level, title, body, opened_at,
        updated_at, revised_at, closed_at, close_reason, revision, event, escalation,
        acknowledged_by)
    SELECT account.id, kind, subject, severity, level, title, body, at, at, at, at + '2 days',
        'The month ended.', 0, event, 0, ''
    FROM (SELECT * FROM alerts_alert ORDER BY id LIMIT 1) model, accounts_account account,
        generate_series(now() - interval '1 year', now() - interval '1 month', '1 month') at"""
PAST_DELIVERIES = """
    INSERT INTO alerts_delivery (channel_id, alert_id, revision, notice, status, queued_at, due_at,
        sent_at, attempts, error)
    SELECT channel_id, alert.id, 0, notice, 'sent', opened_at, opened_at, opened_at, 1, ''
    FROM (SELECT * FROM alerts_delivery ORDER BY id LIMIT 1) model, alerts_alert alert
    WHERE closed_at IS NOT NULL"""
POLL_ERRORS = """
    INSERT INTO usage_pollerror (account_id, hour, code, status, count, last_at, message)
    SELECT id, date_trunc('hour', at), 'http_502', 502, 1, at, 'Bad Gateway'
    FROM accounts_account, generate_series(now(), now() - interval '1 year', '-1 week') at
    ON CONFLICT DO NOTHING"""
# For every account, these would be ten million rows for each thousand.
A_WEEK_OF_SNAPSHOTS = """
    INSERT INTO usage_snapshot (account_id, at, period_start, counters)
    SELECT account_id, moment, date_trunc('month', moment, 'UTC'), counters
    FROM (SELECT * FROM usage_snapshot ORDER BY account_id, at LIMIT 1) model,
        generate_series(at - interval '7 days', at - interval '1 minute', '1 minute') moment"""


def seed(vendor_url, slack_url, count, days):
    """Returns the accounts as the stand-in opens them."""
    with mock.patch.object(fleet, "PARTS", [_enlarged(part) for part in fleet.PARTS]):
        accounts = fleet.seed_fleet(f"{vendor_url}/v1/usage", count, timezone.now(), days)
    Vendor(vendor_url).open(accounts)
    call_command("poll", stdout=io.StringIO())
    _announce_open_alerts(slack_url)
    _add_silence()
    _report_calls([each["name"] for each in accounts])
    with connection.cursor() as cursor:
        for statement in (PAST_ALERTS, PAST_DELIVERIES, POLL_ERRORS, A_WEEK_OF_SNAPSHOTS):
            cursor.execute(statement)
        cursor.execute("VACUUM ANALYZE")
    return accounts


def _enlarged(part):
    factor = math.ceil(SEARCH_LIMIT / part.limits[0])
    limits = tuple(limit and limit * factor for limit in part.limits)
    return replace(part, limits=limits, cap=part.cap and str(int(part.cap) * factor))


def _announce_open_alerts(slack_url):
    channel = Channel(kind="slack", name="Stand-in Slack")
    destinations.aim(channel, slack_url)
    channel.save()
    routing.announce(timezone.now())
    Delivery.objects.update(status=Delivery.Status.SENT, attempts=1, sent_at=timezone.now())


def _add_silence():
    ends_at = timezone.now() + timedelta(days=30)
    account = Account.objects.latest("pk")
    Silence.objects.create(kind="surge", account=account, reason="A load test", ends_at=ends_at)


def _report_calls(names):
    calls = made_up_calls(names, max(len(names) * CALLS_AN_ACCOUNT, MAX_EVENTS), timezone.now())
    while batch := list(islice(calls, MAX_EVENTS)):
        assert not ingest(batch, live=False).refused
