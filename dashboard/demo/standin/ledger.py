"""One account's counters, kept by the vendor's rules for quotas, refunds and overage."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from decimal import Decimal

from dashboard.core.periods import month_of

QUOTAS = ("search", "documents", "answers")
PRICES = {"search": Decimal("0.01"), "documents": Decimal("0.02"), "answers": Decimal("0.25")}
CURRENCY = "EUR"


class Ledger:
    """A limit of None is unlimited. `drift` is the units a second used by nobody in sight."""

    def __init__(
        self,
        used: Mapping[str, int] | None = None,
        limits: Mapping[str, int | None] | None = None,
        overage: bool = False,
        cap: Decimal | str | None = None,
        drift: Mapping[str, float] | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.clock = clock
        self.limits: dict[str, int | None] = {**dict.fromkeys(QUOTAS, 1000), **(limits or {})}
        self.overage = overage
        self.cap = None if cap is None else Decimal(cap)
        self.drift = dict(drift or {})
        self._used = {**dict.fromkeys(QUOTAS, 0), **(used or {})}
        self._fractions = dict.fromkeys(QUOTAS, 0.0)
        self._as_of = clock()
        self.period = month_of(self._as_of)

    @property
    def used(self) -> dict[str, int]:
        """The counters as of now. Assign to an item to move one."""
        now = self.clock()
        if now not in self.period:
            self.period = month_of(now)
            self._used = dict.fromkeys(QUOTAS, 0)
        seconds = max((now - max(self._as_of, self.period.start)).total_seconds(), 0)
        self._as_of = now
        for quota, rate in self.drift.items():
            units, self._fractions[quota] = divmod(self._fractions[quota] + rate * seconds, 1)
            self._used[quota] += self._allowed(self._used, quota, int(units))
        return self._used

    @property
    def spend(self) -> Decimal:
        return self.cost(self.used)

    def charge(self, quota: str) -> str | None:
        """Take one unit, or return the code that refuses it."""
        if self.consume(quota, 1):
            return None
        return "overage_limit_exceeded" if self.overage else "monthly_quota_exceeded"

    def consume(self, quota: str, units: int) -> int:
        """Take as many of `units` as may be taken, and return how many that was."""
        taken = self._allowed(self.used, quota, units)
        self._used[quota] += taken
        return taken

    def refund(self, quota: str) -> None:
        self.used[quota] = max(self.used[quota] - 1, 0)

    def cost(self, used: Mapping[str, int]) -> Decimal:
        """The overage that counters at these values would have accrued."""
        billed = (PRICES[quota] * self.excess(used, quota) for quota in QUOTAS if self.overage)
        return sum(billed, Decimal("0.00"))

    def excess(self, used: Mapping[str, int], quota: str) -> int:
        limit = self.limits[quota]
        return 0 if limit is None else max(used[quota] - limit, 0)

    def _allowed(self, used: Mapping[str, int], quota: str, units: int) -> int:
        """How many of `units` more the plan and the cap would let through."""
        limit = self.limits[quota]
        if limit is None or used[quota] + units <= limit or (self.overage and self.cap is None):
            return units
        room = max(limit - used[quota], 0)
        if self.overage and self.cap is not None:
            room += max(int((self.cap - self.cost(used)) / PRICES[quota]), 0)
        return min(units, room)
