"""Reported calls in, errors out."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.db import transaction
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from ninja import Router, Schema, Status
from ninja.errors import HttpError

from dashboard import tasks
from dashboard.alerts import call_rules
from dashboard.api.auth import ingest_token
from dashboard.api.replies import PROBLEMS, Name, Problem, find_account
from dashboard.calls import errors
from dashboard.calls.events import Event
from dashboard.calls.ingest import MAX_EVENTS, ingest
from dashboard.core.periods import month_of
from dashboard.usage.sql import release_connection

router = Router(tags=["calls"])

MAX_BYTES = 5 * 1024 * 1024
MEGABYTES_DISCARDED = 100
# Writers take turns anyway. Waiting here holds neither a connection nor a parsed body.
_ingesting = threading.BoundedSemaphore(2)
_BODY = {
    "type": "object",
    "required": ["events"],
    "properties": {
        "events": {"type": "array", "maxItems": MAX_EVENTS, "items": Event.model_json_schema()}
    },
}


class RefusedEvent(Schema):
    index: int
    cause: str


class Acknowledgement(Schema):
    accepted: int
    duplicates: int
    refused: list[RefusedEvent]


class ErrorRow(Schema):
    code: str
    status: int | None
    source: errors.Source
    count: int


class Errors(Schema):
    errors: list[ErrorRow]


@router.post(
    "/events",
    auth=ingest_token,
    response={frozenset({200, 422}): Acknowledgement, frozenset({400, 401, 413}): Problem},
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/json": {"schema": _BODY}}}
    },
)
def report_events(request: HttpRequest) -> Status[dict[str, Any]] | StreamingHttpResponse:
    """Good events are committed before the answer. It is 422 only if every one was refused."""
    release_connection()
    if (body := _body(request)) is None:
        return _too_large(request)
    with _ingesting:
        events, now = _events(body), timezone.now()
        with transaction.atomic():
            receipt = ingest(events, now)
            owed = call_rules.on_arrival(receipt.stored, now)
    if owed:  # In a thread of its own, since a broker that is down makes it wait.
        threading.Thread(target=tasks.hasten_delivery, daemon=True).start()
    answer = {
        "accepted": len(receipt.stored),
        "duplicates": receipt.duplicates,
        "refused": [{"index": index, "cause": cause} for index, cause in receipt.refused.items()],
    }
    return Status(422 if events and len(receipt.refused) == len(events) else 200, answer)


@router.get("/errors", response={200: Errors, **PROBLEMS})
def list_errors(request: HttpRequest, account: Name = "") -> dict[str, Any]:
    """This UTC month's errors, for one account or for all."""
    account_id = find_account(account).pk if account else None
    return {"errors": errors.totals(errors.Scope(month_of(timezone.now()), account_id))}


def _body(request: HttpRequest) -> bytes | None:
    """None if it is too large."""
    length = request.META.get("CONTENT_LENGTH", "")
    if length.isdecimal() and int(length[:20]) > MAX_BYTES:
        return None
    try:
        body: bytes = _stream(request).read(MAX_BYTES + 1)
    except OSError:
        raise HttpError(400, "The body was cut short.") from None
    return body if len(body) <= MAX_BYTES else None


def _stream(request: HttpRequest) -> Any:
    """Django takes a chunked body to be empty, though the server can read it."""
    return request.META["wsgi.input"] if request.META.get("wsgi.input_terminated") else request


def _too_large(request: HttpRequest) -> StreamingHttpResponse:
    """Answer first, then let the sender finish: many read no answer until they have."""
    answer = b'{"detail": "The body is larger than 5 MB. Send fewer events at a time."}'

    def answer_then_discard() -> Iterator[bytes]:
        yield answer
        with suppress(OSError):
            for _ in range(MEGABYTES_DISCARDED):
                if not _stream(request).read(1024 * 1024):
                    break

    headers = {"Content-Type": "application/json", "Content-Length": len(answer)}
    return StreamingHttpResponse(answer_then_discard(), status=413, headers=headers)


def _events(body: bytes) -> list[object]:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        raise HttpError(400, "The body is not valid, uncompressed JSON.") from None
    events = document.get("events") if isinstance(document, dict) else None
    if not isinstance(events, list):
        raise HttpError(400, 'The body must be {"events": [...]}.')
    if len(events) > MAX_EVENTS:
        raise HttpError(413, f"A request takes at most {MAX_EVENTS:,} events.")
    return events
