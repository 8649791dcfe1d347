import random
from datetime import date, timedelta

import pytest
from django.db import connection
from django.utils import timezone

from dashboard import pipeline
from dashboard.alerts.models import Alert
from dashboard.core.periods import month_of
from dashboard.core.states import State
from dashboard.usage import habits, retention, series
from dashboard.usage.models import Day, Habit, Month, Snapshot
from tests.factories import at, make_account, poll_all, record, status_of, watch

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
JANUARY = month_of(at("2027-01-01"))


def totals():
    rows = Month.objects.filter(meter="search")
    return {f"{row.period_start:%Y-%m}": row.used for row in rows}


def use_by_day(account, month=JANUARY):
    return {each.day.day: each.used for each in series.daily_use(days(account, month))}


def days(account, month=JANUARY):
    return series.days(account.pk, month)["search"]


def answers(vendor, clock, script, **more):
    acme = watch(vendor)
    for moment, used in script:
        clock(moment)
        acme.reply(200, {"search_used": used, "search_limit": 1000, **more})
        poll_all()
    return acme


def test_months_are_utc_wherever_the_server_is(vendor, clock, settings):
    """M1"""
    settings.TIME_ZONE = "Europe/Sofia"
    answers(vendor, clock, [("2027-01-31 22:30", 5)])
    assert totals() == {"2027-01": 5}
    assert Day.objects.get().day == date(2027, 1, 31)


@pytest.mark.parametrize("times", [("23:59", "23:59", "23:59"), ("00:30", "12:00", "09:00")])
def test_a_days_use_is_the_change_since_the_day_before(times):
    """M2"""
    account = make_account()
    for day, time, used in zip((1, 2, 3), times, (10, 30, 60), strict=True):
        record(account, at(f"2027-01-0{day} {time}"), search=(used, 1000))
    assert use_by_day(account) == {1: 10, 2: 20, 3: 30}


def test_a_reading_at_midnight_closes_the_day_before():
    account = make_account()
    for day, used in ((1, 0), (2, 10), (3, 30)):
        record(account, at(f"2027-01-0{day}"), search=(used, 1000))
    assert use_by_day(account) == {1: 10, 2: 20}


def test_last_months_reading_is_not_this_months(vendor, clock):
    """M3"""
    acme = answers(vendor, clock, [("2027-01-31 23:50", 1000)])
    acme.reply(503, "Down", times=None)
    clock("2027-02-01 00:10")
    poll_all()
    status = status_of(acme.row)
    assert (status.state, status.document()["quotas"]) == (State.STALE, {})
    assert status.period.start == at("2027-02-01")
    assert [alert.kind for alert in Alert.objects.open()] == ["stale"]


@pytest.mark.parametrize(
    "script",
    [
        [("2027-01-31 23:59:30", 900), ("2027-02-01 00:00:00.2", 901), ("2027-02-01 00:01", 2)],
        [("2027-01-31 23:59:30", 901), ("2027-02-01 00:00:00.2", 0), ("2027-02-01 00:01", 2)],
        [("2027-01-31 23:59:30", 900), ("2027-02-01 00:00:19", 901), ("2027-02-01 00:01", 2)],
        [("2027-01-31 23:59:00", 901), ("2027-01-31 23:59:50", 1), ("2027-02-01 00:01", 2)],
    ],
    ids=["answered late", "answered early", "vendor behind", "vendor ahead"],
)
def test_a_reading_at_the_months_end_corrupts_neither_month(vendor, clock, script):
    """M4"""
    answers(vendor, clock, script)
    assert totals() == {"2027-01": 901, "2027-02": 2}
    assert (Alert.objects.count(), Alert.objects.open().count()) == (1, 0)


