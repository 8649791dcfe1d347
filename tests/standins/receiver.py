"""A loopback HTTP server that records what is posted to it and can be told to misbehave."""

import json
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG, DRIP, HANG_UP = "hang", "drip", "hang up"


@dataclass
class Answer:
    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes
    at: float  # time.monotonic()
    status: int | None = None

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()


class Recorder:
    """`attempts` holds all that arrived, and `messages` what was accepted."""

    def __init__(self):
        self.attempts, self.messages = [], []
        self._script, self._always = deque(), None
        self._changed = threading.Condition()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def script(self, step, times=1):
        """Misbehave so for the next attempts or, with `times=None`, until `recover()`."""
        if times is None:
            self._always = step
        else:
            self._script.extend([step] * times)

    def hang(self, times=1):
        self.script(HANG, times)

    def drip(self, times=1):
        self.script(DRIP, times)

    def hang_up(self, times=1):
        self.script(HANG_UP, times)

    def recover(self):
        self._script.clear()
        self._always = None

    def wait_for(self, count=1, timeout=20, of="messages"):
        seen = getattr(self, of)
        with self._changed:
            if not self._changed.wait_for(lambda: len(seen) >= count, timeout):
                raise AssertionError(f"{len(seen)} of {count} {of} after {timeout} s")
        return list(seen)

    def _next_step(self):
        return self._script.popleft() if self._script else self._always

    def _record(self, seen, item):
        with self._changed:
            seen.append(item)
            self._changed.notify_all()


class Receiver(Recorder):
    """Subclasses give `path`, and `judge(post)`, which answers as the service would."""

    path = "/"

    def __init__(self, port=0):
        super().__init__()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.receiver = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.origin + self.path
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def fail(self, status, body="", times=1, headers=None):
        self.script(Answer(status, body, headers or {}), times)

    def throttle(self, seconds, times=1):
        self.fail(429, "rate_limited", times, {"Retry-After": str(seconds)})

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _receive(self, post):
        with self._changed:
            step = self._next_step() or self._judge(post)
            post.status = getattr(step, "status", None)
            self._record(self.attempts, post)
            if post.status and post.status < 300:
                self._record(self.messages, post)
            return step

    def _judge(self, post):
        try:
            return self.judge(post)
        except (AssertionError, LookupError, TypeError, ValueError):
            return Answer(400, "invalid_payload")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        step = receiver._receive(Post(self.path, headers, body, time.monotonic()))
        with suppress(OSError):
            if step == HANG:
                self.rfile.read(1)
            elif step == DRIP:
                self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                while not receiver._closing.wait(0.05):
                    self.wfile.write(b".")
            elif step != HANG_UP:
                self._answer(step)

    do_GET = do_POST

    def _answer(self, answer):
        body = answer.body.encode()
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
