import threading
from datetime import timedelta

import pytest

from dashboard import pipeline, tasks
from dashboard.alerts import outbox
from dashboard.alerts.models import Alert, Rule
from dashboard.core.rules import Kind
from dashboard.usage.models import AccountState
from tests.calls.reports import NOW, event
from tests.factories import make_channel, make_key, poll_all, watch

USED_UP = (429, "monthly_quota_exceeded")


def titles(kind=Kind.CALL_REFUSED):
    pipeline.sweep()
    return sorted(Alert.objects.open().filter(kind=kind).values_list("title", flat=True))


def calls(failed, of):
    return [event(503 if n < failed else 200) for n in range(of)]


def test_a_refusal_is_one_message_however_many_calls_meet_it(acme, post, slack):
    make_channel("slack", slack.url)
    post(event(*USED_UP), event(*USED_UP))
    post(event(*USED_UP, application="other"))
    outbox.deliver_due()
    [message] = slack.messages
    assert "the search quota is used up" in message.text
    assert "monthly_quota_exceeded to intake" in message.text


def test_the_three_refusals_alert_and_throttling_does_not(acme, post):
    key = make_key(acme, "a-secret-key", label="prod")
    post(event(429, "rate_limit_exceeded"), event(429), event(401))
    assert titles() == []
    post(event(*USED_UP), event(429, "overage_limit_exceeded"))
    post(*(event(401, "invalid_api_key", key=name) for name in ("prod", key.fingerprint)))
    assert titles() == [
        "Calls refused: the key prod is not valid",
        "Calls refused: the overage cap is reached",
        "Calls refused: the search quota is used up",
    ]


def test_old_refusals_and_last_months_raise_nothing(acme, post, clock):
    post(event(*USED_UP, after=-901))
    clock.move_to("2027-02-01T00:00:30Z", tick=False)
    post(event(*USED_UP, after=-60))
    assert not Alert.objects.exists()


def test_a_rule_that_is_off_raises_nothing(acme, post):
    Rule.objects.create(kind=Kind.CALL_REFUSED, enabled=False)
    post(event(*USED_UP))
    assert not Alert.objects.exists()


def test_a_refusal_brings_the_poll_forward_and_gives_way_to_its_level_alert(vendor, post, clock):
    theirs = watch(vendor)
    poll_all()
    theirs.used["search"] = 1000
    post(event(*USED_UP))
    assert AccountState.objects.get().due_at <= NOW + timedelta(seconds=10)
    poll_all()
    assert titles() == []
    post(event(*USED_UP))
    assert titles() == []
    post(event(*USED_UP, operation="answer"))
    assert titles() == ["Calls refused: the answer quota is used up"]


def test_a_refusal_ends_on_success_after_a_calm_and_never_on_silence(acme, post, clock):
    post(event(*USED_UP))
    clock.shift(3600)
    post(event(operation="document"))
    assert titles()
    post(event(*USED_UP), event(after=1))
    clock.shift(599)
    assert titles()
    clock.shift(2)
    assert titles() == []


def test_a_refusal_ends_when_a_later_reading_shows_room(vendor, post, clock):
    watch(vendor)
    post(event(*USED_UP))
    poll_all()
    clock.shift(601)
    assert titles()
    poll_all()
    assert titles() == []


def test_a_key_refusal_ends_when_that_application_succeeds_with_any_key(acme, post, clock):
    post(event(401, "invalid_api_key", key="old"))
    clock.shift(601)
    post(event(application="other", key="new"))
    assert titles()
    post(event(key="new"))
    assert titles() == []


def test_a_broker_that_hangs_does_not_hold_up_the_answer(acme, post, slack, monkeypatch):
    make_channel("slack", slack.url)
    asked, released = threading.Event(), threading.Event()
    monkeypatch.setattr(tasks.deliver, "apply_async", lambda **_: (asked.set(), released.wait(20)))
    assert post(event(*USED_UP)).json()["accepted"] == 1
    assert asked.wait(20)
    released.set()


@pytest.mark.parametrize(
    ("failed", "of", "fires"), [(5, 50, True), (4, 50, False), (49, 49, False)]
)
def test_the_error_share_needs_both_its_level_and_enough_calls(acme, post, failed, of, fires):
    post(*calls(failed, of))
    assert titles(Kind.ERROR_SHARE) == ["5 of 50 calls failed (10%)"] * fires


def test_the_error_share_names_the_commonest_error_and_who_meets_it(acme, post):
    post(*calls(2, 50), *(event(500, "search_failed", application="night") for _ in range(9)))
    assert titles(Kind.ERROR_SHARE)
    body = Alert.objects.get(kind=Kind.ERROR_SHARE).body
    assert "The commonest is search_failed, met by night. The unit was refunded." in body


def test_refusals_do_not_also_raise_the_error_share(acme, post):
    post(*(event(*USED_UP) for _ in range(60)))
    assert titles(Kind.ERROR_SHARE) == []


def test_the_error_share_clears_below_half_its_level_and_never_on_silence(acme, post, clock):
    post(*calls(20, 100))
    assert titles(Kind.ERROR_SHARE)
    clock.shift(1000)
    post(*calls(6, 100))
    assert titles(Kind.ERROR_SHARE)
    for _ in range(2):
        clock.shift(3600)
        assert titles(Kind.ERROR_SHARE)
        post(*calls(0, 30))
    assert titles(Kind.ERROR_SHARE) == []
