import pytest

from dashboard.core.forecast import learn, sentence
from dashboard.core.periods import month_of
from dashboard.core.readings import Overage
from tests.core.forecast.traffic import account, feb, history, outlook_of, overage, steady

NOW = feb(15)
RHYTHM = learn(history(steady, NOW), NOW)
RESET = "the reset on Monday 1 March"


def said(reading, quota=None, now=NOW, rhythm=RHYTHM, **prices):
    return sentence(reading, outlook_of(reading, now, rhythm, **prices), month_of(now), now, quota)


@pytest.mark.parametrize(
    ("terms", "consequence"),
    [
        (
            overage(),
            "overage then reaches the €50.00 cap on Friday 26 February. "
            "A cap of €90.00 would last the month.",
        ),
        (
            overage(cap="200"),
            "overage then comes to about €80.00 this month, within the €200.00 cap.",
        ),
        (overage(cap=None), "overage then comes to about €80.00 this month, with no cap known."),
        (overage(enabled=False), "overage is off, so calls then stop."),
        (Overage(), "whether overage then applies is not known."),
    ],
)
def test_running_out_is_followed_by_its_consequence(terms, consequence):
    text = said(account(terms, searches=(1400, 2050)), searches="0.10666667")
    assert text.startswith("The searches quota runs out on Sunday 21 February; ")
    assert text.partition("; ")[2] == consequence


def test_an_unknown_price_is_not_a_cost_of_nothing():
    assert said(account(overage(), search=(1400, 2050))).endswith(
        "overage then applies, up to the €50.00 cap, and its cost cannot be forecast yet."
    )


def test_too_early():
    """F1"""
    text = said(account(search=(20, 1000)), now=feb(1, 0, 5), rhythm=None)
    assert text == "It is too early to forecast this month."


def test_quotas_that_last_name_the_reset():
    """F2"""
    reading = account(search=(1400, 5000), answer_jobs=(1400, 2810))
    assert said(reading, "search") == f"The search quota should last until {RESET}."
    assert said(reading) == f"Every quota should last until {RESET}, but only just."


def test_a_quota_that_is_used_up_names_the_reset_and_no_other_time():
    """F4"""
    assert said(account(overage(enabled=False), search=(1000, 1000))) == (
        f"The search quota is used up until {RESET}; "
        "overage is off, so calls past a quota are refused."
    )


def test_a_cap_that_is_reached_comes_with_one_that_would_last():
    assert said(account(overage("40", "40"), search=(1400, 1000))).endswith(
        "overage has reached the €40.00 cap, so calls past a quota are refused. "
        "A cap of €190.00 would last the month."
    )


def test_a_cap_that_another_quota_reaches_first_does_not_follow_from_this_one():
    reading = account(overage(cap="10"), early=(1400, 1450), late=(1400, 2650))
    assert said(reading, "late", early="0.1", late="0.1").startswith(
        "The late quota runs out on Saturday 27 February; "
        "overage on other quotas reaches the €10.00 cap on Tuesday 16 February."
    )


def test_several_quotas_come_in_the_order_that_they_end():
    reading = account(late=(1400, 2050), soon=(1400, 1425), a=(5, 5), b_c=(9, 5))
    assert said(reading).partition(";")[0] == (
        f"The a and b c quotas are used up until {RESET}, the soon quota runs out on "
        "Monday 15 February at about 06:00 UTC and the late quota runs out on Sunday 21 February"
    )


def test_an_unlimited_quota_has_only_a_total():
    assert said(account(search=(1400, None))) == (
        "The month is heading for 2,800 for search, with no quota to run out."
    )
