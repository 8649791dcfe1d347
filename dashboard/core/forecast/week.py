"""How use is spread over a week, as a clock that runs fast in busy hours and slow in quiet ones."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from dashboard.core.forecast.history import DAY, HOUR


@dataclass(frozen=True, slots=True)
class Week:
    """Running totals: 0 to 7 over the days from Thursday, as 1970 began, and 0 to 1 over a day."""

    days: tuple[float, ...]
    hours: tuple[float, ...]

    def clock(self, moment: float) -> float:
        """Average days' worth of use from 1970 to this moment."""
        day, second = divmod(int(moment), DAY)
        weekday, hour = day % 7, second // HOUR
        days, hours = self.days, self.hours
        share = hours[hour] + (hours[hour + 1] - hours[hour]) * (second / HOUR - hour)
        return day - weekday + days[weekday] + (days[weekday + 1] - days[weekday]) * share

    def moment(self, clock: float) -> float:
        """When the clock shows this."""
        weeks, rest = divmod(clock, 7)
        weekday, share = _place(self.days, rest)
        hour, part = _place(self.hours, share)
        return (weeks * 7 + weekday) * DAY + (hour + part) * HOUR


def week_of(weekdays: Sequence[float], hours: Sequence[float]) -> Week:
    return Week(_running(weekdays, 7), _running(hours, 1))


def _running(weights: Sequence[float], total: int) -> tuple[float, ...]:
    if not any(weights):
        weights = [1.0] * len(weights)
    scale = total / sum(weights)
    return tuple(round(part * scale, 4) for part in accumulate(weights, initial=0.0))


def _place(running: tuple[float, ...], value: float) -> tuple[int, float]:
    """The step of a running total that holds the value, and how far into it."""
    step = bisect_left(running, value, 1, len(running) - 1) - 1
    size = running[step + 1] - running[step]
    return step, (value - running[step]) / size if size else 0.0


EVEN = week_of([1.0] * 7, [1.0] * 24)
