"""One process's buffer of events, and the thread that sends them."""

import json
import logging
import random
import threading
from collections import deque
from itertools import islice

import httpx

from quotaboard_client.describing import Event

logger = logging.getLogger("quotaboard_client")

BATCH = 500
TIMEOUT = 15
LONGEST_PAUSE = 30
# Any other failure may be a proxy's while Quotaboard restarts: some answer 404.
FINAL = (400, 401, 413)


class Outbox:
    def __init__(self, url: str, token: str, capacity: int, interval: float) -> None:
        self.sent = self.dropped = 0
        self._url, self._token, self._capacity, self._interval = url, token, capacity, interval
        # An event stays here until it is acknowledged. Its id makes a second sending harmless.
        self._events: deque[Event] = deque()
        self._changed = threading.Condition()
        self._hurry = threading.Event()
        self._thread: threading.Thread | None = None
        self._failures = 0
        self._complaint = ""

    def __len__(self) -> int:
        return len(self._events)

    def put(self, event: Event) -> None:
        with self._changed:
            if len(self._events) >= self._capacity:
                self.drop(1, "its buffer is full")
                return
            self._events.append(event)
            if len(self._events) == BATCH and not self._failures:
                self._hurry.set()
            self._changed.notify_all()
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, name="quotaboard", daemon=True)
                self._thread.start()

    def drop(self, count: int, cause: str) -> None:
        with self._changed:
            self.dropped += count
            self._complain(f"Reports were dropped: {cause}")

    def flush(self, timeout: float) -> bool:
        """Gives up at the first failure, so that an outage does not hold up an exit."""
        with self._changed:
            failures = self._failures
            self._hurry.set()
            self._changed.wait_for(lambda: not self._events or self._failures > failures, timeout)
            return not self._events

    def _run(self) -> None:
        http = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._events)
            backoff = min(2 ** min(self._failures, 10), LONGEST_PAUSE) * random.uniform(0.5, 1)
            self._hurry.wait(backoff if self._failures else self._interval)
            self._hurry.clear()
            try:
                http = http or httpx.Client(timeout=TIMEOUT)
                while self._events:
                    self._send(http)
            except Exception as error:
                with self._changed:
                    self._failures += 1
                    self._complain(f"Reports are waiting: {_cause(error)}")
                    self._changed.notify_all()

    def _send(self, http: httpx.Client) -> None:
        with self._changed:
            batch = list(islice(self._events, BATCH))
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        response = http.post(self._url, content=json.dumps({"events": batch}), headers=headers)
        if response.status_code in FINAL:
            causes = [_answer(response)] * len(batch)
        else:
            if response.status_code != 422:
                response.raise_for_status()
            causes = [each["cause"] for each in response.json()["refused"]]
        with self._changed:
            for _ in batch:
                self._events.popleft()
            self.sent += len(batch) - len(causes)
            if self._failures:  # So that the next outage is logged too.
                self._failures, self._complaint = 0, ""
            if causes:
                self.drop(len(causes), causes[0])
            self._changed.notify_all()

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            logger.warning("%s", complaint)


def _cause(error: Exception) -> str:
    """Never the error's text, which can quote the token."""
    if isinstance(error, httpx.HTTPStatusError):
        return _answer(error.response)
    return f"Quotaboard could not be reached ({type(error).__name__})"


def _answer(response: httpx.Response) -> str:
    advice = {401: "; check the ingest token", 404: "; check its URL"}.get(response.status_code, "")
    return f"Quotaboard answered HTTP {response.status_code}{advice}"
