"""Events for tests."""

from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from accounts.models import Token
from dashboard.calls import errors
from dashboard.calls.errors import Scope
from dashboard.calls.ingest import ingest
from dashboard.core.periods import month_of
from tests.factories import at

NOW = at("2027-01-18 09:30")
JANUARY = month_of(NOW)


def event(status=200, code=None, *, after=0, **fields):
    """A search by acme's application "intake", `after` seconds from now."""
    time = (timezone.now() + timedelta(seconds=after)).isoformat()
    usual = {"id": uuid4().hex, "time": time, "account": "acme", "application": "intake"}
    return usual | {"operation": "search", "status": status, "code": code} | fields


def submit(job_id, **fields):
    return event(202, operation="answer", job_id=job_id, job_state="pending", **fields)


def check(job_id, state, **fields):
    return event(operation="job", job_id=job_id, job_state=state, **fields)


def store(*events):
    receipt = ingest(events)
    assert receipt.refused == {}
    return receipt


def error_counts(period=JANUARY, **scope):
    return {(each.status, each.code): each.count for each in errors.totals(Scope(period, **scope))}


def bearer(scope):
    return {"Authorization": f"Bearer {Token(name='test', scope=scope).issue()}"}
