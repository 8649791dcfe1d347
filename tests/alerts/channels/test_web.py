import logging
import threading
import traceback

import pytest

from dashboard.alerts.channels import KINDS, Destination, Fate, web
from dashboard.core.refusal import Refusal
from tests.alerts.channels.sending import failure, send
from tests.standins.services import Webhook


@pytest.fixture(params=["slack", "teams", "webhook"])
def service(request):
    return request.param, request.getfixturevalue(request.param)


def test_a_long_url_is_used_byte_for_byte(service):
    """D5"""
    kind, server = service
    path = f"/a%2Fb%2fc//{'x' * 550}?sp=%2Frun&b=1+2&a=&sig=A-b_c%3D~"
    send(kind, f" {server.origin}{path}\n")
    assert server.messages[0].path == path


@pytest.mark.parametrize("status", [302, 400, 404, 500])
def test_a_failure_never_repeats_the_url_even_when_the_server_does(service, status, caplog):
    """S3"""
    kind, server = service
    caplog.set_level(logging.DEBUG)
    server.fail(status, f"No {server.url} " * 20_000, headers={"Location": server.url})
    failed = failure(kind, server.url)
    assert failed.reason.startswith(f"HTTP {status}") and len(failed.reason) < 100
    assert "marker" not in "".join(traceback.format_exception(failed)) + caplog.text
    assert len(server.attempts) == 1


def test_an_unforeseen_error_is_logged_without_its_text(webhook, monkeypatch, caplog):
    """S3"""

    def broken(url, *_):
        raise ValueError(url)

    monkeypatch.setattr(web, "post", broken)
    failed = failure("webhook", webhook.url)
    assert failed.fate is Fate.RETRY and "ValueError" in caplog.text
    assert "marker" not in "".join(traceback.format_exception(failed)) + caplog.text


def test_a_destination_does_not_show_itself():
    assert repr(Destination("https://example.com/marker", "marker")) == "Destination()"


@pytest.mark.parametrize(
    ("status", "fate"),
    [(308, "retry"), (404, "retry"), (410, "broken"), (413, "rejected"), (503, "retry")],
)
def test_the_status_decides_the_fate(webhook, status, fate):
    webhook.fail(status)
    assert failure("webhook", webhook.url).fate == fate


@pytest.mark.parametrize(("header", "seconds"), [("30", 30), ("-5", None), ("abc", None)])
def test_retry_after_is_passed_on(slack, header, seconds):
    slack.throttle(header)
    failed = failure("slack", slack.url)
    assert (failed.fate, failed.retry_after) == (Fate.RETRY, seconds)


@pytest.mark.parametrize("manner", ["hang", "drip"])
def test_a_slow_server_is_cut_off_and_leaves_no_thread(webhook, short_deadline, manner):
    before = set(threading.enumerate())
    getattr(webhook, manner)()
    failed = failure("webhook", webhook.url)
    assert (failed.reason, failed.fate) == ("Timed out after 0.7 s.", Fate.RETRY)
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive()


def test_a_dropped_or_refused_connection_is_retried():
    with Webhook() as server:
        server.hang_up()
        dropped = failure("webhook", server.url)
    refused = failure("webhook", server.url)
    assert dropped.fate is refused.fate is Fate.RETRY
    assert refused.reason == "Could not connect."


def test_cookies_are_not_sent_back(webhook):
    webhook.fail(200, headers={"Set-Cookie": "session=1"})
    send("webhook", webhook.url)
    send("webhook", webhook.url)
    assert "cookie" not in webhook.messages[1].headers


@pytest.mark.parametrize(
    "target",
    [
        "",
        "example.com/marker",
        "http://example.com/marker",
        "http://localhost.example.com/marker",
        "ftp://example.com/marker",
        "https:///marker",
        "https://example.com:marker/",
        "https://example.com:99999/marker",
        "https://[marker/",
        "https://xn--/marker",
        "https://example.com/mar ker/marker",
        "https://example.com/a\r\nmarker",
        "https://example.com/a/../marker",
        "https://example.com/marker\0",
        "https://example.com/marker\ud800",
        pytest.param("https://example.com/marker" + "x" * 5000, id="too long"),
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(target):
    with pytest.raises(Refusal) as caught:
        KINDS["slack"].check(target)
    assert "marker" not in str(caught.value)


def test_a_hint_is_only_the_host():
    assert KINDS["teams"].hint("https://me:pw@example.com:443/a?sig=b") == "example.com"
