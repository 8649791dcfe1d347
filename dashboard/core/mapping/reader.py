"""Applies a mapping, strictly: a field that is gone is an error and never a zero."""

from collections.abc import Callable, Container
from decimal import Decimal
from typing import TypeVar

from dashboard.core.mapping import values
from dashboard.core.mapping.body import Unreadable
from dashboard.core.mapping.expressions import Missing, UnderNull, find
from dashboard.core.mapping.schema import Mapping, OverageFields, QuotaFields
from dashboard.core.readings import Meter, Overage, Reading

T = TypeVar("T")

# Currencies whose minor unit is not a hundredth.
MINOR_PLACES = {
    **dict.fromkeys(("CLP", "JPY", "KRW", "PYG", "VND", "XAF", "XOF", "XPF"), 0),
    **dict.fromkeys(("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"), 3),
}


def read(mapping: Mapping, body: object, expected: Container[str] | None = None) -> Reading:
    """Given the quotas `expected` of this account, any other may be absent: plans differ."""
    quotas = _quotas(mapping, body, expected)
    start = _field(body, mapping.period.start, values.start, "period start")
    end = _field(body, mapping.period.end, lambda value: values.end(value, start), "period end")
    if start and end and end <= start:
        raise Unreadable(f"{mapping.period.end} (period end) is not after the period's start.")
    plan = _field(body, mapping.plan, values.plan, "plan", UnderNull)
    return Reading(quotas, _overage(mapping.overage, body), plan, start, end)


def in_major_units(amount: Decimal, unit: str | None, currency: str | None = None) -> Decimal:
    if unit == "minor":
        return amount.scaleb(-MINOR_PLACES.get(currency or "", 2))
    return amount.scaleb(-6) if unit == "micro" else amount


def _quotas(mapping: Mapping, body: object, expected: Container[str] | None) -> dict[str, Meter]:
    meters, absences = {}, []
    for quota in mapping.quotas:
        try:
            meters[quota.name] = _meter(quota, body)
        except Unreadable as fault:
            paths = (quota.used or quota.remaining, quota.limit)
            stated = any(_is_stated(body, path) for path in paths)
            if stated or expected is None or quota.name in expected:
                raise
            absences.append(fault)
    if not meters and absences:
        raise absences[0]
    return meters


def _meter(quota: QuotaFields, body: object) -> Meter:
    used = _field(body, quota.used, values.amount, quota.name)
    limit = _field(body, quota.limit, values.limit, quota.name)
    if used is None:
        # What remains may fall below zero, once overage is being used.
        remaining = _field(body, quota.remaining, values.number, quota.name)
        if limit is None or remaining is None or remaining > limit:
            cause = "there is no limit" if limit is None else "it is more than the limit"
            raise Unreadable(f"{quota.remaining} ({quota.name}) does not tell the use: {cause}.")
        used = limit - remaining
    if quota.unit:
        return Meter(in_major_units(used, quota.unit), limit and in_major_units(limit, quota.unit))
    return Meter(used, limit)


def _overage(fields: OverageFields, body: object) -> Overage:
    """Plans differ: the whole block may be absent, and so may the rest of it while it is off."""
    try:
        return _overage_block(fields, body)
    except Unreadable:
        if any(_is_stated(body, path) for path in (fields.enabled, fields.spend, fields.cap)):
            raise
        return Overage()


def _overage_block(fields: OverageFields, body: object) -> Overage:
    enabled = _field(body, fields.enabled, values.flag, "overage enabled")
    excused = Missing if enabled is False else UnderNull
    spend = _field(body, fields.spend, values.optional_amount, "overage spend", excused)
    cap = _field(body, fields.cap, values.limit, "overage cap", excused)
    currency = _field(body, fields.currency, values.currency, "currency", excused)
    return Overage(
        enabled=enabled,
        spend=spend and in_major_units(spend, fields.unit, currency),
        cap=cap and in_major_units(cap, fields.cap_unit or fields.unit, currency),
        currency=currency,
    )


def _is_stated(body: object, expression: str | None) -> bool:
    """Whether the body has a value here. A literal says nothing about the body."""
    if expression is None or expression[0] in "`'":
        return False
    try:
        return find(expression, body) is not None
    except Missing:
        return False
    except ValueError:
        return True


def _field(
    body: object,
    expression: str | None,
    convert: Callable[[object], T],
    purpose: str,
    excused: type[Missing] | None = None,
) -> T | None:
    if expression is None:
        return None
    try:
        return convert(find(expression, body))
    except Missing as absence:
        if excused and isinstance(absence, excused):
            return None
        raise Unreadable(f"{expression} ({purpose}) is missing from the response.") from None
    except ValueError as fault:
        raise Unreadable(f"{expression} ({purpose}) {fault}.") from None
