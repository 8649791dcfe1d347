"""Invented bodies in other words and shapes. Each is read right or questioned, never read wrong."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from itertools import product

import pytest

from dashboard.core.mapping import parse_body, propose, read

FIGURES = {"searches": (812, 1000), "document_retrievals": (35, 2000), "answers": (7, None)}
JANUARY = datetime(2027, 1, 1, tzinfo=UTC), datetime(2027, 2, 1, tzinfo=UTC)
ROLES = [
    ("used", "limit"),
    ("consumed", "included"),
    ("count", "quota"),
    ("usage", "allowance"),
    ("current", "max"),
    ("current_usage", "monthly_limit"),
    ("used_this_month", "monthly_quota"),
    ("units_used", "included_units"),
    ("quota_used", "usage_limit"),
    ("total_used", "allowed"),
]


def nested(used="used", limit="limit", **more):
    return {name: {used: u, limit: top, **more} for name, (u, top) in FIGURES.items()}


def rows(used="used", limit="limit", key="metric", **more):
    return [{key: name, **row} for name, row in nested(used, limit, **more).items()]


def flat(used="used", limit="limit", pattern="{name}_{role}"):
    return {
        pattern.format(name=name, role=role): value
        for name, row in nested(used, limit).items()
        for role, value in row.items()
    }


def parallel(used="usage", limit="limits"):
    return {
        role: {n: pair[i] for n, pair in FIGURES.items()} for i, role in enumerate((used, limit))
    }


def camel(node):
    if isinstance(node, dict):
        return {k[0] + k.title().replace("_", "")[1:]: camel(v) for k, v in node.items()}
    return [camel(each) for each in node] if isinstance(node, list) else node


def unaided(body):
    body = parse_body(json.dumps(body))
    proposal = propose(body)
    return proposal.mapping and read(proposal.mapping, body), " ".join(proposal.questions)


def figures(reading):
    return [(meter.used, meter.limit) for meter in reading.quotas.values()]


LAYOUTS = [
    nested,
    lambda *roles: {"usage": nested(*roles)},
    lambda *roles: {"quotas": rows(*roles)},
    lambda *roles: {"usage": rows(*roles, key="resource_type")},
    flat,
    lambda *roles: flat(*roles, pattern="{role}_{name}"),
    parallel,
]
DRESS = [dict, camel, lambda body: {"ok": True, "data": body}, lambda body: {"tenant": body}]


@pytest.mark.parametrize("roles", ROLES, ids="/".join)
def test_every_layout_is_read_in_any_ordinary_words_case_and_envelope(roles):
    for layout, dress in product(LAYOUTS, DRESS):
        body = dress(layout(*roles))
        reading, questions = unaided(body)
        assert (figures(reading), questions) == (list(FIGURES.values()), ""), body
        assert list(reading.quotas) == list(FIGURES)


@pytest.mark.parametrize(
    "body",
    [
        rows(),
        {"items": rows(key="what")},
        {name.removesuffix("_used"): value for name, value in flat().items()},
        flat(used="this_month"),
        {
            "usage": {"search": 812, "documents": 35, "answer_jobs": 7},
            "quota": {"search_queries": 1000, "document_retrievals": 2000, "answers": None},
        },
        {"usage": nested(percent_used=81.2, usage_pct=81, exhausted=False, unit="requests")},
        {"usage": nested(remaining=5, overage=0, overage_unit_price_cents=2, billable=0)},
        {"usage": nested(rate_limit_per_minute=60, resets_at="2027-02-01T00:00:00Z")},
        {"usage": nested(rate={"used": 3, "limit": 60}, max_per_request=20)},
        {"usage": rows(id="row", window="month", overage_units=0, price_eur=0.01)},
        {"usage": rows(window="month") + rows(window="minute")},
        {"usage": [*rows(), {"metric": "api_keys", "used": 2, "limit": 5}]},
        {"usage": [*rows(), {"metric": "requests", "used": 2, "limit": 5, "window_seconds": 60}]},
        {**flat(), "api_keys_used": 2, "api_keys_limit": 5, "active_keys": 2, "max_keys": 5},
        {**flat(), "requests_per_minute_limit": 60, "requests_this_minute": 3, "days_left": 9},
        {**flat(), "max_active_jobs": 4, "active_jobs_count": 1, "amount_unit": "cents"},
        {**nested(), "rate_limit": {"limit": 60, "remaining": 59, "reset": 1799999999}},
        {**nested(), "previous_month": nested(), "account_id": 17},
        {**nested(), "keys": [{"name": "prod", "searches_used": 3, "searches_limit": 9}]},
        {"current_period": {"usage": nested()}, "last_period": {"usage": nested()}},
        {"usage": parallel()["usage"], "plan": {"name": "x", "limits": parallel()["limits"]}},
        {**parallel(), "remaining": {"searches": 188}, "rate_limits": {"searches": 60}},
        {
            "searches": {"used": "812", "limit": "1000"},
            "documents": {"used": "35", "limit": "2000.00"},
            "answers": {"used": "7", "limit": "unlimited"},
        },
        {
            "searches": {"remaining": 188, "limit": 1000},
            "documents": {"used": 35, "remaining": 1965, "total": 2000},
            "answers": {"used": 7, "limit": -1},
        },
        {
            "usage": {"search_requests": 812, "documents": 35, "answer_count": 7},
            "plan": {"searches_per_month": 1000, "document_limit": 2000, "max_answers": None},
        },
        {
            "usage": {"searches": 812, "documents": 35, "answers": 7},
            "plan": {"monthly_searches": 1000, "documents": 2000, "answers": None, "seats": 3},
        },
        {
            "searches": {"total": 812, "remaining": 188, "limit": 1000},
            "documents": {"included": 2000, "included_used": 30, "total_used": 35},
            "answers": {"quantity": 7, "included_quantity": None},
        },
        {"items": rows(used="value"), "max_search_results": 20},
        {
            "usage": {"searches": 812, "retrievals": 35, "answers": 7},
            "active_plan": {"quotas": {"searches": 1000, "docs": 2000, "answers": None}},
        },
        {
            "търсения": {"used": 812, "limit": 1000},
            "o'clock docs": {"used": 35, "limit": 2000},
            "ai.answers": {"used": 7, "limit": None},
        },
    ],
)
def test_only_monthly_quotas_are_taken_from_among_other_numbers(body):
    reading, questions = unaided(body)
    assert (figures(reading), questions) == (list(FIGURES.values()), "")
    assert reading.overage.spend is None


@pytest.mark.parametrize(
    ("extra", "asked"),
    [
        ({"exports": {"used": 5, "total": 9}}, "exports.total"),
        ({"exports": {"used": 9, "total": 9, "remaining": 0}}, "exports.total"),
        ({"exports": {"used": 5, "available": 9}}, "exports.available"),
        ({"exports": {"total": 5, "limit": 9}}, "exports.total"),
        ({"exports": {"used": 5, "remaining": 9}}, "exports.used"),
        ({"exports": {"used": 5, "included": 9, "limit": 20}}, "exports.included"),
        ({"exports": {"used": 5, "soft_limit": 9, "hard_limit": 20}}, "exports.hard_limit"),
        ({"exports": {"total": 12, "remaining": 0, "limit": 9}}, "exports.total"),
        ({"exports": {"included_used": 9, "overage_used": 3, "limit": 9}}, "sum(["),
        ({"exports": {"used": 5, "plan_limit": 9, "effective_limit": 20}}, "exports.plan_limit"),
        ({"exports": {"used": None, "limit": 9}}, "exports.used"),
        ({"exports": {"used": 5, "limit": 2**63 - 1}}, "exports.used"),
        ({"exports": {"used": 5, "limit": 9, "period": "day"}}, "exports.used"),
        ({"exports": {"used": 5, "limit": 9, "limit_window": "hour"}}, "exports.used"),
        ({"exports": {"used": 5, "limit": 0, "unlimited": True}}, "exports.limit"),
        ({"exports": {"done": 5, "out": 9}}, "exports.done"),
        ({"daily": {"searches": {"used": 5, "limit": 9}}}, "daily.searches.used"),
        ({"searches_used_today": 5, "searches_daily_limit": 9}, "searches_used_today"),
        ({"total_used": 854, "total_limit": 3000}, "total_used"),
        ({"credit_used_cents": 5, "credit_limit_cents": 9}, "credit_used_cents"),
    ],
)
def test_what_is_certain_is_taken_and_the_rest_is_asked(extra, asked):
    reading, questions = unaided({**nested(), **extra})
    assert figures(reading) == list(FIGURES.values())
    assert asked in questions


@pytest.mark.parametrize(
    ("extra", "currency"),
    [
        ({"overage": {"spent": 7.63, "monthly_cap": 20.0, "currency": "bgn"}}, "BGN"),
        ({"overage": {"cost": "7.63", "budget": "20.00"}, "currency": "USD"}, "USD"),
        ({"overage": {"used": "7.63", "limit": "20.00", "currency": "EUR"}}, "EUR"),
        ({"overage_amount": "7.63", "settings": {"monthly_cap": "20.00"}}, None),
        ({"overage_charged_eur": 7.63, "monthly_budget_eur": 20}, "EUR"),
        ({"overage": {"amount_minor": 763, "cap_minor_units": 2000}}, None),
        ({"overage": {"amount": 763, "cap": 2000, "unit": "cents"}}, None),
        ({"overage": {"amount_micros": 7_630_000, "cap_micros": 20_000_000}}, None),
        ({"overage": {"accrued_stotinki": 763, "cap_stotinki": 2000}}, "BGN"),
        ({"overage": {"accrued_cents": 763.0, "monthly_limit_eur": 20}}, "EUR"),
        ({"overage": {"amount_cents": 763, "amount_eur": 7.63, "cap_cents": 2000}}, "EUR"),
        ({"overage": {"used": 90, "limit": 500, "cost_usd": 7.63, "cap_usd": 20}}, "USD"),
        ({"overage": {"total_cents": 763, "cap_cents": 2000, "searches": {"cents": 9}}}, None),
        ({"overage": {"amount": {"value": "7.63"}, "cap": {"value": "20.00"}}}, None),
        ({"overageAmountEurCents": 763, "overageCapEurCents": 2000, "overageUnits": 9}, "EUR"),
        ({"billing": {"overage_charges_cents": 763, "spending_limit_cents": 2000}}, None),
        ({"overage_cents": 763, "monthly_cap_cents": 2000, "plan_price_cents": 4900}, None),
        ({"payAsYouGo": {"spend": 7.63, "spendLimit": 20.0, "remaining": 12.37}}, None),
        ({"exports": {"used": 1, "limit": 2, "overage_cents": 9}, "overage_cents": 763,
          "overage_cap_cents": 2000}, None),
    ],
)  # fmt: skip
def test_money_is_read_in_the_unit_that_the_body_states(extra, currency):
    """R4"""
    reading, questions = unaided({**nested(), **extra})
    overage = reading.overage
    assert (overage.spend, overage.cap, overage.currency) == (Decimal("7.63"), 20, currency)
    assert questions == ""


@pytest.mark.parametrize(
    "extra",
    [
        {"overage": {"amount": 763, "cap": 2000, "currency": "EUR"}},
        {"overage": {"amount": 763.0, "cap": 2000.0, "currency": "EUR"}},
        {"overage": {"amount": 7, "cap": 20}},
        {"overage": {"amount": "0", "cap": "50"}},
        {"overage": {"amount": 763.5, "unit": "millicents"}},
        {"overage": {"accrued_cents": 763, "billed_cents": 0}},
        {"overage": {"accrued": 763, "billed_eur": 0.0}},
        {"overage": {"amount_eur": 7.63, "amount_bgn": 14.92}},
        {"overage": 1350},
        {"overage_usage": 1350.0},
        {"amount_due_cents": 5663},
        {"exports": {"used": 1, "limit": 2, "overage_amount_cents": 9}},
    ],
)
def test_doubtful_money_is_asked_about_whatever_its_size(extra):
    """R4"""
    reading, questions = unaided({**nested(), **extra})
    assert (reading.overage.spend, reading.overage.cap) == (None, None)
    assert "spend" in questions


def test_a_count_is_preferred_to_a_remainder_that_stops_at_zero():
    reading, _ = unaided({"searches": 1200, "searches_limit": 1000, "searches_remaining": 0})
    assert figures(reading) == [(1200, 1000)]


def test_a_bare_whole_cap_does_not_borrow_the_unit_of_the_spend():
    reading, questions = unaided({**nested(), "overage": {"amount": "7.63", "cap": 2000}})
    assert (reading.overage.spend, reading.overage.cap) == (Decimal("7.63"), None)
    assert "overage.cap" in questions


@pytest.mark.parametrize(
    ("extra", "enabled"),
    [
        ({"overage": {"enabled": False, "eligible": True, "allowed": True}}, False),
        ({"isOverageEnabled": True}, True),
        ({"allow_overage": True}, True),
        ({"overage": {"status": "disabled"}}, False),
        ({"overage_available": True, "in_overage": False}, None),
    ],
)
def test_the_overage_switch_is_told_from_other_flags(extra, enabled):
    assert unaided({**nested(), **extra})[0].overage.enabled is enabled


@pytest.mark.parametrize(
    ("extra", "period"),
    [
        ({"period": "2027-01"}, JANUARY),
        ({"billing_period": {"from": "2027-01-01", "to": "2027-01-31"}}, JANUARY),
        (
            {"periodStartsAt": "2027-01-01T00:00:00", "resetsAt": "2027-01-31T23:59:59.999Z"},
            JANUARY,
        ),
        ({"cycle_start": 1798761600, "next_reset": 1801440000000}, JANUARY),
        ({"month_start": "2027-01-01T02:00:00+02:00", "as_of": "2027-01-18"}, (JANUARY[0], None)),
        ({"subscription": {"current_period_start": "2027-01-12"}}, (None, None)),
        ({"month": "2027-01", "billing_period_start": "2026-12-17"}, (None, JANUARY[1])),
        ({"trial_ends_at": "2027-01-20", "created_at": "2026-03-01"}, (None, None)),
        ({"period": {"from": "2027-01-01", "to": "2027-01-18T09:30:00Z"}}, (None, None)),
    ],
)
def test_the_period_is_told_from_other_dates(extra, period):
    reading, _ = unaided({**nested(), **extra})
    assert (reading.period_start, reading.period_end) == period
