from datetime import date, timedelta

import pytest
from django.utils import timezone

from accounts.models import ApiKey
from dashboard import pipeline
from dashboard.alerts import key_rules, outbox
from dashboard.alerts.models import Alert, Rule
from dashboard.core.rules import Kind
from dashboard.core.states import State
from dashboard.keys import lifecycle
from tests.factories import at, make_account, make_channel, make_key


@pytest.fixture(autouse=True)
def today(db, time_machine):
    time_machine.move_to(at("2027-01-10 09:00"))


def check():
    key_rules.check(timezone.now())
    return list(Alert.objects.open().order_by("account__name"))


def test_an_expiring_key_warns_once_worsens_when_it_expires_and_clears_when_retired(time_machine):
    make_key(make_account(), "one", expires_on=date(2027, 1, 25))
    assert check() == []
    time_machine.shift(timedelta(days=1))
    check()
    [alert] = check()
    assert (alert.title, alert.revision) == ("Key expires on 25 January 2027: main", 0)
    time_machine.shift(timedelta(days=15))
    [worse] = check()
    assert (worse.pk, worse.severity) == (alert.pk, State.CRITICAL)
    lifecycle.retire(ApiKey.objects.all())
    assert check() == []


def test_the_periodic_jobs_announce_an_overdue_key(transactional_db, slack):
    make_channel("slack", slack.url)
    make_key(make_account(), "one", owner="Search team", issued_on=date(2026, 7, 14))
    pipeline.tidy()
    outbox.deliver_due()
    [message] = slack.messages
    assert "overdue for rotation" in message.text
    assert "Search team" in message.text


def test_an_accounts_own_age_limit_beats_its_teams_which_beats_everyones():
    teams = {"general": "", "team": "strict", "own": "strict", "off": "lax", "on": "lax"}
    accounts = {name: make_account(name, team=team) for name, team in teams.items()}
    for name, account in accounts.items():
        make_key(account, f"key-{name}", issued_on=date(2026, 11, 1))
    for scope in (
        {"values": [90]},
        {"team": "strict", "values": [30]},
        {"team": "lax", "enabled": False},
        {"account": accounts["own"], "values": [365]},
        {"account": accounts["on"], "values": [70]},
    ):
        Rule.objects.create(kind=Kind.KEY_OVERDUE, **scope)
    assert [alert.account.name for alert in check()] == ["on", "team"]


def test_a_retired_key_counts_against_the_plans_limit_until_it_is_revoked():
    account = make_account(key="one", key_limit=2)
    assert check() == []
    old = ApiKey.objects.filter(pk=make_key(account, "two").pk)
    lifecycle.retire(old)
    assert [alert.title for alert in check()] == ["At the plan's limit of keys: 2 of 2"]
    old.update(status=ApiKey.Status.REVOKED)
    assert check() == []


def test_a_paused_account_raises_nothing():
    make_key(make_account(paused=True, key_limit=1), "one", issued_on=date(2020, 1, 1))
    assert check() == []
