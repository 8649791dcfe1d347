"""One call that an application made to the vendor, as it is reported."""

import hashlib
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from accounts.models.key import MAX_KEY_LENGTH
from dashboard.core.failures import LONGEST_RETRY_AFTER
from dashboard.core.refusal import Refusal

NO_RESPONSE = 0
METERED = ("search", "document", "answer")
QUOTA_REFUSED, CAP_REFUSED = "monthly_quota_exceeded", "overage_limit_exceeded"
KEY_REFUSED = "invalid_api_key"
REFUSALS = (QUOTA_REFUSED, CAP_REFUSED, KEY_REFUSED)
EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
CLOCK_SKEW = timedelta(days=1)

_PRINTABLE = r"^[^\x00]*$"
Name = Annotated[str, Field(max_length=100, pattern=_PRINTABLE)]
Label = Annotated[str, Field(max_length=200, pattern=_PRINTABLE)]
_WORDS = ("operation", "job_state")
_CAUSES = {
    "missing": "is required",
    "string_pattern_mismatch": "contains a NUL character",
    "string_unicode": "is not valid Unicode",
}
_EXPECTED = {
    "status": "must be an HTTP status from 100 to 599, or null if no response came",
    "time": "must be written like 2027-01-18T09:30:02Z, or be a Unix time",
    "operation": "must be search, document, answer, job or other",
    "job_state": "must be pending, succeeded or failed",
    "retry_after": "must be a number of seconds, from 0 to 31 days",
    "duration_ms": "must be a number of milliseconds, from 0 to a billion",
}


class Event(BaseModel):
    """`time` is when the call was sent. `status` is null when no response came."""

    model_config = ConfigDict(
        coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False
    )

    id: Annotated[Label, Field(min_length=1)]
    time: datetime
    account: Label
    status: Annotated[int, Field(ge=100, le=599)] | None
    application: Name = ""
    key: Annotated[str, Field(max_length=MAX_KEY_LENGTH, pattern=_PRINTABLE)] = ""
    operation: Literal["search", "document", "answer", "job", "other"] = "other"
    code: Name = ""
    retry_after: Annotated[float, Field(ge=0, le=LONGEST_RETRY_AFTER)] | None = None
    duration_ms: Annotated[float, Field(ge=0, le=1e9)] | None = None
    rate_limit: Annotated[int, Field(ge=0, le=10**9)] | None = None
    correlation_id: Label = ""
    batch: Label = ""
    job_id: Label = ""
    job_state: Literal["", "pending", "succeeded", "failed"] = ""

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = {name: value for name, value in given.items() if value is not None and value != ""}
        if "status" in given:
            fields.setdefault("status", None)
        for name in _WORDS:
            if isinstance(word := fields.get(name), str):
                fields[name] = word.strip().lower()
        return fields


class Report:
    """An event on its way into the database."""

    __slots__ = ("account_id", "code", "digest", "event", "status", "time")

    def __init__(self, event: Event, account_id: int) -> None:
        self.event, self.account_id = event, account_id
        self.time = event.time.astimezone(UTC)
        self.status = event.status or NO_RESPONSE
        self.code = _error_code(event)
        digest = hashlib.blake2b(event.id.encode(), digest_size=8).digest()
        self.digest = int.from_bytes(digest, signed=True)

    @property
    def served(self) -> bool:
        return 200 <= self.status < 300

    @property
    def units(self) -> int:
        """A job that is known by its id has its refund entered apart, whenever it fails."""
        event = self.event
        refunded = event.job_state == "failed" and not event.job_id
        return int(self.served and event.operation in METERED and not refunded)


def read_event(given: object, now: datetime) -> Event:
    """The refusal never quotes a value, which might be a key."""
    try:
        event = Event.model_validate(given)
    except ValidationError as error:
        fault = error.errors(include_url=False, include_input=False)[0]
        if not fault["loc"]:
            raise Refusal("An event must be a JSON object of valid text.") from None
        name = str(fault["loc"][0])
        cause = _CAUSES.get(fault["type"]) or _EXPECTED.get(name)
        raise Refusal(f"{name} {cause}." if cause else f"{name}: {fault['msg']}.") from None
    if event.time.tzinfo is None:
        event.time = event.time.replace(tzinfo=UTC)
    if event.time < EARLIEST:
        raise Refusal(f"time is before {EARLIEST.year}.")
    if event.time > now + CLOCK_SKEW:
        raise Refusal("time is more than a day in the future; check the sender's clock.")
    return event


def _error_code(event: Event) -> str:
    if event.status is None:
        return event.code or "no_response"
    if event.status >= 400:
        return event.code or f"http_{event.status}"
    return (event.code or "job_failed") if event.job_state == "failed" else ""
