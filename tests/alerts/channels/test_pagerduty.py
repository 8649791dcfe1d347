import pytest

from dashboard.alerts.channels import KINDS, Fate
from dashboard.core.notices import Event
from dashboard.core.refusal import Refusal
from dashboard.core.states import State
from tests.alerts.channels.sending import failure, notice, send


@pytest.mark.parametrize("ending", [Event.RESOLVED, Event.EXPIRED, Event.EASED])
def test_each_worsening_is_an_incident_and_the_end_closes_them_all(pagerduty, ending):
    send("pagerduty", pagerduty.key)
    for event in (Event.WORSENED, Event.REMINDER):
        send("pagerduty", pagerduty.key, notice(event=event, severity=State.BLOCKED, escalation=1))
    severities = {key: payload["severity"] for key, payload in pagerduty.incidents.items()}
    assert severities == {"quotaboard-41-0": "warning", "quotaboard-41-1": "critical"}
    send("pagerduty", pagerduty.key, notice(event=ending, escalation=1))
    assert pagerduty.incidents == {}


def test_a_test_leaves_no_incident_open(pagerduty):
    send("pagerduty", pagerduty.key, notice(event=Event.TEST, alert_id=None, account=None))
    assert [post.json["event_action"] for post in pagerduty.messages] == ["trigger", "resolve"]
    assert pagerduty.incidents == {}


def test_a_test_that_cannot_be_resolved_says_so(pagerduty):
    pagerduty.fail(202)
    pagerduty.fail(500)
    assert "by hand" in failure("pagerduty", pagerduty.key, notice(event=Event.TEST)).reason


def test_a_report_pages_nobody(pagerduty):
    send("pagerduty", pagerduty.key, notice(event=Event.REPORT))
    assert pagerduty.attempts == []


def test_long_text_is_cut_to_the_limits(pagerduty):
    """D2"""
    send("pagerduty", pagerduty.key, notice(title="x" * 10_000, body="y" * 10_000))
    assert pagerduty.incidents["quotaboard-41-0"]["summary"].endswith("x…")


def test_an_unknown_key_breaks_the_channel_but_a_bad_event_does_not(pagerduty):
    assert failure("pagerduty", "0" * 32).fate is Fate.BROKEN
    pagerduty.fail(400, f"Event object is invalid: {pagerduty.key}")
    failed = failure("pagerduty", pagerduty.key)
    assert (failed.reason, failed.fate) == ("HTTP 400 Bad Request.", Fate.REJECTED)


def test_a_key_of_the_wrong_shape_is_refused():
    with pytest.raises(Refusal, match="32 letters"):
        KINDS["pagerduty"].check("u+an-api-token")
