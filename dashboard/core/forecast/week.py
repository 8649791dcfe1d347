"""How use is spread over a week, as a clock that runs fast in busy hours and slow in quiet ones."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from dashboard.core.forecast.averages import fading, middle_mean, recurring_peak
from dashboard.core.forecast.history import DAY, HOUR, Day

HALF_LIFE_WEEKS = 6
# No hour or weekday is taken to be quite dead, so that the clock never stops.
TRICKLE = 0.002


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


def learn_week(days: Sequence[Day], hours: Mapping[int, float]) -> Week:
    """Even wherever the history is too short or too coarse to show a shape."""
    daily = Week(EVEN.days, _running(_hour_shares(hours), 1))
    whole_days = [
        (int(day.start // DAY) % 7, day.used / (daily.clock(day.end) - daily.clock(day.start)))
        for day in days
        if day.whole
    ]
    return Week(_running(_weekday_shares(whole_days), 7), daily.hours)


def _hour_shares(hours: Mapping[int, float]) -> list[float]:
    """Each hour's mean, without its busiest day."""
    seen: list[list[float]] = [[] for _ in range(24)]
    for hour, used in hours.items():
        seen[hour % 24].append(used)
    if min(map(len, seen)) < 3:
        return [1.0] * 24
    return [(sum(uses) - max(uses)) / (len(uses) - 1) for uses in seen]


def _weekday_shares(days: Sequence[tuple[int, float]]) -> list[float]:
    """Each weekday's typical share of its week. A missing day is borrowed from the week before."""
    ceiling = 1.5 * recurring_peak([used for _, used in days])
    weeks: list[list[float]] = []
    week: dict[int, float] = {}
    for weekday, used in reversed(days):
        week.setdefault(weekday, min(used, ceiling))
        if len(week) == 7:
            if total := sum(week.values()):
                weeks.insert(0, [week[each] / total for each in range(7)])
            week = {}
    weights = fading(len(weeks), HALF_LIFE_WEEKS)
    shares = [middle_mean(zip(each, weights, strict=True)) for each in zip(*weeks, strict=True)]
    return shares or [1.0] * 7


def _running(weights: Sequence[float], total: int) -> tuple[float, ...]:
    floor = TRICKLE * max(weights) or 1.0
    sums = list(accumulate((max(weight, floor) for weight in weights), initial=0.0))
    return tuple(round(total * part / sums[-1], 5) for part in sums)


def _place(running: tuple[float, ...], value: float) -> tuple[int, float]:
    """The step of a running total that holds the value, and how far into it."""
    step = bisect_left(running, value, 1, len(running) - 1) - 1
    return step, (value - running[step]) / (running[step + 1] - running[step])


EVEN = Week(_running([1.0] * 7, 7), _running([1.0] * 24, 1))
