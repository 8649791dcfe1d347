from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.utils import timezone

from accounts.models import Account, ApiKey, Provider
from dashboard import pipeline
from dashboard.alerts import call_rules
from dashboard.alerts.models import Alert
from dashboard.core import forecast
from dashboard.core.readings import Meter, Overage
from dashboard.core.states import State
from dashboard.usage import bodies
from dashboard.usage.models import AccountState, Day, Habit, Month, PollError, Snapshot, UnreadBody
from tests.factories import at, make_account, poll_all, status_of, watch

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def body(used, limit=1000, **more):
    return {"quotas": {"search": {"used": used, "limit": limit}}, **more}


def answer(account, reply):
    account.reply(200, reply)
    poll_all()
    return status_of(account.row)


@pytest.mark.parametrize("layout", ["nested", "parallel", "flat", "list"])
def test_the_first_body_gives_a_mapping_a_snapshot_and_rollups(vendor, layout):
    acme = watch(vendor, used={"search": 1200}, overage=True, cap="50", layout=layout)
    poll_all()
    reading = status_of(acme.row).reading
    assert next(iter(reading.quotas.values())) == Meter(1200, 1000)
    assert (reading.overage.spend, reading.overage.cap) == (2, 50)
    assert Snapshot.objects.get().meters == reading.meters
    for rollup in (Day, Month):
        assert {r.meter: Meter(r.used, r.limit) for r in rollup.objects.all()} == reading.meters


@pytest.mark.parametrize("bad", [{}, body("n/a"), "<html>Welcome</html>"])
def test_an_unreadable_answer_leaves_the_last_reading_and_its_alert(vendor, clock, bad):
    """R1"""
    acme = watch(vendor)
    answer(acme, body(900))
    clock(seconds=60)
    status = answer(acme, bad)
    assert status.reading.quotas["search"].used == 900
    assert status.observed_at == at("2027-01-18 09:30")
    assert (status.error_status, status.error_code) == (200, "unreadable_body")
    assert {alert.kind for alert in Alert.objects.open()} == {"quota_level", "unreadable"}


def test_a_missing_overage_block_is_not_reported_rather_than_zero(vendor):
    """R2"""
    status = answer(watch(vendor), body(5, colour="green"))
    assert status.reading.overage == Overage()
    assert set(status.document()["overage"].values()) == {None}


@pytest.mark.parametrize(("used", "limit"), [(5000, None), (0, 0), (3, 0)])
def test_a_quota_with_nothing_to_measure_against_raises_no_alert(vendor, used, limit):
    """R3"""
    status = answer(watch(vendor), body(used, limit))
    assert status.document()["quotas"]["search"].items() >= {"used": used, "limit": limit}.items()
    assert status.state is State.OK
    assert not Alert.objects.exists()


@pytest.mark.parametrize("cap", ["999.99", "1000.00", "25000.00"])
def test_money_comes_back_as_it_was_given(vendor, cap):
    """R4"""
    overage = {"enabled": True, "accrued_cents": 763, "cap": cap, "currency": "eur"}
    stored = answer(watch(vendor), body(5, overage=overage)).document()["overage"]
    assert (stored["spend"], stored["cap"], stored["currency"]) == ("7.63", cap, "EUR")


def test_a_refund_is_neither_a_reset_nor_a_spike(vendor, clock):
    """R6"""
    acme = watch(vendor)
    for used in (500, 498, 505, 504):
        answer(acme, body(used))
        clock(seconds=60)
    day = Day.objects.get()
    assert (day.first_used, day.used, Month.objects.get().used) == (500, 504, 504)


def test_what_was_entered_by_hand_fills_only_what_the_body_lacks(vendor):
    acme = watch(vendor)
    Account.objects.update(cap=Decimal(20), currency="USD")
    status = answer(acme, body(5, overage={"amount": "17.00", "currency": "EUR"}))
    assert status.reading.overage == Overage(None, Decimal(17), Decimal(20), "EUR")
    assert Alert.objects.get(kind="cap_level").level == 80


def test_spend_that_vanishes_is_an_error_and_not_a_month_without_overage(vendor):
    acme = watch(vendor)
    answer(acme, body(5, overage={"amount": "17.00"}))
    status = answer(acme, body(6, billing={"amount": "18.00"}))
    assert (status.error_code, status.reading.overage.spend) == ("unreadable_body", 17)


def test_a_new_quota_is_pointed_out_and_not_read(vendor):
    acme = watch(vendor)
    answer(acme, body(5))
    grown = body(6)
    grown["quotas"]["exports"] = {"used": 1, "limit": 10}
    status = answer(acme, grown)
    assert (list(status.reading.quotas), status.unmapped) == (["search"], ["exports"])


