from decimal import Decimal

from dashboard.core.forecast import SURGE_FACTOR, is_surging
from tests.core.forecast.traffic import DAY, HOUR, feb, history, office, projection


def surge(per_hour, now, days=56, step=HOUR, age=1):
    points = history(per_hour, now, days, step)
    return projection(points, learned_from=points[:-age]).surge


def runaway(usual, since, rate):
    return lambda at: rate if at >= since else usual(at)


def busy(_at):
    return 100


def test_usual_use_is_one_times_the_usual():
    assert surge(busy, feb(15, 12)) == 1


def test_a_runaway_is_measured_against_the_usual_rate():
    assert round(surge(runaway(busy, feb(15, 10), 600), feb(15, 12))) == 6


def test_a_runaway_is_still_a_surge_a_day_later():
    assert surge(runaway(busy, feb(14, 10), 1000), feb(15, 12)) >= SURGE_FACTOR


def test_a_runaway_is_seen_across_the_reset():
    assert surge(runaway(busy, feb(1), 600), feb(1, 1)) == 6


def test_a_surge_that_ends_falls_back():
    assert surge(lambda at: 2000 if feb(15, 4) <= at < feb(15, 8) else 100, feb(15, 12)) <= 1


def test_monday_morning_is_no_surge():
    assert surge(office, feb(15, 11)) == 1


def test_a_large_nightly_job_does_not_hide_a_runaway_by_day():
    usual = runaway(lambda at: 5 + 3000 * (at.hour == 2), feb(15, 12), 1000)
    assert surge(usual, feb(15, 14)) >= SURGE_FACTOR


def test_a_nightly_job_that_runs_late_is_no_surge():
    def job(at):
        return 5 + 3000 * (at.hour == (6 if at >= feb(15) else 2))

    assert surge(job, feb(15, 7)) is None


def test_a_few_calls_on_a_quiet_account_do_not_matter():
    assert surge(runaway(lambda _: 0.1, feb(15, 10), 8), feb(15, 12)) is None


def test_an_idle_account_that_wakes_is_a_surge():
    assert surge(runaway(lambda _: 0, feb(15, 10), 500), feb(15, 12)) >= SURGE_FACTOR


def test_a_surge_cannot_be_judged_without_a_week_of_hours_and_a_fresh_anchor():
    wild = runaway(busy, feb(14), 5000)
    assert surge(wild, feb(14, 2), days=5) is None
    assert surge(wild, feb(15), step=DAY) is None
    assert surge(wild, feb(14, 2), age=12) is None


def test_a_surge_ends_at_the_usual_rate_however_low_its_factor():
    assert not is_surging(Decimal("1.1"), Decimal(2), was=True)
    assert is_surging(Decimal(2), Decimal(3), was=True)
    assert not is_surging(Decimal(2), Decimal(3), was=False)
