"""Four invented ways to lay out the /v1/usage body, and the same figures for Prometheus."""

from collections.abc import Callable
from decimal import Decimal

from dashboard.demo.standin.customer import Customer
from dashboard.demo.standin.ledger import CURRENCY, QUOTAS

Body = dict[str, object]


def nested(customer: Customer) -> Body:
    used = customer.used
    return {
        "plan": customer.plan,
        "period_start": f"{customer.period.start.date()}T00:00:00Z",
        "period_end": f"{customer.period.end.date()}T00:00:00Z",
        "quotas": {name: {"used": used[name], "limit": customer.limits[name]} for name in QUOTAS},
        "overage": {
            "enabled": customer.overage,
            "amount": f"{customer.cost(used):.2f}",
            "cap": None if customer.cap is None else f"{customer.cap:.2f}",
            "currency": CURRENCY,
        },
    }


def parallel(customer: Customer) -> Body:
    used = customer.used
    return {
        "plan": customer.plan,
        "month": f"{customer.period.start:%Y-%m}",
        "usage": used,
        "limits": customer.limits,
        "rate_limit_per_minute": customer.per_minute,
        "overage": {
            "enabled": customer.overage,
            "accrued_cents": _cents(customer.cost(used)),
            "limit_cents": _cents(customer.cap),
            "currency": CURRENCY.lower(),
        },
    }


def flat(customer: Customer) -> Body:
    used = customer.used
    return {
        "plan": customer.plan,
        "period_start": f"{customer.period.start:%Y-%m-%d}",
        **{f"{name}_used": used[name] for name in QUOTAS},
        **{f"{name}_limit": customer.limits[name] for name in QUOTAS},
        "overage_enabled": customer.overage,
        "overage_amount_cents": _cents(customer.cost(used)),
        "overage_limit_cents": _cents(customer.cap),
    }


def rows(customer: Customer) -> Body:
    used, period = customer.used, customer.period
    return {
        "period": {"start": period.start.isoformat(), "end": period.end.isoformat()},
        "items": [
            {
                "metric": name,
                "used": used[name],
                "included": customer.limits[name],
                "overage_units": customer.excess(used, name),
            }
            for name in QUOTAS
        ],
        "overage_spend_eur": float(customer.cost(used)),
        "overage_cap_eur": None if customer.cap is None else float(customer.cap),
    }


LAYOUTS: dict[str, Callable[[Customer], Body]] = {
    "nested": nested,
    "parallel": parallel,
    "flat": flat,
    "list": rows,
}


def prometheus(customer: Customer) -> str:
    used = customer.used
    samples = {
        **{f'vendor_quota_used{{quota="{name}"}}': used[name] for name in QUOTAS},
        **{f'vendor_quota_limit{{quota="{name}"}}': customer.limits[name] for name in QUOTAS},
        "vendor_overage_spend": customer.cost(used),
        "vendor_overage_cap": customer.cap,
    }
    return "".join(f"{name} {value}\n" for name, value in samples.items() if value is not None)


def _cents(amount: Decimal | None) -> int | None:
    return None if amount is None else int(amount * 100)
