from datetime import timedelta
from decimal import Decimal

import pytest

from dashboard.core.forecast import learn, learn_prices
from dashboard.core.readings import OVERAGE, Overage
from tests.core.forecast.traffic import account, feb, history, office, outlook_of, overage, steady

RHYTHM = learn(history(steady, feb(15)), feb(15))


def spend(reading, rhythm=RHYTHM, **prices):
    return outlook_of(reading, feb(15), rhythm, **prices).spend


def test_spend_starts_when_the_quota_ends():
    ahead = spend(account(overage(), search=(1400, 2000)), search="0.10")
    assert (ahead.projected, ahead.alarming, ahead.safe) == (80, True, False)
    assert abs(ahead.runs_out_at - feb(26)) < timedelta(minutes=1)
    assert ahead.lasting_cap == 90


def test_quotas_that_end_at_different_times_add_up():
    reading = account(overage(), search=(1400, 2000), answers=(1400, 2200), free=(1400, None))
    ahead = spend(reading, search="0.10", answers="0.20")
    assert ahead.projected == 80 + 120
    assert abs(ahead.runs_out_at - feb(24)) < timedelta(minutes=1)


def test_the_suggested_cap_is_safe():
    cap = spend(account(overage(), search=(1400, 2000)), search="0.10").lasting_cap
    ahead = spend(account(overage(cap=cap), search=(1400, 2000)), search="0.10")
    assert (ahead.runs_out_at, ahead.alarming, ahead.safe) == (None, False, True)


def test_one_quota_over_its_limit_shows_its_own_price():
    assert spend(account(overage("4.00"), search=(1400, 1000))).projected == 18


def test_the_one_missing_price_follows_from_the_others():
    reading = account(overage("14.00"), search=(1400, 1000), answers=(1400, 1300))
    assert spend(reading) is None
    assert spend(reading, search="0.01").projected == 18 + 150


def test_a_cent_is_too_little_to_show_a_price():
    assert spend(account(overage("0.01"), search=(1400, 1397))) is None


def test_no_price_is_needed_while_no_overage_is_expected():
    assert spend(account(overage(), search=(1400, 5000))).projected == 0
    assert spend(account(overage(), search=(1400, 2000))) is None


@pytest.mark.parametrize("terms", [Overage(), overage(enabled=False), overage(cap="0")])
def test_there_is_no_spend_to_project_when_overage_is_off_or_unreported(terms):
    assert spend(account(terms, search=(1400, 2000)), search="0.10") is None


def test_a_cap_that_is_reached_has_no_time_but_a_demand():
    ahead = spend(account(overage("40", "40"), search=(1400, 1000)))
    assert (ahead.projected, ahead.runs_out_at, ahead.safe) == (180, None, False)


def test_a_new_account_is_not_alarmed_about_its_cap():
    ahead = spend(account(overage(), search=(1400, 1500)), rhythm=None, search="1")
    assert ahead.runs_out_at
    assert not ahead.alarming


def billed(prices, **quotas):
    """The quotas' histories, and the spend in whole cents that they cause."""
    spend = [
        points[0]._replace(
            used=round(
                sum(p * max(q.used - q.limit, 0) for p, q in zip(prices, points, strict=True)), 2
            )
        )
        for points in zip(*quotas.values(), strict=True)
    ]
    return {**quotas, OVERAGE: spend}


def test_prices_are_learned_from_how_spend_moved():
    search, answers = history(steady, feb(15), limit=1000), history(office, feb(15), limit=7000)
    spare = history(steady, feb(15), limit=9000)
    prices = learn_prices(billed([0.01, 0.25, 9], search=search, answers=answers, spare=spare))
    assert prices == {"search": Decimal("0.01"), "answers": Decimal("0.25")}


def test_quotas_that_always_move_together_have_no_prices_of_their_own():
    same, other = history(steady, feb(15), limit=1000), history(office, feb(15), limit=7000)
    prices = learn_prices(billed([0.01, 0.02, 0.25], search=same, documents=same, answers=other))
    assert prices == {"answers": Decimal("0.25")}


def test_the_latest_price_and_each_months_own_limit_count():
    before = billed([0.01], search=history(steady, feb(1), limit=2000))
    after = billed([0.03], search=history(steady, feb(15), days=13, limit=500))
    both = {name: before[name] + after[name] for name in before}
    assert learn_prices(both) == {"search": Decimal("0.03")}


def test_spend_that_does_not_follow_use_gives_no_price():
    search = history(steady, feb(15), limit=500)
    flat_fee = [point._replace(used=20.0) for point in search]
    assert learn_prices({"search": search, OVERAGE: flat_fee}) == {}
    assert learn_prices({"search": search}) == {}
