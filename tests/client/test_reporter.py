import asyncio
import gc
import gzip
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

import quotaboard_client
from accounts.crypto import fingerprint
from quotaboard_client import Reporter, Vendor, labelled
from tests.running import wait_for


class Board(ThreadingHTTPServer):
    """Keeps what is posted, once `open` is set. It answers with `statuses` first."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.events, self.statuses, self.refused, self.open = [], [], [], threading.Event()
        self.open.set()

    def seen(self, *names):
        return [tuple(event.get(name) for name in names) for event in self.events]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        board = self.server
        events = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["events"]
        board.open.wait()
        status = board.statuses.pop(0) if board.statuses else 200
        board.events += events * (status == 200)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"refused": board.refused}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def board():
    with Board() as board:
        threading.Thread(target=board.serve_forever, args=[0.01]).start()
        yield board
        board.open.set()
        board.shutdown()


@pytest.fixture
def reporter(board):
    return Reporter(board.url, "token", capacity=20)


@pytest.fixture
def theirs(vendor):
    return vendor.add("acme")


@pytest.fixture
def options(vendor, theirs):
    return {"base_url": vendor.url, "headers": {"Authorization": f"Bearer {theirs.key}"}}


@pytest.fixture
def api(reporter, options):
    with httpx.Client(**options) as client:
        yield reporter.attach(client, account="acme", application="intake")


def search(api, query="fine", **options):
    return api.post("/v1/search", json={"query": query}, **options)


def test_a_call_is_described_with_no_key_query_parameter_or_text(api, theirs, reporter, board):
    with labelled(batch="night"), labelled(correlation_id=7):
        search(api, "MARKER", params={"q": "MARKER"})
    api.get("/v1/documents/main/MARKER", headers={"X-Correlation-ID": "case"})
    theirs.fail("rate_limit_exceeded", retry_after=12, to="search")
    search(api)
    theirs.reply(401, {"detail": {"code": theirs.key, "message": "MARKER"}}, to="search")
    search(api)
    assert reporter.flush()
    assert board.seen("operation", "status", "code", "retry_after", "correlation_id", "batch") == [
        ("search", 200, None, None, "7", "night"),
        ("document", 200, None, None, "case", None),
        ("search", 429, "rate_limit_exceeded", 12, None, None),
        ("search", 401, None, None, None, None),
    ]
    assert board.seen("key", "rate_limit")[0] == (fingerprint(theirs.key), 600)
    assert not any(text in str(board.events) for text in ("MARKER", theirs.key, "The text"))


def test_attaching_again_reports_once_and_a_key_given_as_a_label_is_hidden(
    api, theirs, reporter, board
):
    search(reporter.attach(api, account="acme", key=theirs.key))
    search(reporter.attach(api, account="acme", key="prod"))
    search(reporter.attach(api, account="acme", host="vendor.example"))
    assert reporter.flush()
    assert board.seen("key") == [(fingerprint(theirs.key),), ("prod",)]


@pytest.mark.parametrize(
    "host", ["Vendor.example", "vendor.example:8443", "https://vendor.example/v1"]
)
def test_a_host_may_be_given_as_any_address(reporter, board, host):
    client = httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200)))
    reporter.attach(client, account="acme", host=host)
    client.get("https://vendor.example:8443/v1/search")
    client.get("https://other.example/v1/documents")
    assert reporter.flush()
    assert board.seen("operation") == [("search",)]


def test_paths_and_job_fields_are_options(reporter, board):
    body = {"task": {"ref": 5, "phase": "BROKEN"}}
    transport = httpx.MockTransport(lambda request: httpx.Response(200, json=body))
    vendor = Vendor({"job": "^GET /t/"}, "task.ref", "task.phase", failed=["broken"])
    client = reporter.attach(httpx.Client(transport=transport), account="acme", vendor=vendor)
    client.get("http://vendor.example/t/5")
    assert reporter.flush()
    assert board.seen("operation", "job_id", "job_state") == [("job", "5", "failed")]


def test_a_call_with_no_response_is_reported_and_still_raises(api, theirs, reporter, board):
    theirs.hang(to="search")
    with pytest.raises(httpx.ReadTimeout):
        search(api, timeout=httpx.Timeout(5, read=0.05))
    assert reporter.flush()
    assert board.seen("status", "code") == [(None, "no_response")]


def raise_own_error(response):
    raise LookupError(response.status_code)


@pytest.mark.parametrize("hook", [httpx.Response.raise_for_status, raise_own_error])
def test_a_hook_that_raises_does_not_hide_the_call(api, reporter, board, hook):
    api.event_hooks["response"] = [hook]
    with pytest.raises((httpx.HTTPStatusError, LookupError)):
        search(api, "fail")
    assert reporter.flush()
    assert board.seen("status", "code") == [(500, "search_failed")]


def test_a_stream_is_left_for_the_application_to_read_or_not(api, reporter, board):
    missing = "/v1/documents/main/missing"
    with api.stream("GET", missing) as response:
        assert not response.is_stream_consumed
        assert b"document_not_found" in b"".join(response.iter_bytes())
    with api.stream("GET", missing):
        pass
    api.send(api.build_request("GET", missing), stream=True)
    gc.collect()
    assert reporter.flush()
    assert board.seen("status", "code") == [(404, "document_not_found"), (404, None), (404, None)]


def test_a_compressed_stream_is_understood(reporter, board):
    def answer(request):
        body = iter([gzip.compress(b'{"detail": {"code": "odd"}}')])
        return httpx.Response(400, headers={"Content-Encoding": "gzip"}, content=body)

    client = reporter.attach(httpx.Client(transport=httpx.MockTransport(answer)), account="acme")
    with client.stream("GET", "http://vendor.example/") as response:
        response.read()
    assert reporter.flush()
    assert board.seen("code") == [("odd",)]


def test_async_calls_keep_their_own_labels_and_a_cancelled_one_is_reported(
    options, theirs, reporter, board
):
    async def ask(api, name):
        with labelled(correlation_id=name):
            async with api.stream("POST", "/v1/answers", json={"question": name}) as response:
                await response.aread()
            await api.get(f"/v1/answers/{response.json()['job_id']}")

    async def main():
        async with reporter.attach(httpx.AsyncClient(**options), account="acme") as api:
            await asyncio.gather(ask(api, "fine"), ask(api, "fail"))
            theirs.hang(to="search")
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(search(api), 0.05)

    # Playwright may have left a loop running in this thread.
    thread = threading.Thread(target=asyncio.run, args=[main()])
    thread.start()
    thread.join()
    assert reporter.flush()
    assert set(board.seen("correlation_id", "status", "job_state")) == {
        *(("fine", 202, "pending"), ("fine", 200, "succeeded")),
        *(("fail", 202, "pending"), ("fail", 200, "failed")),
        (None, None, None),
    }


def test_while_quotaboard_hangs_calls_go_on_and_the_overflow_is_counted(api, reporter, board):
    board.open.clear()
    search(api)
    assert not reporter.flush(0.05)
    assert all(search(api).status_code == 200 for _ in range(24))
    board.open.set()
    assert reporter.flush()
    assert (reporter.sent, reporter.dropped, len(board.events)) == (20, 5, 20)


@pytest.mark.parametrize("outage", [503, 404])
def test_reports_wait_out_an_outage_but_not_a_refusal(api, reporter, board, caplog, outage):
    board.statuses = [outage, 200, 401]
    search(api)
    assert not reporter.flush()
    assert f"waiting: Quotaboard answered HTTP {outage}" in caplog.text
    wait_for(lambda: reporter.sent)
    search(api)
    assert reporter.flush()
    board.refused = [{"index": 0, "cause": "account is not the name of any account."}]
    search(api)
    assert reporter.flush()
    assert (reporter.sent, reporter.dropped) == (1, 2)
    assert "HTTP 401" in caplog.text
    assert "not the name of any account" in caplog.text


def test_a_faulty_option_never_reaches_the_application(api, reporter):
    reporter.attach(api, account="acme", vendor=Vendor({"search": "("}))
    assert search(api).status_code == 200
    assert reporter.dropped == 1


PROGRAM = """
import multiprocessing, os, sys, httpx
from quotaboard_client import Reporter, labelled