def test_overage_is_mapped_from_the_first_account_that_has_it(vendor):
    free, paid = watch(vendor, "free"), watch(vendor, "paid")
    for overage in ({}, {"overage": {"enabled": True, "amount": "1.50", "cap": "9.00"}}):
        free.reply(200, body(1))
        paid.reply(200, body(1, **overage))
        poll_all()
    assert status_of(paid.row).reading.overage.spend == Decimal("1.50")
    assert status_of(free.row).error_code is None


def test_unchanged_is_told_from_not_polled(vendor, clock):
    acme = watch(vendor)
    for wait in (60, 60, 7200, 0):
        answer(acme, body(5))
        clock(seconds=wait)
    first, after_gap = Snapshot.objects.order_by("at")
    assert (first.unpolled_since, after_gap.unpolled_since) == (None, at("2027-01-18 09:32"))
    assert Day.objects.get().hours[9:] == [5, None, 5]


def test_unread_bodies_become_history_once_the_mapping_is_fixed(vendor, clock):
    acme = watch(vendor)
    for used in (10, 25):
        answer(acme, {"a": used, "b": 100})
        clock(seconds=86400)
    assert not Day.objects.exists()
    provider = Provider.objects.get()
    provider.mapping = {"quotas": [{"name": "search", "used": "a", "limit": "b"}]}
    provider.save()
    pipeline.tidy()
    assert [day.used for day in Day.objects.order_by("day")] == [10, 25]
    assert not UnreadBody.objects.exists()


def test_unread_bodies_are_bounded(vendor, clock):
    acme = watch(vendor)
    for reply in ({"a": 1}, {"a": 2}, {"a": "x" * bodies.MAX_KEPT_LENGTH}):
        answer(acme, reply)
        clock(seconds=60)
    assert "2" in UnreadBody.objects.get().text


@pytest.mark.parametrize("status", [200, 401, 429])
def test_an_echoed_key_is_stored_nowhere(vendor, caplog, status):
    """S2"""
    acme = watch(vendor)
    acme.reply(status, {"detail": {"code": "invalid_api_key", "message": f"Bad key {acme.key}"}})
    poll_all()
    stored = [
        list(m.objects.values()) for m in (AccountState, PollError, UnreadBody, Alert, ApiKey)
    ]
    assert PollError.objects.get().status == status
    assert acme.key not in f"{stored} {caplog.text}"


def test_a_fault_in_one_account_costs_the_others_nothing(vendor, monkeypatch):
    good, bad = watch(vendor, "good"), watch(vendor, "bad")
    complete = Account.complete
    monkeypatch.setattr(
        Account, "complete", lambda a, r: 1 / 0 if a.name == "bad" else complete(a, r)
    )
    poll_all()
    assert status_of(good.row).state is State.OK
    assert status_of(bad.row).error_code == "internal_error"


def test_a_reading_that_cannot_be_stored_costs_the_others_nothing(vendor):
    good, bad = watch(vendor, "good", used={"search": 900}), watch(vendor, "bad")
    throttled = watch(vendor, "throttled")
    throttled.fail("rate_limit_exceeded", retry_after=3600)
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE usage_month ADD CHECK (account_id <> {bad.row.pk})")
    poll_all()
    assert Alert.objects.get().account == good.row
    assert (status_of(bad.row).error_code, status_of(bad.row).reading) == ("internal_error", None)
    assert AccountState.objects.get(pk=throttled.row.pk).not_before == at("2027-01-18 10:30")


def test_a_history_that_cannot_be_learned_from_costs_the_others_nothing(vendor, monkeypatch):
    watch(vendor, "bad", used={"search": 13})
    good = watch(vendor, "good")
    poll_all()
    monkeypatch.setattr(forecast, "learn", lambda points, now: 0 / (points[-1].used - 13))
    pipeline.learn()
    assert [habit.pk for habit in Habit.objects.all() if habit.trends] == [good.row.pk]
    assert Habit.objects.count() == 2  # or it would be first in line for ever


def test_one_timed_rules_fault_does_not_stop_the_others(vendor, clock, monkeypatch):
    watch(vendor, used={"search": 900})
    poll_all()
    monkeypatch.setattr(call_rules, "check", lambda rulebook, now: 1 / 0)
    clock("2027-02-01 00:10")
    pipeline.sweep()
    assert [alert.kind for alert in Alert.objects.open()] == ["stale"]


def test_an_account_with_no_key_says_so():
    account = make_account()
    poll_all()
    assert (status_of(account).state, status_of(account).error_code) == (State.UNKNOWN, "no_key")


def test_old_data_is_stale_with_no_help_from_a_worker(vendor, clock):
    """P6, P7"""
    acme = watch(vendor)
    poll_all()
    clock(seconds=300)
    assert status_of(acme.row).state is State.OK
    clock(seconds=1)
    status = status_of(acme.row)
    assert status.state is State.STALE
    assert timezone.now() - status.observed_at == timedelta(seconds=301)
