"""Turning a request and its response into an event. Nothing else of either leaves the process."""

import hashlib
import json
import re
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

Event = dict[str, Any]
LONGEST_LABEL = 200
LONGEST_WAIT = 31 * 86400
_CODE = re.compile(r"[\w.:-]{1,100}")
_labels: ContextVar[Mapping[str, object]] = ContextVar("quotaboard_labels")


@dataclass(frozen=True)
class Vendor:
    """How to read the vendor's calls. Its paths and fields are undocumented: these are guesses."""

    # The first pattern found in "METHOD /path" names the operation.
    operations: Mapping[str, str] = field(
        default_factory=lambda: {
            "job": r"^GET .*/(answers?|jobs?)/[^/]+",
            "answer": r"^POST .*/answers?(/jobs?)?/?$",
            "search": r"/search(es)?/?$",
            "document": r"/documents?(/|$)",
        }
    )
    # Fields of the JSON body; a dot goes into an object.
    job_id: str = "job_id"
    job_state: str = "status"
    succeeded: Collection[str] = ("succeeded", "success", "completed", "done", "finished")
    failed: Collection[str] = ("failed", "error", "expired")
    key_headers: Collection[str] = ("Authorization", "X-API-Key")
    correlation_header: str = "X-Correlation-ID"


@contextmanager
def labelled(*, correlation_id: object = None, batch: object = None) -> Iterator[None]:
    """Label the calls that this thread or task makes inside the block."""
    given = {"correlation_id": correlation_id, "batch": batch}
    token = _labels.set({**_labels.get({}), **{k: v for k, v in given.items() if v is not None}})
    try:
        yield
    finally:
        _labels.reset(token)


class Call:
    """One call, from the moment that it is sent."""

    def __init__(self, request: httpx.Request, vendor: Vendor, constants: Event) -> None:
        self._vendor, self._request, self._began = vendor, request, time.monotonic()
        self.event: Event = {
            "id": uuid.uuid4().hex,
            "time": datetime.now(UTC).isoformat(),
            "status": None,
            "operation": "other",
            **constants,
        }
        labels = {"correlation_id": request.headers.get(vendor.correlation_header)}
        for name, value in {**labels, **_labels.get({})}.items():
            self.event[name] = _label(value)
        for operation, pattern in vendor.operations.items():
            if found := re.search(pattern, f"{request.method} {request.url.path}"):
                self.event.update(
                    operation=operation, job_id=_label(found.groupdict().get("job_id"))
                )
                break

    @property
    def needs_body(self) -> bool:
        return bool(self.event["status"] >= 400 or self.event["operation"] in ("answer", "job"))

    def answered(self, response: httpx.Response) -> None:
        limit = response.headers.get("X-RateLimit-Limit", "")
        self.event.update(
            status=response.status_code,
            retry_after=_seconds(response.headers.get("Retry-After", "")),
            rate_limit=int(limit) if re.fullmatch("[0-9]{1,9}", limit) else None,
        )
        self._conclude()

    def unanswered(self, error: BaseException) -> None:
        """A call that never connected cannot have been charged; any other may have been."""
        never_sent = httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout
        self.event["code"] = "connect_error" if isinstance(error, never_sent) else "no_response"
        self._conclude()

    def read(self, body: bytes) -> None:
        document = json.loads(body)
        if self.event["status"] >= 400:
            code = _field(document, "detail.code")
            if isinstance(code, str) and _CODE.fullmatch(code) and code != self._secret():
                self.event["code"] = code
            return
        vendor = self._vendor
        if isinstance(job_id := _field(document, vendor.job_id), str | int):
            self.event["job_id"] = _label(job_id)
        if isinstance(state := _field(document, vendor.job_state), str):
            ends = dict.fromkeys(map(str.lower, vendor.succeeded), "succeeded")
            ends |= dict.fromkeys(map(str.lower, vendor.failed), "failed")
            self.event["job_state"] = ends.get(state.lower(), "pending")

    def _conclude(self) -> None:
        self.event["duration_ms"] = round((time.monotonic() - self._began) * 1000, 1)
        # Only now, since httpx applies `auth=` while it sends.
        secret, label = self._secret(), self.event.get("key")
        if secret and (not label or secret in label.split()):
            self.event["key"] = hashlib.sha256(secret.encode()).hexdigest()[:16]

    def _secret(self) -> str:
        for name in self._vendor.key_headers:
            if words := self._request.headers.get(name, "").split():
                return str(words[-1])
        return ""


def _label(value: object) -> str | None:
    return None if value is None else str(value).replace("\0", "")[:LONGEST_LABEL]


def _field(document: Any, path: str) -> object:
    for name in path.split("."):
        document = document.get(name) if isinstance(document, dict) else None
    return document


def _seconds(retry_after: str) -> float | None:
    try:
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
            return min(float(retry_after), LONGEST_WAIT)
        wait = parsedate_to_datetime(retry_after) - datetime.now(UTC)
    except (ValueError, TypeError, OverflowError):
        return None
    return min(max(wait.total_seconds(), 0), LONGEST_WAIT)
