"""How early forecast and surge alerts come, and how often they are wrong, for several settings."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from benchmarks.traces import QUOTA, Trace, reading
from dashboard.core import forecast
from dashboard.core.forecast.course import ALARM, Course, courses
from dashboard.core.periods import Period, month_of

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)

# Each month is replayed under limits of these multiples of the month before's total.
LIMITS = (0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 2.0)
FIRST_LEVEL = 0.8
SIDES = {
    0.0: "Projection over the limit",
    -0.5: "Halfway to the band's low edge",
    -1.0: "Low edge over the limit",
    -1.5: "Half as far again",
}

FACTORS = (2, 3, 4, 6)
# Each month gets one runaway, which adds this multiple of the month's mean pace for a day.
RUNAWAY = 5


class Month(NamedTuple):
    """One month under one limit."""

    limit: float
    views: list[tuple[datetime, Course]]
    level_at: datetime | None
    out_at: datetime | None

    def alerted(self, side: float) -> datetime | None:
        """Once a level alert is open, the forecast raises none of its own."""
        early = (view for view in self.views if not self.level_at or view[0] < self.level_at)
        return next((at for at, it in early if it.trusted and it.total(side) > self.limit), None)


def forecast_alerts(traces: Sequence[Trace]) -> Iterator[list[str]]:
    yield ["Alert when", "Alerts", "Wrong", "Run-outs foretold", "Median days of warning"]
    months = [month for trace in traces for month in _months(trace)]
    for side, label in SIDES.items():
        label += " (default)" * (side == ALARM)
        yield _warnings(label, [(month.alerted(side), month.out_at) for month in months])
    yield _warnings("The 80% level", [(month.level_at, month.out_at) for month in months])


def _months(trace: Trace) -> Iterator[Month]:
    for month in trace.months():
        points = trace.between(month.start, month.end)
        views = [
            (at, courses(reading(used), month, at, trace.rhythms(at))[QUOTA])
            for at, _, used, _ in points[:-1]
            if at.hour % 6 == 0
        ]
        for limit in filter(None, (trace.used(month.start) * share for share in LIMITS)):
            level_at = next((p.at for p in points if p.used >= FIRST_LEVEL * limit), None)
            yield Month(
                limit, views, level_at, next((p.at for p in points if p.used > limit), None)
            )


def _warnings(label: str, cases: list[tuple[datetime | None, datetime | None]]) -> list[str]:
    alerts, run_outs = (sum(case[side] is not None for case in cases) for side in (0, 1))
    days = [(out_at - at) / DAY for at, out_at in cases if at and out_at]
    shares = [_share(alerts - len(days), alerts), _share(len(days), run_outs)]
    return [label, str(alerts), *shares, _median(days)]


def surge_alerts(traces: Sequence[Trace]) -> Iterator[list[str]]:
    yield [
        "Factor",
        "Months",
        "Alerts",
        "Wrong",
        "Runaways caught",
        "Hours to catch",
        "Days of warning",
    ]
    months = [(trace, month) for trace in traces if trace.step <= HOUR for month in trace.months()]
    real = [(trace, list(_surges(trace, month.start, month.end))) for trace, month in months]
    runaways = [_runaway(trace, month) for trace, month in months]
    for factor in FACTORS:
        alerts = [(trace, at) for trace, surges in real for at in _openings(surges, factor)]
        wrong = sum(not _busy_day(trace, at) for trace, at in alerts)
        caught = [
            (at - start, out_at - at)
            for start, out_at, surges in runaways
            if (at := next(_openings(surges, factor), None))
        ]
        yield [
            f"{factor}{' (default)' * (factor == forecast.SURGE_FACTOR)}",
            *map(str, (len(months), len(alerts), wrong)),
            _share(len(caught), len(months)),
            _median([delay / HOUR for delay, _ in caught]),
            _median([warning / DAY for _, warning in caught]),
        ]


Surges = list[tuple[datetime, Decimal]]


def _surges(
    trace: Trace, start: datetime, end: datetime, extra_an_hour: float = 0.0
) -> Iterator[tuple[datetime, Decimal]]:
    """Each hour's multiple, by a rhythm that was learned an hour earlier."""
    points = [
        point._replace(used=point.used + extra_an_hour * max((point.at - start) / HOUR, 0))
        for point in trace.between(start - forecast.LOOKBACK - DAY, end)
    ]
    for index, (at, period_start, used, _) in enumerate(points):
        if at > start and (rhythm := forecast.learn(points[:index], at - HOUR)):
            outlook = forecast.look_ahead(
                reading(used), month_of(period_start), at, {QUOTA: rhythm}, {}
            )
            if (surge := outlook.quotas[QUOTA].surge) is not None:
                yield at, surge


def _runaway(trace: Trace, month: Period) -> tuple[datetime, datetime, Surges]:
    """Its start, when it would end a quota of 1.25 times the month's use, and its surges."""
    total = trace.used(month.end)
    extra = RUNAWAY * total / ((month.end - month.start) / HOUR)
    start = month.start + 8 * DAY + 7 * month.start.month * HOUR
    out_at = next(
        point.at
        for point in trace.between(start, month.end)
        if point.used + extra * ((point.at - start) / HOUR) >= 1.25 * total
    )
    return start, out_at, list(_surges(trace, start, start + DAY, extra))


def _openings(surges: Surges, factor: int) -> Iterator[datetime]:
    is_open = False
    for at, surge in surges:
        if not is_open and surge >= factor:
            yield at
        is_open = forecast.is_surging(surge, Decimal(factor), was=is_open)


def _busy_day(trace: Trace, at: datetime) -> bool:
    """Whether the 24 hours around an alert used a quarter more than in the four weeks before."""

    def use(middle: datetime) -> float:
        points = trace.between(middle - 13 * HOUR, middle + 12 * HOUR)
        return sum(
            now.used - before.used * (now.period_start == before.period_start)
            for before, now in pairwise(points)
        )

    return use(at) > 1.25 * median(use(at - back * WEEK) for back in range(1, 5))


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "-"


def _median(values: list[float]) -> str:
    return f"{median(values):.1f}" if values else "-"
