"""What a unit past a quota costs, from how spend has moved."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from decimal import Decimal
from math import sqrt
from operator import mul

from dashboard.core.forecast.history import Point, by_period, same_period
from dashboard.core.readings import OVERAGE, Reading

SAMPLES = 48
# Spend may be rounded to the cent.
ROUNDING = 0.005
TOLERANCE = 0.1

Vector = list[float]


def learn_prices(history: Mapping[str, Sequence[Point]]) -> dict[str, Decimal]:
    """Fits spend = sum of price x units over, for each period; the latest fit of a price wins."""
    prices: dict[str, Decimal] = {}
    for period in by_period(history.get(OVERAGE, ())):
        spent = [point for point in period if point.used > 0]
        sample = spent[:: -(len(spent) // SAMPLES + 1)]
        columns = {
            name: [_units_over(points, spend) for spend in sample]
            for name, points in history.items()
            if name != OVERAGE
        }
        over = {name: column for name, column in columns.items() if any(column)}
        prices |= _fit(over, [point.used for point in sample])
    return prices


def known_prices(reading: Reading, prices: Mapping[str, Decimal]) -> dict[str, float]:
    """The given prices, and the one that the reading implies if only one is missing."""
    known = {name: float(price) for name, price in prices.items()}
    over = {
        name: float(meter.used - meter.limit)
        for name, meter in reading.quotas.items()
        if meter.limit is not None and meter.used > meter.limit
    }
    unpriced = [name for name in over if name not in known]
    if len(unpriced) == 1 and reading.overage.spend:
        explained = sum(known.get(name, 0) * units for name, units in over.items())
        rest = float(reading.overage.spend) - explained
        if rest * TOLERANCE >= ROUNDING:
            known[unpriced[0]] = rest / over[unpriced[0]]
    return known


def _units_over(points: Sequence[Point], spend: Point) -> float:
    index = bisect_right(points, spend.at, key=lambda point: point.at) - 1
    if index < 0 or not same_period(points[index].period_start, spend.period_start):
        return 0.0
    point = points[index]
    return 0.0 if point.limit is None else max(point.used - point.limit, 0.0)


def _fit(over: dict[str, Vector], spend: Vector) -> dict[str, Decimal]:
    """Least squares. Only the part of a quota's movement that no other shares can price it."""
    if not over:
        return {}
    misfit = _length(_apart(spend, list(over.values())))
    noise = max(misfit, ROUNDING * sqrt(len(spend)))
    prices = {}
    for name, column in over.items():
        own = _apart(column, [other for other in over.values() if other is not column])
        if size := _length(own):
            price = _dot(own, spend) / size**2
            if noise / size <= TOLERANCE * price:
                prices[name] = Decimal(f"{price:.4g}")
    return prices


def _apart(vector: Vector, others: list[Vector]) -> Vector:
    """What is left of a vector once all that the others explain is taken out (Gram-Schmidt)."""
    basis: list[Vector] = []
    for original in (*others, vector):
        rest = original
        for axis in basis:
            share = _dot(rest, axis) / (_dot(axis, axis) or 1)
            rest = [value - share * along for value, along in zip(rest, axis, strict=True)]
        basis.append(rest if _length(rest) > 1e-9 * _length(original) else [0.0] * len(rest))
    return basis[-1]


def _dot(one: Vector, other: Vector) -> float:
    return float(sum(map(mul, one, other)))


def _length(vector: Vector) -> float:
    return sqrt(_dot(vector, vector))
