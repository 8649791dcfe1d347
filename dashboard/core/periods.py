"""The spans of time that quotas count over."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

INSTANT = timedelta(microseconds=1)


@dataclass(frozen=True, slots=True, order=True)
class Period:
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime

    def __contains__(self, moment: datetime) -> bool:
        return self.start <= moment < self.end

    def elapsed(self, now: datetime) -> float:
        """The share of the period that has passed, from 0 to 1."""
        return min(max((now - self.start) / (self.end - self.start), 0.0), 1.0)

    def clamp(self, moment: datetime) -> datetime:
        return min(max(moment, self.start), self.end - INSTANT)


def month_of(moment: datetime, offset: int = 0) -> Period:
    """The UTC calendar month that holds `moment`, or the one `offset` months from it."""
    moment = moment.astimezone(UTC)
    index = moment.year * 12 + moment.month - 1 + offset
    return Period(_first_day(index), _first_day(index + 1))


def _first_day(month_index: int) -> datetime:
    year, month = divmod(month_index, 12)
    return datetime(year, month + 1, 1, tzinfo=UTC)
