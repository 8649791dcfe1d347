"""From a body to what people are told, through the real pipeline."""

import json

import pytest
from django.core.management import call_command

from dashboard.alerts.models import Alert
from dashboard.core.periods import month_of
from dashboard.usage import series
from dashboard.usage.models import AccountState, Month, Snapshot
from tests.factories import at, make_channel, poll_all, status_of, watch

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]

FREE = {"search": {"used": 5, "limit": 1000}}
PAID = FREE | {"answers": {"used": 1, "limit": 50}}


def answer(account, body):
    account.recover()
    account.reply(200, body, times=None)


def test_accounts_on_plans_with_different_quotas_share_a_mapping(vendor):
    answer(paid := watch(vendor, "paid"), PAID)
    poll_all()
    answer(free := watch(vendor, "free"), FREE)
    poll_all()
    assert list(status_of(paid.row).reading.quotas) == ["search", "answers"]
    assert list(status_of(free.row).reading.quotas) == ["search"]


@pytest.mark.parametrize("later", ["2027-01-18 09:31", "2027-02-01 09:00"])
def test_a_quota_that_an_account_has_reported_cannot_vanish(vendor, clock, later):
    answer(acme := watch(vendor), PAID)
    poll_all()
    clock(later)
    answer(acme, FREE)
    poll_all()
    assert "answers.used (answers) is missing" in status_of(acme.row).error_message


def test_poll_says_when_money_is_in_the_body_but_not_read(vendor, capsys):
    answer(watch(vendor), FREE | {"overage": {"amount": 763, "cap": 2000}})
    call_command("poll")
    assert capsys.readouterr().out == "acme: read; not watched: overage spend, overage cap\n"


def test_cents_read_as_money_in_email_and_slack(vendor, smtp, slack):
    """R4"""
    make_channel("email", "ops@example.com")
    make_channel("slack", slack.url)
    overage = {"enabled": True, "accrued_cents": 1763, "cap_cents": 2000, "currency": "eur"}
    answer(watch(vendor), FREE | {"overage": overage})
    poll_all()
    [letter], [post] = smtp.messages, slack.messages
    for text in (letter.text, letter.html, json.dumps(post.json, ensure_ascii=False)):
        assert "€17.63 of €20.00" in text


def test_a_refund_across_midnight_is_a_net_figure(vendor, clock):
    """R6"""
    acme = watch(vendor)
    for moment, used in (("17 23:59", 500), ("18 00:01", 498), ("18 23:59", 505)):
        clock(f"2027-01-{moment}")
        acme.used["search"] = used
        poll_all()
    [use] = series.daily_use(series.days(acme.row.pk, month_of(at("2027-01-18")))["search"])
    assert (use.used, use.partial) == (5, False)
    assert not Alert.objects.exists()


def test_a_key_echoed_in_a_body_that_can_be_read_is_stored_nowhere(vendor):
    """S2"""
    acme = watch(vendor)
    answer(acme, FREE | {"plan": acme.key, acme.key: {"used": 900, "limit": 1000}})
    poll_all()
    acme.row.provider.refresh_from_db()
    stored = [list(model.objects.values()) for model in (AccountState, Snapshot, Month, Alert)]
    assert status_of(acme.row).reading.plan == "[redacted]"
    assert acme.key not in f"{stored} {acme.row.provider.mapping}"
