"""Whether a planned job fits a quota. Anything that is not known makes the answer not a yes."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from enum import StrEnum

from dashboard.core import document, wording
from dashboard.core.forecast.prices import known_prices
from dashboard.core.readings import Reading

MAX_UNITS = 10**15


class Answer(StrEnum):
    FITS = "fits"
    OVERAGE = "overage"
    STOPS = "stops"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Fit:
    answer: Answer
    reason: str
    remaining: Decimal | None = None
    units_over: Decimal | None = None
    cost: Decimal | None = None
    currency: str | None = None

    def document(self) -> document.Json:
        return {
            "answer": self.answer.value,
            "fits": self.answer is Answer.FITS,
            "reason": self.reason,
            "remaining": document.amount(self.remaining),
            "units_over": document.amount(self.units_over),
            "cost": document.money(self.cost),
            "currency": self.currency,
        }


def fit(reading: Reading, quota: str, units: int, prices: Mapping[str, Decimal]) -> Fit:
    meter, currency, nothing = reading.quotas[quota], reading.overage.currency, Decimal(0)
    if meter.limit is None:
        return Fit(Answer.FITS, "Fits: the quota is unlimited.", None, nothing, nothing, currency)
    remaining = max(meter.limit - meter.used, nothing)
    if units <= remaining:
        reason = f"Fits: {wording.number(remaining - units)} would be left."
        return Fit(Answer.FITS, reason, remaining, nothing, nothing, currency)
    over = units - remaining
    cost = _cost(reading, quota, over, prices) if reading.serves_past_quota else None
    answer, why = _past_the_quota(reading, cost)
    reason = f"{wording.number(over)} over the quota: {why}."
    return Fit(answer, reason, remaining, over, cost, currency)


def _cost(
    reading: Reading, quota: str, over: Decimal, prices: Mapping[str, Decimal]
) -> Decimal | None:
    price = prices.get(quota)
    if price is None and (implied := known_prices(reading, prices).get(quota)):
        price = Decimal(f"{implied:.4g}")
    return None if price is None else (over * price * 100).to_integral(ROUND_CEILING) / 100


def _past_the_quota(reading: Reading, cost: Decimal | None) -> tuple[Answer, str]:
    overage = reading.overage
    if reading.serves_past_quota is False:
        cause = "the cap is reached" if overage.capped else "overage is off"
        return Answer.STOPS, f"service would stop, as {cause}"
    if reading.serves_past_quota is None:
        return Answer.UNKNOWN, "it is not known whether overage is on"
    if cost is None:
        return Answer.UNKNOWN, "overage is on, but its unit price is not known"
    costs = f"overage would cost {wording.money(cost, overage.currency)}"
    if overage.cap is None:
        return Answer.OVERAGE, f"{costs}, and no cap is known"
    if overage.spend is None:
        return Answer.UNKNOWN, f"{costs}, but what is left of the cap is not known"
    room = overage.cap - overage.spend
    left = f"{wording.money(room, overage.currency)} is left under the cap"
    if cost > room:
        return Answer.STOPS, f"{costs} and only {left}, so service would stop"
    return Answer.OVERAGE, f"{costs}, and {left}"
