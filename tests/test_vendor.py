import gzip
import json
import logging
import socket
import subprocess
import sys

import pytest

from dashboard import vendor as exchange
from dashboard.core.failures import Remedy
from dashboard.core.origins import check_url
from dashboard.core.refusal import Refusal
from dashboard.vendor import BODY_LIMIT, Request, fetch, submit


@pytest.fixture
def acme(vendor):
    return vendor.add("acme", key="sk/marker+0123456789", used={"search": 790}, per_minute=120)


@pytest.fixture
def poll(vendor, acme):
    return lambda **auth: fetch(Request(vendor.usage_url, acme.key, **auth))


def test_a_reading_comes_with_the_rate_limit_and_its_times(poll, acme):
    response = poll()
    assert json.loads(response.text)["quotas"]["search"]["used"] == 790
    assert response.rate_limit == 120
    assert response.sent_at <= acme.usage_calls[0].at <= response.received_at


def test_the_key_can_travel_in_another_header(vendor, poll):
    vendor.key_header = "X-API-Key"
    assert poll().message == "header.X-API-Key: Field required"
    assert poll(auth_name="X-API-Key", auth_prefix="").rate_limit == 120


def test_a_key_in_the_query_reaches_no_log(vendor, poll, caplog):
    vendor.key_parameter = "api_key"
    with caplog.at_level(logging.DEBUG):
        assert poll(auth_style="query", auth_name="api_key").rate_limit == 120
    assert "marker" not in caplog.text


@pytest.mark.parametrize("status", [200, 401, 429])
def test_an_echoed_key_is_taken_out(poll, acme, status):
    """S2."""
    acme.reply(status, {"detail": {"code": acme.key, "message": f"Bad key {acme.key}"}})
    outcome = repr(poll())
    assert "Bad key [redacted]" in outcome
    assert "marker" not in outcome


def test_a_key_that_cannot_be_sent_is_parked_and_not_quoted(vendor):
    request = Request(vendor.usage_url, "marker\nmarker")
    failure = fetch(request)
    assert (failure.code, failure.remedy) == ("unsendable_key", Remedy.PARK)
    assert "marker" not in repr((request, failure))


def test_a_refusal_is_classified(poll, acme):
    acme.fail("rate_limit_exceeded", retry_after=3600)
    failure = poll()
    assert (failure.status, failure.code, failure.retry_after) == (429, "rate_limit_exceeded", 3600)


def test_redirects_are_not_followed_nor_cookies_kept(vendor, poll, acme):
    acme.reply(307, headers={"Location": vendor.usage_url, "Set-Cookie": "session=1"})
    assert poll().code == "redirect"
    poll()
    assert [call.headers.get("Cookie") for call in acme.usage_calls] == [None, None]


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_a_body_is_limited_as_sent_and_once_inflated(poll, acme, encoding):
    for size in (BODY_LIMIT, BODY_LIMIT + 1):
        body = gzip.compress(b" " * size) if encoding == "gzip" else b" " * size
        acme.reply(200, body, headers={"Content-Encoding": encoding})
    assert len(poll().text) == BODY_LIMIT
    assert poll().code == "body_too_large"


def test_a_huge_error_page_keeps_its_status_and_wait(poll, acme):
    acme.reply(503, "x" * 2 * BODY_LIMIT, headers={"Retry-After": "30"})
    failure = poll()
    assert (failure.code, failure.retry_after) == ("http_503", 30)


@pytest.mark.parametrize("fault", [{"delay": 60}, {"drip": 0.02}])
def test_the_deadline_covers_the_whole_exchange(poll, acme, monkeypatch, fault):
    monkeypatch.setattr(exchange, "DEADLINE_SECONDS", 0.1)
    acme.reply(**fault)
    assert poll().code == "timeout"


def test_accounts_that_hang_delay_no_other(vendor, acme):
    slow = vendor.add("slow")
    slow.hang(times=None)
    keys = [slow.key] * 150 + [acme.key]
    *hanging, quick = submit(Request(vendor.usage_url, key) for key in keys)
    assert quick.result().rate_limit == 120
    assert not any(future.done() for future in hanging)
    for future in hanging:
        future.cancel()


def test_a_refused_connection_has_its_own_code():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        failure = fetch(Request(f"http://127.0.0.1:{unlistening.getsockname()[1]}/", "key"))
    assert (failure.status, failure.code, failure.remedy) == (None, "connect_error", Remedy.RETRY)


def test_a_failed_handshake_has_its_own_code(vendor):
    assert fetch(Request(vendor.usage_url.replace("http", "https"), "key")).code == "tls_error"


def test_an_unknown_host_has_its_own_code(monkeypatch):
    def unresolvable(*args, **kwargs):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unresolvable)
    monkeypatch.setenv("no_proxy", "*")
    assert fetch(Request("https://vendor.invalid/v1/usage", "key")).code == "dns_error"


def test_https_goes_through_the_proxy_which_never_sees_the_key(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(10)
        monkeypatch.setenv("https_proxy", f"127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "localhost")
        [future] = submit([Request("https://proxied.invalid/v1/usage", "marker")])
        with proxy.accept()[0] as connection:
            asked = connection.recv(4096)
            connection.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
    assert asked.startswith(b"CONNECT proxied.invalid:443 ")
    assert b"marker" not in asked
    assert future.result().code == "connect_error"


@pytest.mark.parametrize("url", ["https://a.example/u", "http://localhost:1", "http://[::1]/"])
def test_https_and_loopback_urls_are_accepted(url):
    assert check_url(url) is None


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://a.example/u", "unencrypted"),
        ("http://127.0.0.1.a.example/", "unencrypted"),
        ("https://user:password@a.example/", "password"),
        ("a.example", "must start with"),
        ("https://a.example:port/", "port"),
        ("https://a.example/\n", "control"),
    ],
)
def test_other_urls_are_refused_with_the_cause(url, cause):
    with pytest.raises(Refusal, match=cause):
        check_url(url)


def test_a_refused_url_is_never_called(vendor, acme):
    failure = fetch(Request(vendor.usage_url.replace("//", "//user@"), acme.key))
    assert (failure.code, failure.remedy, acme.polls) == ("invalid_url", Remedy.HALT, 0)


def test_a_process_loads_httpx_late_and_exits_quietly(vendor, acme):
    script = (
        "import sys; from dashboard.vendor import *; print('httpx' in sys.modules);"
        f"print(fetch(Request({vendor.usage_url!r}, {acme.key!r})).rate_limit)"
    )
    done = subprocess.run([sys.executable, "-Wall", "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("False\n120\n", "")
