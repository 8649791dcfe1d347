"""What people read: notices worst first, cut to fit, with a count of what was left out."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate, takewhile
from urllib.parse import urljoin

from dashboard.core import wording
from dashboard.core.notices import Event, Notice
from dashboard.core.states import State

LONGEST_TITLE = 400
# A notice that was held up for longer says when it was true.
FRESH = timedelta(minutes=15)
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
WORDS = {
    Event.RESOLVED: "Resolved",
    Event.EXPIRED: "Expired",
    Event.REPORT: "Report",
    Event.TEST: "Test",
}


@dataclass(frozen=True, slots=True)
class Entry:
    """A notice as it is shown. Its state is the severity while it is live, and otherwise OK."""

    state: State
    word: str
    title: str
    body: str
    url: str

    @property
    def headline(self) -> str:
        return f"{self.word}: {self.title}"


@dataclass(frozen=True, slots=True)
class Digest:
    headline: str
    entries: list[Entry]
    left_out: int
    alerts_url: str

    @property
    def count(self) -> int:
        return len(self.entries) + self.left_out

    @property
    def subject(self) -> str:
        """For a notification, which may be all that is read: the worst, by name."""
        worst = self.entries[0].headline
        return worst if self.count == 1 else f"{worst}, and {self.count - 1:,} more"

    @property
    def remainder(self) -> str:
        return f"{self.left_out:,} more not shown. See them all on the Alerts page."


def digest(
    notices: Sequence[Notice], *, room: int, size: Callable[[Entry], int], longest_body: int
) -> Digest:
    """To fit the room, the bodies go first, and then the least severe notices."""
    # After a hold-up, an alert's last word is the only one that is still true.
    latest = {notice.alert_id or -index: notice for index, notice in enumerate(notices)}
    ordered = sorted(latest.values(), key=_state, reverse=True)
    entries = _fitting(ordered, room, size, longest_body)
    if len(entries) < len(ordered):
        entries = _fitting(ordered, room, size, 0)
    alerts_url = urljoin(ordered[0].url, "/alerts/")
    return Digest(_headline(ordered), entries, len(ordered) - len(entries), alerts_url)


def entry(notice: Notice, longest_body: int) -> Entry:
    word = WORDS.get(notice.event) or notice.severity.word.capitalize()
    if notice.event is Event.REMINDER:
        word = f"Still {notice.severity.word}"
    elif notice.event is Event.EASED:
        word = f"Eased to {notice.severity.word}"
    title = clip(" ".join(notice.title.split()), LONGEST_TITLE)
    if datetime.now(UTC) - notice.at > FRESH:
        title += f" (as of {wording.instant(notice.at)})"
    body = clip(notice.body, longest_body) if longest_body else ""
    return Entry(_state(notice), word, title, body, notice.url)


def clip(text: str, length: int) -> str:
    return UNPRINTABLE.sub("", text if len(text) <= length else text[: length - 1] + "…")


def _state(notice: Notice) -> State:
    return State.OK if notice.event in WORDS else notice.severity


def _fitting(
    notices: list[Notice], room: int, size: Callable[[Entry], int], longest_body: int
) -> list[Entry]:
    totals = accumulate(size(entry(notice, longest_body)) for notice in notices)
    count = len(list(takewhile(lambda total: total <= room, totals)))
    return [entry(notice, longest_body) for notice in notices[:count]]


def _headline(notices: list[Notice]) -> str:
    words = Counter(WORDS.get(notice.event, notice.severity.word).lower() for notice in notices)
    if len(words) == 1:
        return f"{len(notices):,} {next(iter(words))} alerts"
    counts = ", ".join(f"{count:,} {word}" for word, count in words.items())
    return f"{len(notices):,} alerts: {counts}"
