"""Seeded properties of the decisions that every poll makes."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from dashboard.core import judging, schedule, wording
from dashboard.core.failures import Failure, Remedy
from dashboard.core.forecast import look_ahead
from dashboard.core.periods import month_of
from dashboard.core.readings import Meter, Reading
from dashboard.core.rules import DEFAULTS, Firing

moments = st.floats(1.6e9, 2.2e9).map(lambda seconds: datetime.fromtimestamp(seconds, UTC))
intervals = st.integers(1, 86400)


@given(moments, st.integers(-30, 30))
def test_months_tile_time(moment, offset):
    assert moment in month_of(moment)
    assert month_of(moment, offset).end == month_of(moment, offset + 1).start


@given(st.integers(1, 10**6), moments, intervals)
def test_the_next_poll_is_within_one_interval(account_id, now, interval):
    due = schedule.next_poll(account_id, now, interval, month_of(now))
    assert now <= due <= now + timedelta(seconds=interval)


@given(intervals, st.lists(st.decimals(0, 100)), st.none() | st.integers(1, 10**4))
def test_a_speed_up_keeps_to_a_tenth_of_the_rate_limit(interval, distances, rate_limit):
    pace = schedule.pace(interval, distances, rate_limit)
    assert pace == interval or (15 <= pace < interval and 60 / pace <= rate_limit / 10 + 1e-9)


@given(st.sampled_from(Remedy), st.integers(1, 86400), st.integers(1, 10**4), moments, intervals)
def test_retry_after_is_a_floor(remedy, retry_after, failures, now, interval):
    failure = Failure(429, "any", "", remedy, retry_after)
    due = schedule.after_failure(failure, failures, now, now, interval)
    assert retry_after < (due - now).total_seconds() <= retry_after + interval


@given(st.integers(0, 10**9), st.integers(1, 10**9))
def test_only_a_used_up_quota_reads_as_100_percent(used, limit):
    """R5"""
    meter = Meter(Decimal(used), Decimal(limit))
    shown = wording.percent(meter.percent).strip("<%").replace(",", "")
    assert (int(shown) >= 100) == meter.exhausted


def test_sums_of_money_and_near_misses_are_written_exactly():
    """R5"""
    assert wording.money(Decimal("0.10") + Decimal("0.20"), "EUR") == "€0.30"
    assert wording.percent(Meter(Decimal(9996), Decimal(10000)).percent) == "99%"


@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 19)), max_size=25))
def test_small_refunds_never_lower_or_clear_a_level(steps):
    now = datetime(2027, 1, 18, tzinfo=UTC)
    period, open_levels, charged, peak = month_of(now), {}, 0, 0
    for use, refund in steps:
        charged += use
        used = max(charged - refund, 0)
        peak = max(peak, used)
        reading = Reading({"search": Meter(Decimal(used), Decimal(1000))})
        outlook = look_ahead(reading, period, now, {}, {})
        verdicts = judging.judge(judging.Case(reading, period, outlook, now, DEFAULTS, open_levels))
        open_levels = {(v.kind, v.subject): v.level for v in verdicts if isinstance(v, Firing)}
        reached = [level for level in (80, 95, 100) if peak >= level * 10]
        assert list(open_levels.values()) == reached[-1:]
