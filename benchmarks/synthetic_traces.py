"""Writes seeded, made-up hourly traces for the backtest: python synthetic_traces.py FOLDER"""

import argparse
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from math import exp, pi, sin, sqrt
from pathlib import Path
from random import Random

START = datetime(2025, 1, 1, tzinfo=UTC)
HOURS = [START + timedelta(hours=hour) for hour in range(730 * 24)]


def office_hours(random: Random) -> Iterator[float]:
    """In California, so that the working day straddles midnight UTC; with public holidays."""
    for at in HOURS:
        local = at - timedelta(hours=8)
        if local.hour == 0 or at == START:
            mood = random.lognormvariate(0, 0.15) * (random.random() > 0.03)
        yield 3 + 300 * mood * (local.weekday() < 5 and 9 <= local.hour < 18)


def batch_jobs(random: Random) -> Iterator[float]:
    """A job each night and a large one on Sundays, either of which may start an hour late."""
    for at in HOURS:
        if at.hour == 0:
            start, size = random.choice([2, 2, 3]), random.lognormvariate(0, 0.2)
        yield 10 + (at.hour == start) * size * (12_000 if at.weekday() == 6 else 1500)


def sporadic_jobs(random: Random) -> Iterator[float]:
    """Nothing but a job at a random time, about twice a week."""
    for _ in HOURS:
        yield (random.random() < 1 / 84) * random.lognormvariate(8, 0.4)


def growing(random: Random) -> Iterator[float]:
    """By a fifth each month."""
    for hour, mean in enumerate(_waves(random)):
        yield mean * 1.2 ** (hour / 730)


def bursty(random: Random) -> Iterator[float]:
    """About every ten days, a few hours at many times the usual pace."""
    left, size = 0, 0.0
    for mean in _waves(random):
        if random.random() < 1 / 240:
            left, size = random.randint(1, 8), random.lognormvariate(2.2, 0.7)
        yield mean + 100 * size * (left > 0)
        left -= 1


def low_count(random: Random) -> Iterator[float]:
    """About two calls a day."""
    return (mean / 1200 for mean in _waves(random))


def level_shifts(random: Random) -> Iterator[float]:
    """A lasting step up or down about every six weeks."""
    level = 1.0
    for mean in _waves(random):
        if random.random() < 1 / 1000:
            level = level**0.7 * random.lognormvariate(0, 0.5)
        yield mean * level


def _waves(random: Random) -> Iterator[float]:
    drift = 0.0
    for at in HOURS:
        if at.hour == 0:
            drift = 0.5 * drift + random.gauss(0, 0.08)
        weekday = 1.1 if at.weekday() < 5 else 0.75
        yield 100 * exp(drift) * weekday * (1 + 0.6 * sin((at.hour - 8) * pi / 12))


def _count(random: Random, mean: float) -> int:
    """A Poisson draw."""
    if mean > 30:
        return max(round(random.gauss(mean, sqrt(mean))), 0)
    count = 0
    while (mean := mean - random.expovariate(1)) > 0:
        count += 1
    return count


def write(folder: Path, kind: Callable[[Random], Iterator[float]], seed: int) -> None:
    random = Random(f"{kind.__name__} {seed}")
    rows = (
        f"{at:%Y-%m-%dT%H:%MZ},{_count(random, mean)}\n"
        for at, mean in zip(HOURS, kind(random), strict=True)
    )
    (folder / f"{kind.__name__}.csv").write_text("time,requests\n" + "".join(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    kinds = (office_hours, batch_jobs, sporadic_jobs, growing, bursty, low_count, level_shifts)
    for kind in kinds:
        write(options.folder, kind, options.seed)
