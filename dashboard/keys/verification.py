"""Asking the vendor whether a key still works: once a day, and on request."""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from accounts.models import ApiKey
from accounts.models.key import ApiKeyQuerySet
from dashboard import vendor
from dashboard.core import wording
from dashboard.core.codes import advice
from dashboard.core.failures import Failure, Remedy
from dashboard.core.mapping import Unreadable
from dashboard.core.readings import Meter
from dashboard.core.refusal import Refusal
from dashboard.keys import lifecycle
from dashboard.usage import bodies, status
from dashboard.usage.connection import probe
from dashboard.usage.models import AccountState

EVERY = timedelta(days=1)
RETRY_AFTER = timedelta(hours=1)
# The bounds of one run. There is a run a minute, with at most one call for each account.
MOST_KEYS = 100
MOST_SECONDS = 15

Status = ApiKey.Status


@dataclass(frozen=True, slots=True)
class Result:
    as_hoped: bool
    sentence: str


def verify(key: ApiKey) -> Result:
    """Send the key now, whatever its status, unless the vendor has asked its account to wait."""
    try:
        outcome = probe(key)
    except Refusal as refusal:
        return Result(False, str(refusal))
    failure = None if isinstance(outcome, vendor.Response) else outcome
    ApiKey.objects.filter(pk=key.pk).update(
        verify_requested=False,
        verify_error=failure.code if failure else "",
        verify_at=_next_check(failure, timezone.now()),
    )
    if failure and failure.remedy is Remedy.PARK and failure.status == 401:
        lifecycle.confirm_revoked(ApiKey.objects.filter(pk=key.pk))
    key.refresh_from_db()
    if isinstance(outcome, vendor.Response) and (doubt := _doubt(key, outcome.text)):
        return Result(
            False, f"The vendor accepts this key, but it may be another account's: {doubt}"
        )
    return _result(key, failure)


def request(keys: ApiKeyQuerySet) -> int:
    """Have the next runs verify these keys, even parked ones. Returns how many can be sent."""
    return keys.sendable().update(verify_requested=True)


def verify_due(now: datetime) -> None:
    deadline = time.monotonic() + MOST_SECONDS
    first_of_each_account = _due(now).order_by("account_id", "verify_at").distinct("account_id")
    due = ApiKey.objects.filter(pk__in=first_of_each_account.values("pk"))
    due = due.order_by("-verify_requested", "verify_at")
    for pk in due.values_list("pk", flat=True)[:MOST_KEYS]:
        if time.monotonic() > deadline:
            break
        if key := _claim(pk, now):
            verify(key)


def _due(now: datetime) -> ApiKeyQuerySet:
    state = AccountState.objects.filter(pk=OuterRef("account"))
    daily = Q(verify_at__lte=now, status__in=(Status.ACTIVE, Status.RETIRED), account__paused=False)
    daily &= ~Q(Exists(state.exclude(halted_request="")))
    waiting = Exists(state.filter(not_before__gt=now))
    return ApiKey.objects.sendable().filter(daily | Q(verify_requested=True), ~waiting)


def _claim(pk: int, now: datetime) -> ApiKey | None:
    """Of two workers, only one changes the row."""
    unclaimed = ApiKey.objects.filter(Q(verify_requested=True) | Q(verify_at__lte=now), pk=pk)
    if not unclaimed.update(verify_requested=False, verify_at=now + RETRY_AFTER):
        return None
    return ApiKey.objects.select_related("account__provider").filter(pk=pk).first()


def _doubt(key: ApiKey, body: str) -> str | None:
    """How the key's answer departs from the account's fresh reading. Bodies name no account."""
    now = timezone.now()
    [standing] = status.statuses(status.ranked(now).filter(pk=key.account_id), now)
    if standing.reading is None or standing.is_old or not key.in_service:
        return None
    try:
        answer, _ = bodies.read(key.account.provider, body, ())
    except Unreadable:
        return None
    for name, ours in standing.reading.quotas.items():
        if (theirs := answer.quotas.get(name)) and not _alike(ours, theirs):
            said, known = (wording.usage(name, each) for each in (theirs, ours))
            return f"it reads {name} as {said}, and {key.account} was just at {known}."
    return None


def _alike(one: Meter, other: Meter) -> bool:
    """Near enough for two readings a poll apart."""
    slack = max(one.used, other.used, one.limit or 0) / 20
    return one.limit == other.limit and abs(one.used - other.used) <= slack


def _next_check(failure: Failure | None, now: datetime) -> datetime | None:
    if failure and failure.remedy in (Remedy.PARK, Remedy.HALT):
        return None
    return now + (RETRY_AFTER if failure and failure.remedy is Remedy.RETRY else EVERY)


def _result(key: ApiKey, failure: Failure | None) -> Result:
    if failure is None and key.status == Status.RETIRED:
        return Result(False, "The vendor still accepts this key. Revoke it there.")
    if failure is None:
        return Result(True, "The vendor accepts this key.")
    if key.status == Status.REVOKED:
        return Result(True, "Confirmed revoked: the vendor answers 401. The secret is erased.")
    lead = "The vendor rejects this key" if failure.remedy is Remedy.PARK else "No verdict"
    return Result(False, f"{lead}: {failure.code}. {advice(failure.code, failure.status).action}")
