from dataclasses import replace
from datetime import UTC, datetime

import pytest

from dashboard.alerts.channels import KINDS, Destination, Message, Undelivered
from dashboard.core.notices import Event, Notice
from dashboard.core.states import State

SECRET = KINDS["webhook"].new_secret()
NOTICE = Notice(
    event=Event.OPENED,
    severity=State.WARNING,
    title="acme-prod · Search is at 81%",
    body="8,120 of 10,000 used. Service stops at the limit.\nResets on Monday 1 February.",
    url="https://quota.example.com/accounts/7/",
    at=datetime(2099, 1, 18, 9, 30, tzinfo=UTC),  # never old
    account="acme-prod",
    kind="level",
    alert_id=41,
    incident="41",
)


def notice(**changes):
    return replace(NOTICE, **changes)


def crowd(count, name="account"):
    """Warnings, of which the last is blocked."""
    warnings = [notice(title=f"{name}-{n:05}", alert_id=n) for n in range(1, count)]
    return [*warnings, notice(title="the-worst", severity=State.BLOCKED, alert_id=count)]


def send(kind, target, *notices):
    destination = Destination(KINDS[kind].check(target), SECRET)
    KINDS[kind].send(destination, Message("message-1", notices or [NOTICE]))


def failure(kind, target, *notices):
    with pytest.raises(Undelivered) as caught:
        send(kind, target, *notices)
    return caught.value
