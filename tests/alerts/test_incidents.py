"""One alert for each incident, and who is owed word of it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.utils import timezone

from dashboard import pipeline
from dashboard.alerts import ledger
from dashboard.alerts.models import Alert, Channel, Delivery, Rule, Silence
from dashboard.core.rules import Firing, Kind
from dashboard.core.states import State
from dashboard.usage import habits
from dashboard.usage.models import Snapshot
from tests.factories import at, make_account, make_channel, poll_all, record, status_of, watch

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def test_a_crossing_is_one_message_that_says_what_matters(vendor, climb, smtp):
    """A1"""
    acme = watch(vendor)
    [subject] = climb(acme, 790, 800, 810, 820)
    assert "Warning: acme · Search: 800 of 1,000 (80%)" in subject
    for fact in ("calls then stop", "Monday 1 February", f"/accounts/{acme.row.pk}/"):
        assert fact in smtp.messages[0].text


def test_a_level_is_met_exactly(vendor, climb):
    """A1"""
    Rule.objects.create(kind=Kind.QUOTA_LEVEL, values=[57])
    acme = watch(vendor, limits={"search": 100})
    assert (len(climb(acme, 56)), len(climb(acme, 57))) == (0, 1)


@pytest.mark.parametrize(
    ("limit", "values"), [(1000, (801, 799, 802)), (10, (8, 7, 8)), (1000, (1000, 999, 1000))]
)
def test_refunds_neither_clear_nor_repeat(vendor, climb, limit, values):
    """A2"""
    assert len(climb(watch(vendor, limits={"search": limit}), *values)) == 1


def test_a_leap_over_two_levels_is_one_message_for_the_higher(vendor, climb):
    """A3"""
    [subject] = climb(watch(vendor), 700, 970)
    assert "Critical" in subject
    assert Alert.objects.get().level == 95


@pytest.mark.django_db(transaction=True)
def test_two_workers_with_the_same_crossing_make_one_alert():
    """A4"""
    account, _ = make_account(), make_channel("email", "ops@example.com")
    together = threading.Barrier(2, timeout=30)

    def work(_):
        for level in (80, 95):
            verdict = Firing(Kind.QUOTA_LEVEL, "search", State.WARNING, "t", "b", Decimal(level))
            together.wait()
            ledger.apply([ledger.Finding(account.pk, verdict)], timezone.now())
        connection.close()

    with ThreadPoolExecutor(2) as workers:
        list(workers.map(work, range(2)))
    assert Alert.objects.count() == 1
    assert [d.notice.event for d in Delivery.objects.order_by("pk")] == ["opened", "worsened"]


@pytest.mark.parametrize(
    "stamps",
    [
        (
            "2027-01-01",
            "2027-01-01T00:00:03Z",
            "2026-12-31T23:59:58+00:00",
            "2027-01-01T02:00+02:00",
        ),
        (
            "2027-01-12T10:00:00Z",
            "2027-01-12T10:00:03Z",
            "2027-01-12 09:59:58",
            "2027-01-12T10:00Z",
        ),
    ],
)
def test_period_stamps_that_wobble_are_one_period(vendor, climb, stamps):
    """A6"""
    acme = watch(vendor)
    for stamp in stamps:
        acme.reply(200, {"period_start": stamp, "search_used": 820, "search_limit": 1000})
    assert len(climb(acme, 0, 0, 0, 0)) == Alert.objects.count() == 1


def test_each_account_quota_and_month_has_its_own_alert(vendor, climb, clock):
    """A7"""
    a, b = watch(vendor, "a"), watch(vendor, "b")
    sent = climb(a, 850) + climb(b, 850) + climb(a, 850, quota="documents")
    clock("2027-02-10")
    sent += climb(a, 850)
    assert len(sent) == Alert.objects.count() == 4
    assert Alert.objects.open().get().opened_at.month == 2


def test_a_raised_limit_clears_and_the_new_one_alerts_afresh(vendor, climb):
    """A8"""
    acme = watch(vendor)
    climb(acme, 900)
    acme.limits["search"] = 10000
    resolved, again = climb(acme, 900, 8000)
    assert "Resolved" in resolved
    assert "8,000 of 10,000" in again
    assert Alert.objects.count() == 2
    history = Snapshot.objects.order_by("at")
    assert [each.meters["search"].limit for each in history] == [1000, 10000, 10000]


@pytest.mark.parametrize(
    ("standing", "used", "state"),
    [
        ({}, 950, State.CRITICAL),
        ({}, 1000, State.BLOCKED),
        ({"overage": True}, 950, State.WARNING),
        ({"overage": True}, 1100, State.WARNING),
        ({"overage": True, "cap": "1"}, 1096, State.CRITICAL),
        ({"overage": True, "cap": "1"}, 1100, State.BLOCKED),
    ],
)
def test_severity_follows_consequence(vendor, climb, standing, used, state):
    acme = watch(vendor, **standing)
    assert len(climb(acme, used)) == 1
    assert status_of(acme.row).state is max(a.state for a in Alert.objects.all()) is state


def test_blocked_is_shown_even_with_the_rule_off(vendor, climb):
    acme = watch(vendor)
    climb(acme, 850)
    Rule.objects.create(kind=Kind.QUOTA_LEVEL, enabled=False)
    assert climb(acme, 1000) == []
    assert status_of(acme.row).state is State.BLOCKED
    assert not Alert.objects.open().exists()


def test_the_nearest_rule_applies(vendor, climb):
    accounts = [watch(vendor, n, team, used={"search": 650}) for n, team in ("ax", "bx", "cy")]
    Rule.objects.create(kind=Kind.QUOTA_LEVEL, enabled=False)
    Rule.objects.create(kind=Kind.QUOTA_LEVEL, values=[50], team="x")
    Rule.objects.create(kind=Kind.QUOTA_LEVEL, values=[60], account=accounts[0].row)
    poll_all()
    assert dict(Alert.objects.values_list("account__name", "level")) == {"a": 60, "b": 50}


def test_a_forecast_warns_first_and_then_rides_in_the_level_alert(vendor, climb, smtp):
    acme = watch(vendor)
    for day in range(1, 18):
        record(acme.row, at("2027-01-01") + timedelta(days=day), search=(44 * day, 1000))
    habits.learn([acme.row.pk], timezone.now())
    forecast, level = climb(acme, 765, 766, 800, 801)
    assert "forecast to run out on Saturday 23 January" in forecast
    assert "(80%)" in level
    assert "January" in smtp.messages[1].text
    assert Alert.objects.open().get().kind == Kind.QUOTA_LEVEL


def test_the_first_minutes_of_a_month_raise_no_forecast_alert(vendor, climb, clock):
    """F1"""
    clock("2027-02-01 00:04")
    assert climb(watch(vendor), 20) == []
    assert not Alert.objects.exists()


def test_a_surge_opens_and_closes(vendor, climb, clock):
    acme = watch(vendor, limits={"search": 10**6})
    for hour in range(1, 17 * 24 + 10):
        record(acme.row, at("2027-01-01") + timedelta(hours=hour), search=(100 * hour, 10**6))
    habits.learn([acme.row.pk], timezone.now())
    [surge] = climb(acme, 41750, 46000, 46100)
    assert "times the usual rate" in surge
    for hour in range(1, 8):
        clock(seconds=3600)
        climb(acme, 46100 + 100 * hour)
        pipeline.learn()
    assert not Alert.objects.open().exists()


def test_a_critical_alert_is_repeated_until_acknowledged(vendor, climb, clock, settings):
    acme = watch(vendor)
    climb(acme, 960)
    clock(seconds=60 * settings.REMIND_MINUTES)
    [reminder] = climb(acme, 970, 971)
    assert "Still critical" in reminder
    assert "970 of 1,000" in reminder
    Alert.objects.update(acknowledged_at=timezone.now())
    clock(seconds=60 * settings.REMIND_MINUTES)
    assert climb(acme, 980) == []
    assert len(climb(acme, 1000)) == 1


def test_a_snooze_ends_with_a_reminder(vendor, climb):
    acme = watch(vendor)
    climb(acme, 850)
    Alert.objects.update(snoozed_until=timezone.now() + timedelta(seconds=150))
    assert (len(climb(acme, 851, 852)), len(climb(acme, 853, 854))) == (0, 1)


def test_a_silence_holds_news_back_until_it_ends(vendor, climb):
    quiet, loud = watch(vendor, "quiet", "x"), watch(vendor, "loud", "y")
    Silence.objects.create(
        team="x", reason="Reindex", ends_at=timezone.now() + timedelta(minutes=3)
    )
    assert (len(climb(quiet, 850)), len(climb(loud, 850)), len(climb(quiet, 860))) == (0, 1, 1)


def test_nobody_hears_resolved_who_never_heard_the_alert(vendor, climb):
    Silence.objects.create(reason="Reindex", ends_at=timezone.now() + timedelta(days=1))
    assert climb(watch(vendor), 850, 100) == []
    assert Alert.objects.get().closed_at


def test_channels_are_routed_by_team_account_and_severity(vendor, smtp):
    a = watch(vendor, "a", "x", used={"search": 850})
    watch(vendor, "b", "y", used={"search": 960})
    make_channel("email", "all@example.com", name="all")
    make_channel("email", "team@example.com", name="team", teams=["y"])
    make_channel("email", "one@example.com", name="one", account_ids=[a.row.pk])
    make_channel("email", "gone@example.com", name="of a deleted account", account_ids=[10**9])
    make_channel("email", "pager@example.com", name="pager", min_severity=State.CRITICAL)
    poll_all()
    assert set(Delivery.objects.values_list("channel__name", "alert__account__name")) == {
        *(("all", "a"), ("all", "b"), ("team", "b"), ("one", "a"), ("pager", "b"))
    }
    assert len(smtp.messages) == 4


def test_a_restart_after_a_long_stop_cries_no_stale(vendor, climb, clock):
    acme = watch(vendor)
    climb(acme, 1)
    clock(seconds=3600)
    pipeline.sweep()
    assert climb(acme, 2, 3, 4) == []


def test_a_broken_channel_is_reported_through_the_others(smtp):
    broken = make_channel("email", "gone@example.com", broken=True, error="550 No such user.")
    make_channel("email", "ops@example.com", teams=["x"])
    poll_all()
    assert [message.recipients for message in smtp.messages] == [["ops@example.com"]]
    assert not broken.deliveries.exists()
    Channel.objects.update(broken=False)
    poll_all()
    assert not Alert.objects.open().exists()
