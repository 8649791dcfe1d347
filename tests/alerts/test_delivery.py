"""The promise: at least once and in order, or visibly failed."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from dashboard import pipeline
from dashboard.alerts import outbox, upkeep
from dashboard.alerts.models import Alert, Channel, Delivery, Rule
from dashboard.core.refusal import Refusal
from dashboard.core.states import State
from tests.alerts.raising import clear, fire
from tests.factories import make_account, make_channel

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def after(clock, monkeypatch, slack):
    """Moves the clock on and sends what is due. Keeping pace moves the clock too."""
    slack.interval = 0
    monkeypatch.setattr(outbox, "time", SimpleNamespace(sleep=lambda span: clock(seconds=span)))

    def after(seconds=0):
        clock(seconds=seconds)
        outbox.give_up(timezone.now())
        outbox.deliver_due()

    return after


@pytest.fixture
def acme():
    return make_account()


def statuses():
    return list(Delivery.objects.order_by("pk").values_list("status", flat=True))


def test_retry_after_is_obeyed_by_all_and_then_everything_arrives_once(slack, after):
    """D1"""
    channel = make_channel("slack", slack.url)
    slack.throttle(30)
    names = [f"account-{n:02}" for n in range(31)]
    for name in names[:30]:
        fire(make_account(name))
    after()
    fire(make_account(names[30]))
    outbox.resend(channel, timezone.now())
    with pytest.raises(Refusal, match="asked for a pause"):
        outbox.send_test(Channel.objects.get())
    after(29.9)
    assert len(slack.attempts) == 1
    after(0.2)
    after(600)
    shown = "".join(str(post.json["blocks"]) for post in slack.messages)
    assert [shown.count(name) for name in names] == [1] * 31
    first, second = sorted(set(Delivery.objects.values_list("sent_at", flat=True)))
    assert second - first >= timedelta(seconds=1)


def test_an_archived_channel_is_broken_and_not_retried_while_email_goes(slack, smtp, acme, after):
    """D4"""
    broken = make_channel("slack", slack.url)
    make_channel("email", "ops@example.com")
    slack.fail(410, "channel_is_archived")
    fire(acme)
    after()
    fire(acme, 95)
    after(3600)
    assert (len(slack.attempts), len(smtp.messages)) == (1, 2)
    assert Channel.objects.troubled(timezone.now()).get().error == "HTTP 410: channel_is_archived."
    assert outbox.resend(broken, timezone.now()) == 2
    assert Channel.objects.troubled(timezone.now()).exists()
    after()
    assert statuses() == ["sent"] * 4
    assert not Channel.objects.troubled(timezone.now()).exists()


def test_a_mail_server_that_hangs_up_gets_each_message_once(smtp, acme, after):
    """D6"""
    make_channel("email", "ops@example.com")
    smtp.hang_up(times=None)
    for level in (80, 95):
        fire(acme, level)
        after(60)
    after(600)
    assert [letter.subject[-3:] for letter in smtp.messages] == ["80%", "95%"]


def test_an_alert_with_no_channel_goes_once_there_is_one(slack, acme, after):
    """A9"""
    fire(acme)
    after(60)
    make_channel("slack", slack.url)
    pipeline.sweep()
    after()
    assert [post.json["text"] for post in slack.messages] == ["Warning: acme · Search at 80%"]


def test_mail_goes_by_itself_once_a_server_is_set_however_late(smtp, settings, acme, after):
    """A9"""
    settings.EMAIL_CONFIGURED = False
    make_channel("email", "ops@example.com")
    fire(acme)
    after()
    after(5 * 86400)
    assert "QUOTABOARD_EMAIL_URL" in Delivery.objects.get().error
    settings.EMAIL_CONFIGURED = True
    after(300)
    assert smtp.messages[0].subject.endswith("80% (as of 18 Jan 09:30 UTC)")


def test_retries_back_off_and_keep_the_message_as_it_was(webhook, acme, after):
    make_channel("webhook", webhook.url)
    webhook.fail(503, times=None)
    fire(acme)
    after()
    fire(make_account("later"))
    for tries, wait in enumerate([*outbox.BACK_OFF, 300], start=1):
        after(wait - 0.5)
        assert len(webhook.attempts) == tries
        after(0.5)
    webhook.recover()
    after(300)
    *retried, later = [(post.headers["webhook-id"], post.body) for post in webhook.attempts]
    assert len(set(retried)) == 1 and later[0] != retried[0][0]
    assert [notice["account"] for notice in webhook.notices] == ["acme", "later"]


def test_a_closed_alert_is_given_up_after_two_days_and_can_be_resent(webhook, acme, after):
    channel = make_channel("webhook", webhook.url)
    webhook.fail(503, times=None)
    fire(acme)
    after()
    after(86400)
    clear(acme)
    after(86000)
    assert statuses() == ["pending", "pending"]
    webhook.recover()
    after(1000)
    assert statuses() == ["failed", "failed"]
    outbox.resend(channel, timezone.now())
    after()
    assert [notice["event"] for notice in webhook.notices] == ["opened", "resolved"]


def test_a_rejected_message_is_not_resent_and_holds_up_no_other(pagerduty, acme, after):
    make_channel("pagerduty", pagerduty.key)
    pagerduty.fail(400)
    fire(acme)
    clear(acme)
    fire(make_account("other"))
    after()
    after(60)
    assert statuses() == ["failed", "failed", "sent"]
    assert len(pagerduty.attempts) == 2


def test_a_retried_trigger_never_overtakes_its_resolve(pagerduty, acme, after):
    make_channel("pagerduty", pagerduty.key)
    pagerduty.fail(500)
    fire(acme)
    after()
    fire(acme, 100, State.BLOCKED)
    clear(acme, quiet=True)
    after(60)
    actions = [post.json["event_action"] for post in pagerduty.messages]
    assert actions == ["trigger", "trigger", "resolve", "resolve"]
    assert pagerduty.incidents == {}


def test_a_test_need_not_wait_out_the_back_off_and_repairs_the_channel(slack, acme, after):
    make_channel("slack", slack.url)
    slack.fail(500, times=7)
    fire(acme)
    for _ in range(7):
        after(300)
    outbox.send_test(Channel.objects.get())
    after()
    assert [post.json["text"].split(":")[0] for post in slack.messages] == ["Test", "Warning"]


def test_an_acknowledgement_stops_reminders_but_not_a_worse_level(slack, acme, after, settings):
    """A10"""
    make_channel("slack", slack.url)
    fire(acme, 80, State.CRITICAL)
    Alert.objects.update(acknowledged_at=timezone.now())
    after(settings.REMIND_MINUTES * 120)
    upkeep.review(Rule.objects.rulebook(), timezone.now())
    after()
    assert len(slack.messages) == 1
    fire(acme, 95, State.CRITICAL)
    after()
    assert slack.messages[1].json["text"] == "Critical: acme · Search at 95%"


def test_a_failure_leaves_the_url_in_no_row_and_no_log(webhook, acme, after, caplog):
    """S3"""
    make_channel("webhook", webhook.url)
    webhook.fail(500, webhook.url * 20_000)
    fire(acme)
    after()
    stored = [list(model.objects.values()) for model in (Channel, Delivery, Alert)]
    assert "marker" not in f"{stored} {caplog.text}"
    assert Delivery.objects.get().error == "HTTP 500 Internal Server Error."
