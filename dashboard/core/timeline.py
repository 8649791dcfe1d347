"""Placing past readings, which state no period, in the periods that they belong to."""

from collections import defaultdict
from datetime import datetime

from dashboard.core.periods import Period, month_of
from dashboard.core.readings import Meter, Reading
from dashboard.core.rollover import CLOCK_SKEW, MONTH, Placed, place


class Timeline:
    """One account's readings, given in order of time.

    `anchor` is the start of any of its periods, where those are not calendar months.
    """

    def __init__(self, anchor: datetime | None = None) -> None:
        self.anchor = anchor if anchor and anchor != month_of(anchor).start else None
        self.last_at: datetime | None = None
        self._latest: dict[str, tuple[Period, Meter]] = {}
        self._period: Period | None = None

    def place(self, at: datetime, meters: dict[str, Meter]) -> dict[Period, dict[str, Meter]]:
        if self._period is None or at not in self._period:
            self._period = self._period_at(at)
        clear = self._period.start + CLOCK_SKEW <= at < self._period.end - CLOCK_SKEW
        placed: dict[Period, dict[str, Meter]] = defaultdict(dict)
        for name, meter in meters.items():
            told = None if clear or self.anchor else self._by_counter(at, name, meter)
            period = told or self._period
            placed[period][name], self._latest[name] = meter, (period, meter)
        self.last_at = at
        return placed

    def _period_at(self, at: datetime) -> Period:
        if self.anchor is None:
            return month_of(at)
        months = (at.year - self.anchor.year) * 12 + at.month - self.anchor.month
        months -= at < self.anchor + MONTH * months
        return Period(self.anchor + MONTH * months, self.anchor + MONTH * (months + 1))

    def _by_counter(self, at: datetime, name: str, meter: Meter) -> Period | None:
        """A reading at midnight on the 1st may be the old month's total or the new one's start."""
        latest = self._latest.get(name)
        previous = Placed(latest[0], Reading({name: latest[1]})) if latest else None
        return place(Reading({name: meter}), at, previous)
