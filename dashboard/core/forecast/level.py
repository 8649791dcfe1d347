"""How much an average day uses, once the week's shape is taken out.

The constants come from benchmarks/backtest.py; run it after changing one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from math import exp, hypot, log, sqrt
from statistics import fmean, median
from typing import NamedTuple

from dashboard.core.forecast.averages import fading, middle_mean, recurring_peak
from dashboard.core.forecast.history import DAY, Day
from dashboard.core.forecast.week import Week

RECENT_HALF_LIFE = 1.2
USUAL_HALF_LIFE = 11
# A step up is followed soonest. A drop may be a holiday, and a rise from nothing a few odd jobs.
STEP_UP_DAYS = 3
STEP_DAYS = 7
# In multiples of the usual change over a fortnight.
STEP_SIZE = 6
MAX_GROWTH = 0.02
MAX_DOUBT = 1.2


@dataclass(frozen=True, slots=True)
class Level:
    """Rates are units in an average day; the rest are shares, or natural logarithms of ratios."""

    recent: float
    usual: float
    # The weight of `recent` for twenty days ahead, before it is held to between 0 and 1.
    persistence: float
    daily_growth: float
    # Doubt about the level itself, and the day-to-day scatter that averages out.
    drift: float
    scatter: float

    def ahead(self, days: float) -> tuple[float, float]:
        """The mean rate over the coming days, and the 80% band's half-width as a logarithm."""
        days = max(days, 1.0)
        weight = min(max(self.persistence - 0.85 * log(days / 20), 0.0), 1.0)
        rate = weight * self.recent + (1 - weight) * self.usual
        doubt = hypot(self.drift, self.scatter * sqrt(1 / days + 1 / 20))
        return rate * exp(self.daily_growth * min(days, 31) / 2), min(doubt, MAX_DOUBT)


class Sample(NamedTuple):
    """One day's rate, and how many average days it is worth."""

    rate: float
    size: float
    whole: bool


def learn_level(days: Sequence[Day], week: Week) -> Level:
    samples = [_sample(day, week) for day in days]
    whole = [sample for sample in samples if sample.whole]
    # A day that is nearly always idle says little about the level.
    rates = [sample.rate for sample in whole if sample.size > 0.2]
    jitter, wander = _changes(rates)
    scatter = _scatter(whole)
    calm = _without_spikes(samples, jitter)
    growth = _growth(calm)
    # An average lags by about its half-life, in which growth has gone on.
    recent = middle_mean(_weighted(calm, RECENT_HALF_LIFE)) * exp(growth * 1.2 * RECENT_HALF_LIFE)
    usual = _mean(_weighted(calm, USUAL_HALF_LIFE)) * exp(growth * 1.2 * USUAL_HALF_LIFE)
    # Where a fortnight changes more than a day does, changes last, so recent days count more.
    persistence = 1.1 * log(wander / max(jitter, scatter / 5)) - 0.25 * (recent <= usual)
    if (stepped := _step(rates, wander)) is not None:
        recent, persistence = stepped, 2.0
    drift = hypot(
        0.045,  # what no history foretells
        1.7 * sqrt(max(wander**2 - 0.85 * jitter**2, 0)),
        0.3 * abs(recent - usual) / (recent + usual or 1),
        1.2 / (len(whole) + (len(samples) - len(whole)) / 4),  # a short history
        0.15 * (len(whole) < 14),  # one week cannot tell its shape from chance
    )
    figures = (recent, usual, persistence, growth, drift, 1.4 * scatter)
    return Level(*(float(f"{figure:.7g}") for figure in figures))


def _sample(day: Day, week: Week) -> Sample:
    size = (day.end - day.start) / DAY
    if not day.blurred:
        size = week.clock(day.end) - week.clock(day.start)
    return Sample(day.used / size, size, day.whole)


def _changes(rates: Sequence[float]) -> tuple[float, float]:
    """The median change over one day and over a fortnight, as logarithms."""
    if len(rates) < 4:
        return 0.2, 0.2
    floor = 0.02 * fmean(rates) or 1.0
    logs = [log(rate + floor) for rate in rates]

    def change(lag: int) -> float:
        return 0.003 + median(abs(b - a) for a, b in zip(logs, logs[lag:], strict=False))

    return change(1), change(min(14, len(logs) // 3))


def _without_spikes(samples: Sequence[Sample], jitter: float) -> list[Sample]:
    """Cuts down a day far above both the three before it and the peaks that keep coming back."""
    rates = [sample.rate for sample in samples]
    typical = median(rates)
    peak = recurring_peak([sample.rate * sample.size for sample in samples])
    slack = 1 + 3 * max(min(jitter, 0.3), 1 / sqrt(typical + 1))
    calm = list(samples)
    for index, (rate, size, whole) in enumerate(samples):
        if rate > typical * slack:
            before = median(rates[max(index - 3, 0) : index] or [typical])
            ceiling = max(max(before, typical) * slack, peak / size)
            calm[index] = Sample(min(rate, ceiling), size, whole)
    return calm


def _growth(samples: Sequence[Sample]) -> float:
    """The slowest growth over any three weeks, so that one step is not taken for a trend."""
    whole = [(sample.rate, sample.size) for sample in samples if sample.whole]
    weeks = [_mean(whole[end - 7 : end]) for end in range(len(whole), 6, -7)]
    if len(weeks) < 7 or not all(weeks):
        return 0.0
    slowest = min(later / earlier for later, earlier in zip(weeks, weeks[3:], strict=False))
    return min(max(log(slowest) / 21, 0.0), MAX_GROWTH)


def _step(rates: Sequence[float], wander: float) -> float | None:
    """The new rate, if the last days all lie well to one side of the days before them."""
    if len(rates) < 7:
        return None
    before, gap = median(rates[: len(rates) // 2]), exp(max(STEP_SIZE * wander, 0.05))
    above = list(takewhile(lambda rate: rate > before * gap, reversed(rates)))
    below = list(takewhile(lambda rate: rate < before / gap, reversed(rates)))
    if len(above or below) >= (STEP_UP_DAYS if above and before else STEP_DAYS):
        return median((above or below)[:7])
    return None


def _scatter(whole: Sequence[Sample]) -> float:
    """The mean change from one day to the next, spikes included, as a share of the use."""
    moved = used = 0.0
    for (one, other), fade in zip(pairwise(whole), fading(len(whole) - 1, 14), strict=True):
        weight = fade * min(one.size, other.size)
        moved += weight * abs(other.rate - one.rate)
        used += weight * (other.rate + one.rate) / 2
    return moved / used if used else 0.2


def _weighted(samples: Sequence[Sample], half_life: float) -> list[tuple[float, float]]:
    fades = fading(len(samples), half_life)
    return [(rate, size * fade) for (rate, size, _), fade in zip(samples, fades, strict=True)]


def _mean(weighted: Sequence[tuple[float, float]]) -> float:
    return sum(rate * weight for rate, weight in weighted) / sum(weight for _, weight in weighted)
