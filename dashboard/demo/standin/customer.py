"""An account as the vendor sees it: keys, counters, jobs, and what it was asked."""

import json
import math
import time
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from dashboard.demo.standin.ledger import Ledger

JOB_LIMIT = timedelta(minutes=15)
CALLS_KEPT = 10_000


@dataclass(slots=True)
class Reply:
    """A response out of the ordinary. With no status, it is the usual one but late or cut."""

    status: int | None = None
    body: Any = ""  # text or bytes as they are; anything else as JSON
    headers: Mapping[str, str] = field(default_factory=dict)
    times: int | None = 1  # None is until `recover`
    to: str = "usage"  # or search, document, answer, job
    delay: float = 0.0  # seconds before the headers; math.inf hangs
    drip: float = 0.0  # seconds before each byte of the body
    cut: bool = False  # do the work, then drop the connection

    @property
    def content(self) -> bytes:
        if isinstance(self.body, bytes):
            return self.body
        return (self.body if isinstance(self.body, str) else json.dumps(self.body)).encode()


@dataclass(frozen=True, slots=True)
class UsageCall:
    at: datetime
    key: str
    headers: Mapping[str, str]


@dataclass(slots=True)
class Job:
    created_at: datetime
    outcome: str  # "pending" never finishes
    state: str = "pending"
    failure_told: bool = False


class Customer(Ledger):
    def __init__(
        self,
        name: str,
        keys: list[str],
        *,
        plan: str = "launch",
        layout: str = "nested",
        per_minute: int = 600,
        key_limit: int | None = None,
        calls_kept: int = CALLS_KEPT,
        **ledger: Any,
    ) -> None:
        super().__init__(**ledger)
        self.name, self.keys, self.plan, self.layout = name, keys, plan, layout
        self.per_minute, self.key_limit = per_minute, key_limit
        self.revoked: set[str] = set()
        self.jobs: dict[str, Job] = {}
        self.polls = 0
        self.usage_calls: deque[UsageCall] = deque(maxlen=calls_kept)
        # Responses by status and code, to all but /v1/usage. A failed job counts once.
        self.tally: Counter[tuple[int, str | None]] = Counter()
        self._script: list[Reply] = []
        self._minute = self._calls_this_minute = 0

    @property
    def key(self) -> str:
        return self.keys[0]

    @property
    def errors(self) -> dict[tuple[int, str | None], int]:
        return {
            (status, code): count
            for (status, code), count in self.tally.items()
            if code or status >= 300
        }

    def revoke(self, key: str | None = None) -> None:
        self.revoked.add(key or self.key)

    def reply(self, status: int | None = None, body: Any = "", **options: Any) -> None:
        """Queue a Reply for the next call."""
        self._script.append(Reply(status, body, **options))

    def fail(self, code: str, retry_after: object = None, **options: Any) -> None:
        """Queue one of the vendor's documented errors."""
        self._script.append(error(code, retry_after, **options))

    def hang(self, **options: Any) -> None:
        self.reply(delay=math.inf, **options)

    def recover(self) -> None:
        self._script.clear()

    def scripted(self, operation: str) -> Reply | None:
        """Take the next queued Reply to this operation."""
        reply = next((each for each in self._script if each.to == operation), None)
        if reply and reply.times is not None:
            reply.times -= 1
            if reply.times <= 0:
                self._script.remove(reply)
        return reply

    def admit(self, key: str) -> Reply | None:
        """Count a call against the minute, and return its refusal if it has one."""
        if key in self.revoked:
            return error("invalid_api_key")
        if self.key_limit is not None and key not in self._live_keys()[: self.key_limit]:
            return error("key_limit_reached")
        minute, second = divmod(int(time.time()), 60)
        self._calls_this_minute = self._calls_this_minute + 1 if minute == self._minute else 1
        self._minute = minute
        if self._calls_this_minute > self.per_minute:
            return error("rate_limit_exceeded", 60 - second)
        return None

    def settle(self, job: Job, state: str) -> None:
        job.state = state
        if state == "failed" and job.created_at >= self.period.start:
            self.refund("answers")

    def expire_jobs(self) -> None:
        for job in self.jobs.values():
            if job.state == "pending" and datetime.now(UTC) - job.created_at >= JOB_LIMIT:
                self.settle(job, "failed" if job.outcome == "pending" else job.outcome)

    def _live_keys(self) -> list[str]:
        return [key for key in self.keys if key not in self.revoked]


ERRORS = {
    "invalid_api_key": (401, "The API key is not valid."),
    "key_limit_reached": (403, "The plan allows no more keys."),
    "document_not_found": (404, "There is no such document."),
    "invalid_request": (422, "These filters cannot be combined."),
    "rate_limit_exceeded": (429, "Too many requests this minute."),
    "monthly_quota_exceeded": (429, "The monthly quota is used up."),
    "overage_limit_exceeded": (429, "The overage cap has been reached."),
    "search_failed": (500, "The search could not be completed."),
    "quota_service_unavailable": (503, "Metering is unavailable."),
}


def error(code: str, retry_after: object = None, **options: Any) -> Reply:
    status, message = ERRORS[code]
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Reply(status, {"detail": {"code": code, "message": message}}, headers, **options)