missing = httpx.MockTransport(lambda _: httpx.Response(404, content=iter([b""])))
api = httpx.Client(transport=missing)
Reporter(sys.argv[1], "token", interval=3600).attach(api, account="acme")

def call(name):
    with labelled(correlation_id=name):
        return api.send(api.build_request("GET", "http://vendor.example/"), stream=name == "open")

call("parent")
left_open = call("open")
if not os.fork():
    call("fork")
    sys.exit()
os.wait()
child = multiprocessing.get_context("fork").Process(target=call, args=["multiprocessing"])
child.start()
child.join()
"""


def run_program(url):
    environment = os.environ | {"PYTHONPATH": str(Path(quotaboard_client.__file__).parents[1])}
    command = [sys.executable, "-W", "ignore", "-c", PROGRAM, url]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def test_every_process_sends_its_own_calls_as_it_exits(board):
    assert run_program(board.url).stderr == ""
    expected = [("fork",), ("multiprocessing",), ("open",), ("parent",)]
    assert sorted(board.seen("correlation_id")) == expected


def test_a_program_exits_cleanly_while_quotaboard_is_down(board):
    board.statuses = [503] * 10
    result = run_program(board.url)
    assert result.returncode == 0
    assert "Traceback" not in result.stderr
    assert "could not be sent before the exit" in result.stderr
