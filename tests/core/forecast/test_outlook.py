from datetime import UTC, datetime, timedelta

import pytest
from pytest import approx

from dashboard.core.forecast import Point, learn
from tests.core.forecast.traffic import (
    DAY,
    HOUR,
    account,
    feb,
    history,
    office,
    outlook_of,
    projection,
    steady,
)


def test_the_first_minutes_of_a_month_are_too_early_without_history():
    """F1"""
    assert projection([Point(feb(1, 0, 5), feb(1), 20)], limit=1000) is None


@pytest.mark.parametrize("days", [0, 20])
def test_a_quota_that_would_end_after_the_reset_lasts(days):
    """F2"""
    points = history(lambda _: 30 / 24, datetime(2027, 1, 31, tzinfo=UTC), days)
    ahead = projection(points, limit=1000)
    assert (points[-1].used, ahead.projected) == (900, 930)
    assert (ahead.runs_out_at, ahead.alarming, ahead.safe) == (None, False, True)


@pytest.mark.parametrize("step", [timedelta(minutes=10), HOUR, DAY])
@pytest.mark.parametrize("days", [0, 1, 5, 14, 56])
def test_a_steady_pace_is_carried_to_the_end_of_the_month(days, step):
    """F3"""
    ahead = projection(history(steady, feb(15), days, step), limit=2000)
    assert ahead.projected == 2800
    assert abs(ahead.runs_out_at - feb(21)) < timedelta(minutes=1)


def test_a_steady_pace_needs_no_rhythm():
    """F3"""
    ahead = outlook_of(account(search=(1400, 2000)), feb(15)).quotas["search"]
    assert (ahead.projected, ahead.runs_out_at, ahead.alarming) == (2800, feb(21), False)


def test_a_quota_that_is_used_up_has_no_time_to_run_out():
    """F4"""
    ahead = projection(history(steady, feb(15)), limit=1400)
    assert (ahead.runs_out_at, ahead.alarming, ahead.safe) == (None, False, False)


def test_a_quota_that_is_met_exactly_at_the_reset_does_not_run_out():
    assert projection(history(steady, feb(15)), limit=2800).runs_out_at is None


@pytest.mark.parametrize("limit", [None, 0])
def test_without_a_limit_there_is_a_total_and_nothing_to_run_out(limit):
    ahead = projection(history(steady, feb(15)), limit)
    assert (ahead.projected, ahead.runs_out_at, ahead.safe) == (2800, None, True)


@pytest.mark.parametrize(("days", "alarming"), [(0, False), (2.9, False), (3, True)])
def test_no_pace_is_alarming_before_three_days_were_observed(days, alarming):
    assert projection(history(steady, feb(15), days), limit=1500).alarming is alarming


def test_between_alarming_and_safe_lies_a_margin():
    points = history(steady, feb(15))
    verdicts = [projection(points, limit) for limit in (2600, 2790, 2810, 3000)]
    assert [each.alarming for each in verdicts] == [True, False, False, False]
    assert [each.safe for each in verdicts] == [False, False, False, True]


def test_history_gives_a_forecast_from_the_first_minutes():
    points = [*history(steady, feb(1)), Point(feb(1, 0, 5), feb(1), 20)]
    assert float(projection(points).projected) == approx(2820, abs=1)


@pytest.mark.parametrize("now", [feb(1, 8), feb(5, 18), feb(8, 8), feb(10, 12)])
def test_office_hours_give_the_same_total_at_any_time_of_the_week(now):
    ahead = projection(history(office, now), limit=12_400)
    assert float(ahead.projected) == approx(20 * 800, rel=0.01)
    assert abs(ahead.runs_out_at - feb(22, 13)) < HOUR


def test_a_weekly_job_is_expected_again():
    points = history(lambda at: 1 + 5000 * (at.weekday() == 6 and at.hour == 2), feb(5))
    assert float(projection(points).projected) == approx(28 * 24 + 4 * 5000, rel=0.02)


@pytest.mark.parametrize("days", [5, 9, 16, 56])
@pytest.mark.parametrize("spike", [feb(11, 3), feb(14, 22)])
def test_a_spike_is_counted_once(spike, days):
    points = history(lambda at: steady(at) + 5000 * (at == spike), feb(15), days)
    assert float(projection(points).projected) == approx(2800 + 5000, abs=100 if days > 14 else 300)


@pytest.mark.parametrize(("factor", "days"), [(3, 3), (3, 10), (3, 35), (0.2, 8), (1.1, 14)])
def test_a_lasting_step_is_followed(factor, days):
    step_at = feb(15) - days * DAY
    points = history(lambda at: steady(at) * (factor if at >= step_at else 1), feb(15))
    to_come = float(projection(points).projected) - points[-1].used
    assert to_come == approx(1400 * factor, rel=0.03)


def test_steady_growth_is_carried_on():
    def growing(at):
        return 100 * 1.01 ** ((at - feb(1)) / DAY)

    actual = history(growing, feb(28) + DAY)[-1].used
    assert float(projection(history(growing, feb(4))).projected) == approx(actual, rel=0.03)


def test_refunds_and_gaps_change_nothing():
    points = [
        point._replace(used=point.used - 7 * (point.at.hour == 5))
        for point in history(steady, feb(15))
        if not (feb(1) - 3 * DAY < point.at < feb(3) or feb(8) < point.at < feb(13))
    ]
    assert float(projection(points).projected) == approx(2800, abs=2)


def test_a_counter_that_is_set_back_is_not_negative_use():
    points = [
        point._replace(used=point.used - 1200 * (point.at > feb(13, 6)))
        for point in history(steady, feb(15))
    ]
    assert projection(points).projected == 1600


def test_days_spent_blocked_at_the_limit_are_not_quiet_days():
    points = history(steady, feb(1, 6), limit=2000)
    points = [point._replace(used=min(point.used, 2000)) for point in points]
    ahead = projection(points, limit=2000)
    assert (float(ahead.projected), ahead.alarming) == (approx(2800, abs=5), True)


def test_period_stamps_that_differ_by_seconds_are_one_period():
    points = [
        point._replace(period_start=point.period_start + timedelta(seconds=index % 3))
        for index, point in enumerate(history(steady, feb(15)))
    ]
    assert projection(points).projected == 2800


def test_an_unused_quota_stays_at_zero():
    ahead = projection(history(lambda _: 0, feb(15)), limit=1000)
    assert (ahead.low, ahead.projected, ahead.high, ahead.safe) == (0, 0, 0, True)


@pytest.mark.parametrize("learned_at", [feb(1) - 100 * DAY, feb(1) - 10 * DAY, feb(1, 1)])
def test_after_an_outage_the_use_since_outweighs_the_old_rhythm(learned_at):
    old = history(steady, learned_at)
    ahead = projection([Point(feb(15), feb(1), 4200)], 5000, learned_from=old)
    assert float(ahead.projected) == approx(8400, rel=0.05)
    assert not ahead.alarming


def test_under_two_days_teach_nothing():
    assert learn([], feb(2)) is None
    assert learn(history(steady, feb(2), days=1)[1:], feb(2)) is None
