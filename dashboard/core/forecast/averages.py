"""Averages that a few odd days cannot move."""

from collections.abc import Iterable, Sequence


def middle_mean(weighted: Iterable[tuple[float, float]]) -> float:
    """The mean of (value, weight) pairs without the lowest and highest quarter of the weight."""
    pairs = sorted(weighted)
    quarter = sum(weight for _, weight in pairs) / 4
    total, start = 0.0, 0.0
    for value, weight in pairs:
        end = start + weight
        if end > quarter and start < 3 * quarter:
            total += value * (min(end, 3 * quarter) - max(start, quarter))
        start = end
    return total / (2 * quarter)


def recurring_peak(values: Sequence[float]) -> float:
    """The height reached about one time in twelve, and at least twice, so that it is no one-off."""
    rank = max(2, round(len(values) / 12))
    return sorted(values)[-rank] if len(values) >= rank else 0.0


def fading(count: int, half_life: float) -> list[float]:
    """Weights for a series in time order, with 1 for its last item."""
    return [0.5 ** (age / half_life) for age in reversed(range(count))]