def test_last_months_body_after_this_months_goes_to_history_alone(vendor, clock):
    """As from a vendor's server that lags behind its others."""
    acme = watch(vendor)
    for minute, month, used in (("01", "2027-02", 2), ("02", "2027-01", 901)):
        clock(f"2027-02-01 00:{minute}")
        acme.reply(200, {"search_used": used, "search_limit": 1000, "period_start": f"{month}-01"})
        poll_all()
    status = status_of(acme.row)
    assert (status.reading.quotas["search"].used, status.error_code) == (2, None)
    assert totals() == {"2027-01": 901, "2027-02": 2}
    assert not Alert.objects.exists()


def test_a_first_reading_that_could_be_of_either_month_is_of_neither(vendor, clock):
    answers(vendor, clock, [("2027-02-01 00:00:10", 900)])
    assert totals() == {}


def test_a_body_for_a_month_long_over_is_a_failed_poll(vendor, clock):
    acme = answers(vendor, clock, [("2027-01-18 10:00", 900)], period_start="2026-12-01")
    assert (totals(), status_of(acme.row).error_code) == ({}, "unreadable_body")


def test_an_account_added_mid_month_does_not_show_its_past_as_one_day():
    """M5, M6"""
    account = make_account()
    record(account, at("2027-01-18 09:00"), search=(6000, 10000))
    assert use_by_day(account) == {}
    record(account, at("2027-01-18 23:00"), search=(6150, 10000))
    [use] = series.daily_use(days(account))
    assert (use.day, use.used, use.partial) == (date(2027, 1, 18), 150, True)
    assert [row.period_start for row in series.monthly([account.pk], JANUARY)] == [JANUARY.start]


def test_hours_without_a_reading_are_a_gap():
    account = make_account()
    for time in ("09:10", "10:20", "13:00", "13:30"):
        record(account, at(f"2027-01-18 {time}"), search=(1, 10))
    assert [each.after_gap for each in series.cumulative(days(account))] == [
        *(False, False, True, False)
    ]


def test_readings_may_be_recorded_in_any_order_and_twice():
    readings = [(at("2027-01-18") + timedelta(hours=5 * n), 7 * n % 40) for n in range(1, 15)]
    histories = []
    for name in ("in order", "shuffled"):
        account = make_account(name)
        for moment, used in readings:
            record(account, moment, search=(used, 100))
        fields = ("day", "used", "first_used", "first_at", "last_at", "hours")
        histories.append(list(Day.objects.filter(account=account).order_by("day").values(*fields)))
        readings = random.Random(0).sample(readings * 2, 2 * len(readings))
    assert histories[0] == histories[1]


def test_expired_snapshots_drain_in_batches_and_totals_stay(db):
    """G2"""
    account = make_account()
    record(account, at("2026-09-30 23:00"), search=(700, 1000))
    record(account, at("2027-01-18 09:00"), search=(900, 1000))
    with connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO usage_snapshot (account_id, at, period_start, counters)
            SELECT %s, %s + n * interval '1 s', %s, '{}' FROM generate_series(1, 100000) n""",
            [account.pk, at("2026-09-01"), at("2026-09-01")],
        )
    assert retention.thin(timezone.now()) == retention.BATCH + 1
    pipeline.tidy()
    assert Snapshot.objects.get().at == at("2027-01-18 09:00")
    assert totals() == {"2026-09": 700, "2027-01": 900}
    [kept] = series.cumulative(days(account, month_of(at("2026-09-01"))))
    assert (kept.used, kept.limit) == (700, 1000)


def test_history_teaches_the_forecast_and_the_trend(vendor, clock):
    """F3"""
    acme = watch(vendor, limits={"search": 10000})
    for day in range(1, 14):
        record(acme.row, at("2027-02-01") + timedelta(days=day), search=(100 * day, 10000))
    clock("2027-02-15")
    acme.used["search"] = 1400
    habits.learn([acme.row.pk], timezone.now())
    poll_all()
    assert status_of(acme.row).document()["quotas"]["search"]["projected"] == 2800
    assert Habit.objects.get().trends["search"][-3:] == [100, 100, None]
