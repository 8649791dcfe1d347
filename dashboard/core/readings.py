"""What the vendor said about one account at one moment. Unknown is None, never zero."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

# Spend is stored and judged as one more meter. No quota may take this name.
OVERAGE = "overage"


@dataclass(frozen=True, slots=True)
class Meter:
    """A counter and its limit. A limit of None is unlimited; 0 is not in the plan."""

    used: Decimal
    limit: Decimal | None

    @property
    def percent(self) -> Decimal | None:
        return self.used * 100 / self.limit if self.limit else None

    @property
    def exhausted(self) -> bool:
        return bool(self.limit and self.used >= self.limit)


@dataclass(frozen=True, slots=True)
class Overage:
    """Amounts are in major units: euros, not cents."""

    enabled: bool | None = None
    spend: Decimal | None = None
    cap: Decimal | None = None
    currency: str | None = None

    @property
    def meter(self) -> Meter | None:
        return None if self.spend is None else Meter(self.spend, self.cap)

    @property
    def capped(self) -> bool:
        return bool(self.enabled is not False and self.meter and self.meter.exhausted)


@dataclass(frozen=True, slots=True)
class Reading:
    """The period's bounds are as the body stated them, if it did."""

    quotas: dict[str, Meter]
    overage: Overage = Overage()
    plan: str | None = None
    period_start: datetime | None = None
    period_end: datetime | None = None

    @property
    def meters(self) -> dict[str, Meter]:
        """The quotas, and spend against the cap if it is known."""
        spend = self.overage.meter
        return {**self.quotas, OVERAGE: spend} if spend else self.quotas

    @property
    def serves_past_quota(self) -> bool | None:
        """Whether calls still succeed once a quota is used up; None if nothing tells."""
        overage = self.overage
        if overage.enabled is False or overage.cap == 0 or overage.capped:
            return False
        return True if overage.enabled or overage.spend else None
