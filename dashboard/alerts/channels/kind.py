"""What the outbox may ask of a kind of channel, and how a send can fail."""

import logging
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from dashboard.alerts.channels import deadline
from dashboard.core.notices import Notice

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Message:
    """Notices that go out together. The id stays the same over retries."""

    id: str
    notices: Sequence[Notice]


@dataclass(frozen=True, slots=True)
class Destination:
    target: str = field(repr=False)
    secret: str = field(default="", repr=False)


class Fate(StrEnum):
    RETRY = "retry"
    # This message must not be resent unchanged; the next may well arrive.
    REJECTED = "rejected"
    # Nothing will arrive until someone mends the channel.
    BROKEN = "broken"


class Undelivered(Exception):
    """A failed send. The reason is short, holds no secret, and is safe to store and show."""

    def __init__(self, reason: str, fate: Fate, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.fate = fate
        self.retry_after = retry_after


@dataclass(frozen=True, slots=True, kw_only=True)
class Kind:
    label: str
    target_label: str
    # The cleaned target, or a Refusal that does not repeat it.
    check: Callable[[str], str]
    # The part of a target that is safe to show.
    hint: Callable[[str], str]
    transmit: Callable[[Destination, Message], None]
    new_secret: Callable[[], str] = str
    # Seconds between messages, and the most notices in one.
    pace: float = 1.0
    batch: int = 10_000
    # A tracker holds an incident open until it is told otherwise, so it hears of expiries too.
    # Each of its messages is about one incident.
    tracks_incidents: bool = False

    def send(self, destination: Destination, message: Message) -> None:
        """Returns within the deadline, and raises nothing but Undelivered."""
        try:
            deadline.run(lambda: self.transmit(destination, message))
        except Undelivered as failure:
            raise failure from None
        except TimeoutError:
            raise Undelivered(f"Timed out after {deadline.SECONDS:g} s.", Fate.RETRY) from None
        except Exception as error:
            # Only the type and the place: the error's text may quote the target.
            name, place = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            log.error("%s in the %s channel\n%s", name, self.label, place)
            raise Undelivered(f"Unexpected {name}; see the log.", Fate.RETRY) from None
