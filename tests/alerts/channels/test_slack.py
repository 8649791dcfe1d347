import html
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.alerts.channels import Fate
from dashboard.core.notices import Event
from dashboard.core.states import State
from tests.alerts.channels.sending import NOTICE, crowd, failure, notice, send
from tests.standins.services import Slack


def shown(post):
    return "\n".join(block["text"]["text"] for block in post.json["blocks"])


def test_an_alert_gives_its_severity_title_body_and_link(slack):
    send("slack", slack.url)
    (post,) = slack.messages
    assert post.json["text"] == "Warning: acme-prod · Search is at 81%"
    assert shown(post) == f"🟠 *Warning:* <{NOTICE.url}|{NOTICE.title}>\n{NOTICE.body}"


def test_a_late_notice_says_when_it_was_true(slack):
    send("slack", slack.url, notice(at=datetime(2020, 1, 18, 9, 30, tzinfo=UTC)))
    assert slack.messages[0].json["text"].endswith("81% (as of 18 Jan 09:30 UTC)")


def test_a_name_pings_nobody_and_keeps_its_quotes(slack):
    """D3"""
    name = 'R&D <!channel> "x" O\'Neil @here'
    send("slack", slack.url, notice(title=name, body=name))
    assert slack.pings == []
    assert html.unescape(shown(slack.messages[0])).count(name) == 2
    assert '"x" O\'Neil' in slack.messages[0].json["text"]


@pytest.mark.parametrize("padding", range(5))
def test_a_long_message_is_never_cut_inside_an_entity(slack, padding):
    """D2"""
    send("slack", slack.url, notice(title="<" * 200, body="x" * padding + "&" * 10_000))
    assert shown(slack.messages[0]).endswith("&amp;…")


@pytest.mark.parametrize(("count", "name"), [(200, "&" * 200), (200, "a"), (10_000, "a")])
def test_a_digest_has_the_worst_first_and_counts_what_it_left_out(slack, count, name):
    """D2"""
    send("slack", slack.url, *crowd(count, name))
    text = shown(slack.messages[0])
    headline, first = text.splitlines()[:2]
    assert headline == f"*{count:,} alerts: 1 blocked, {count - 1:,} warning*"
    assert "the-worst" in first
    assert slack.messages[0].json["text"] == f"Blocked: the-worst, and {count - 1:,} more"
    assert f"/alerts/|{count - text.count(NOTICE.url):,} more not shown" in text


def test_a_hundred_alerts_are_all_named(slack):
    send("slack", slack.url, *crowd(100))
    assert len(set(re.findall(r"account-\d+|the-worst", shown(slack.messages[0])))) == 100


def test_a_recovery_comes_after_what_is_still_wrong(slack):
    recovery = notice(event=Event.RESOLVED, severity=State.BLOCKED, alert_id=40)
    send("slack", slack.url, recovery, notice(event=Event.REMINDER))
    assert re.findall(r"\*([\w ]+):\*", shown(slack.messages[0])) == ["Still warning", "Resolved"]


def test_an_alert_that_ended_during_a_hold_up_is_not_shown_as_live(slack):
    send("slack", slack.url, notice(severity=State.BLOCKED), notice(event=Event.RESOLVED))
    assert re.findall(r"\*([\w ]+):\*", shown(slack.messages[0])) == ["Resolved"]


def test_any_text_in_any_number_of_notices_is_within_the_limits():
    pieces = st.sampled_from(["&", "<!here>", "@here", "\n", "я", "\0", "\ud800", " ", "😀"])
    texts = st.builds(lambda p, n: "".join(p) * n, st.lists(pieces), st.integers(0, 500))

    @given(texts, texts, st.integers(1, 120))
    def check(title, body, count):
        send("slack", slack.url, *[notice(title=title, body=body, alert_id=None)] * count)

    with Slack() as slack:
        slack.interval = 0
        check()
        assert slack.messages and slack.pings == []


@pytest.mark.parametrize(
    ("status", "word", "fate"),
    [
        (410, "channel_is_archived", Fate.BROKEN),
        (403, "invalid_token", Fate.BROKEN),
        (400, "no_team", Fate.BROKEN),
        (400, "invalid_payload", Fate.REJECTED),
        (500, "rollup_error", Fate.RETRY),
    ],
)
def test_slacks_own_word_decides_the_fate(slack, status, word, fate):
    slack.fail(status, word)
    failed = failure("slack", slack.url)
    assert (failed.reason, failed.fate) == (f"HTTP {status}: {word}.", fate)


def test_a_web_page_that_answers_200_is_not_a_delivery(slack):
    slack.fail(200, "<!doctype html><title>Sign in</title>")
    assert failure("slack", slack.url).fate is Fate.BROKEN
