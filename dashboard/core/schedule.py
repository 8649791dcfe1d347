"""When an account is polled next."""

import random
from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from http import HTTPStatus

from dashboard.core.failures import Failure, Remedy
from dashboard.core.periods import Period

FASTEST = 15.0
# Polling faster than configured may take this share of the per-minute limit.
RATE_SHARE = 0.1
# Within this many percentage points of a level, the interval shrinks with the distance.
NEAR = 5
FIRST_RETRY = 4.0
# The most of a Retry-After that is waited out, for the vendor and for channels.
LONGEST_PAUSE = 86400.0
GOLDEN_RATIO = 0.6180339887498949


@lru_cache  # asked for each poll and each listed row
def stale_after(interval: float, minutes: float = 5) -> timedelta:
    return timedelta(seconds=max(3 * interval, 60 * minutes))


def pace(interval: float, points_to_levels: Iterable[Decimal], rate_limit: int | None) -> float:
    """Seconds between polls. With no published limit there is no telling what is safe."""
    if not rate_limit:
        return interval
    nearest = float(min(points_to_levels, default=NEAR))
    # Halving keeps an account's faster slots on the same grid as its usual ones.
    wanted = interval if nearest >= NEAR else interval / 2 if nearest >= NEAR / 2 else FASTEST
    return min(interval, max(wanted, FASTEST, 60 / (rate_limit * RATE_SHARE)))


def next_poll(account_id: int, now: datetime, interval: float, period: Period) -> datetime:
    """The account's next slot, or a last look before the period ends if that comes first.

    Each account keeps its own place in the interval, so that polls spread out and never drift.
    """
    phase = account_id * GOLDEN_RATIO % 1
    slot = now + timedelta(seconds=interval - (now.timestamp() - phase * interval) % interval)
    last_look = period.end - timedelta(seconds=8 + 20 * phase)
    return min(slot, last_look) if now < last_look else slot


def embargo(failure: Failure) -> timedelta:
    """How long nothing at all may be sent for the account, not even by "Poll now"."""
    unstated = FIRST_RETRY if failure.status == HTTPStatus.TOO_MANY_REQUESTS else 0
    return timedelta(seconds=min(failure.retry_after or unstated, LONGEST_PAUSE))


def back_off(failures: int, first: float, longest: float) -> timedelta:
    """Doubling with each failure in a row, and jittered so that retries do not come in step."""
    ceiling = min(first * 2 ** min(failures - 1, 20), longest)
    return timedelta(seconds=random.uniform(ceiling / 2, ceiling))


def after_failure(
    failure: Failure, failures: int, now: datetime, slot: datetime, interval: float
) -> datetime:
    """Back-off grows only up to the interval: polling is never slower unless the vendor asks."""
    retry = now + embargo(failure) + back_off(failures, FIRST_RETRY, interval)
    if failure.remedy is Remedy.RETRY:
        return retry
    if failure.retry_after:
        return max(slot, retry)
    # Once a key is parked, the account's next one need not wait.
    return now if failure.remedy is Remedy.PARK else slot
