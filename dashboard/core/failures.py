"""Why a call to the vendor failed, and whether it may be made again."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import StrEnum

CODE_LENGTH = 64
MESSAGE_LENGTH = 300
# Quotas reset within a month, so nothing is worth a longer wait.
LONGEST_RETRY_AFTER = 31 * 86400.0


class Remedy(StrEnum):
    RETRY = "retry"  # soon, backing off
    WAIT = "wait"  # at the usual interval
    PARK = "park"  # this key is not sent again
    HALT = "halt"  # this request is not sent again unchanged


@dataclass(frozen=True, slots=True)
class Failure:
    """`status` is None when no response came. `retry_after` is in seconds."""

    status: int | None
    code: str
    message: str
    remedy: Remedy
    retry_after: float | None = None


REMEDIES = {
    "invalid_api_key": Remedy.PARK,
    "key_limit_reached": Remedy.PARK,
    "document_not_found": Remedy.HALT,
    "invalid_request": Remedy.HALT,
    "rate_limit_exceeded": Remedy.RETRY,
    "monthly_quota_exceeded": Remedy.WAIT,
    "overage_limit_exceeded": Remedy.WAIT,
    "quota_service_unavailable": Remedy.RETRY,
    "search_failed": Remedy.RETRY,
}


def classify(status: int, headers: Mapping[str, str], text: str, now: datetime) -> Failure:
    """Judge a response that is not a success: by `detail.code`, then by status."""
    document = _json_object(text)
    detail = document.get("detail")
    code = _vendor_code(detail)
    # A proxy's JSON may have a `detail` too, but FastAPI's has nothing else.
    remedy = REMEDIES.get(code) or _remedy(status, code, fastapi=list(document) == ["detail"])
    wait = next((value for name, value in headers.items() if name.lower() == "retry-after"), None)
    return Failure(
        status=status,
        code=code or ("redirect" if 300 <= status < 400 else f"http_{status}"),
        message=one_line(_message(detail, text)) or f"HTTP {status}",
        remedy=remedy,
        retry_after=retry_after(wait, now),
    )


def retry_after(value: str | None, now: datetime) -> float | None:
    """The seconds that a Retry-After header asks for, or None if it is not valid."""
    value = (value or "").strip()
    if value.isascii() and value.isdigit():
        return min(float(value), LONGEST_RETRY_AFTER)
    try:
        moment = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
    return min(max(seconds, 0.0), LONGEST_RETRY_AFTER)


def one_line(text: str, length: int = MESSAGE_LENGTH) -> str:
    """Text from outside as one bounded line of printable characters."""
    text = text[: length * 20]
    if not text.isprintable():
        text = "".join(each if each.isprintable() else " " for each in text)
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def _remedy(status: int, code: str, fastapi: bool) -> Remedy:
    """Only the vendor itself can condemn a key or a request; a proxy's refusal may pass."""
    if status >= 500 or status == 408 or (status == 429 and not code):
        return Remedy.RETRY
    if status == 401 and (code or fastapi):
        return Remedy.PARK
    if (status in (403, 404, 422) and code) or (status == 422 and fastapi):
        return Remedy.HALT
    return Remedy.WAIT


def _json_object(text: str) -> dict[str, object]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _vendor_code(detail: object) -> str:
    code = detail.get("code") if isinstance(detail, dict) else None
    return one_line(code, CODE_LENGTH) if isinstance(code, str) else ""


def _message(detail: object, text: str) -> str:
    match detail:
        case str(message) | {"message": str(message)}:
            return message
        case list():
            return "; ".join(_field_error(error) for error in detail[:5])
    title = re.search(r"<title>([^<]*)", text, re.IGNORECASE)
    return title[1] if title else text


def _field_error(error: object) -> str:
    """Where and what, leaving out `input`, which echoes the request."""
    match error:
        case {"loc": list(place), "msg": str(message)}:
            return f"{'.'.join(map(str, place))}: {message}"
    return "Invalid field"
