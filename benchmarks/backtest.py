"""Replays a folder of `time,requests` traces through the dashboard's own forecast."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.backtest_alerts import forecast_alerts, surge_alerts
from benchmarks.traces import QUOTA, Trace, reading
from dashboard.core.forecast import look_ahead

DAYS = (1, 2, 3, 5, 7, 10, 14, 21)


class Score(NamedTuple):
    error: float
    run_rate_error: float
    covered: float


def scores(trace: Trace) -> Iterator[Score]:
    for month in trace.months():
        actual = trace.used(month.end)
        for day in DAYS:
            now = month.start + timedelta(days=day)
            used = trace.used(now)
            ahead = look_ahead(reading(used), month, now, trace.rhythms(now), {}).quotas[QUOTA]
            yield Score(
                error=abs(float(ahead.projected) / actual - 1),
                run_rate_error=abs(used / month.elapsed(now) / actual - 1),
                covered=ahead.low <= actual <= ahead.high,
            )


def accuracy(traces: Sequence[Trace]) -> Iterator[list[str]]:
    yield ["Trace", "Forecasts", "Error", "Run rate's", "Ratio", "Band covers"]
    each = {trace.name: list(scores(trace)) for trace in traces}
    for name, found in each.items():
        yield _row(name, len(found), _mean(found))
    every = [score for found in each.values() for score in found]
    yield _row("Each trace counted once", len(every), _mean([*map(_mean, each.values())]))
    yield _row("Each forecast counted once", len(every), _mean(every))


def _mean(found: Sequence[Score]) -> Score:
    return Score(*map(fmean, zip(*found, strict=True)))


def _row(name: str, count: int, mean: Score) -> list[str]:
    ratio = f"{mean.error / mean.run_rate_error:.3f}" if mean.run_rate_error else "-"
    errors = [f"{mean.error:.1%}", f"{mean.run_rate_error:.1%}"]
    return [name, str(count), *errors, ratio, f"{mean.covered:.0%}"]


def show(table: Iterator[list[str]]) -> None:
    header = next(table)
    for row in (header, ["---"] * len(header), *table):
        print("|", " | ".join(row), "|")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-alerts", action="store_true", help="accuracy only, in seconds")
    options = parser.parse_args()
    traces = [Trace(path) for path in sorted(options.folder.glob("*.csv"))]
    if not (traces := [trace for trace in traces if any(trace.months())]):
        parser.error(f"no .csv in {options.folder} has a whole month after 56 days of history")
    show(accuracy(traces))
    if not options.no_alerts:
        show(forecast_alerts(traces))
        show(surge_alerts(traces))


if __name__ == "__main__":
    main()
