"""What a channel is told, in plain text that each channel escapes its own way."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from dashboard.core.states import State


class Event(StrEnum):
    OPENED = "opened"
    WORSENED = "worsened"
    # Still open, but less severe: overage was turned on, say, and service has resumed.
    EASED = "eased"
    REMINDER = "reminder"
    RESOLVED = "resolved"
    # Closed with no recovery to report, as at a month's end. Only incident trackers hear of it.
    EXPIRED = "expired"
    REPORT = "report"
    TEST = "test"


@dataclass(frozen=True, slots=True)
class Notice:
    """One thing to say. Notices that are due together reach a channel as one message."""

    event: Event
    severity: State
    title: str
    body: str
    url: str
    at: datetime
    account: str | None = None
    kind: str | None = None
    alert_id: int | None = None
    # Counts an alert's worsenings from 0, so that a tracker can tell each from the last.
    escalation: int = 0
    # What a tracker files it under: unique across installs, and shared by an outage's alerts.
    incident: str = ""
