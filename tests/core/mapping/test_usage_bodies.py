"""The bodies in tests/fixtures/usage-bodies, as its README says."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from dashboard.core.mapping import Mapping, parse_body, propose, read

FOLDER = Path(__file__).parents[2] / "fixtures" / "usage-bodies"
NO_LIMIT = "`null`"


def written(quotas, start=None, end=None, **overage):
    rows = [row if isinstance(row, dict) else {"used": row[0], "limit": row[1]} for row in quotas]
    named = [{"name": f"quota {number}", **row} for number, row in enumerate(rows)]
    return {"quotas": named, "period": {"start": start, "end": end}, "overage": overage}


APIFY = ["UsageUsd", "ActorComputeUnits", "ExternalDataTransferGbytes", "ProxySerps"]
WRITTEN = {
    "apify": written(
        [
            (f"data.current.monthly{name}", f"data.limits.maxMonthly{name}")
            for name in [*APIFY, "ResidentialProxyGbytes"]
        ],
        "data.monthlyUsageCycle.startAt",
        "data.monthlyUsageCycle.endAt",
    ),
    "currencyapi": written([(f"quotas.{n}.used", f"quotas.{n}.total") for n in ("month", "grace")]),
    "cursor": written(
        [
            {
                "used": "individualUsage.plan.used",
                "limit": "individualUsage.plan.limit",
                "unit": "minor",
            }
        ],
        "billingCycleStart",
        "billingCycleEnd",
        enabled="individualUsage.onDemand.enabled",
        spend="individualUsage.onDemand.used",
        cap="individualUsage.onDemand.limit",
        currency="'USD'",
        unit="minor",
    ),
    "deepl": written(
        [
            ("character_count", NO_LIMIT),
            ("api_key_character_count", "api_key_character_limit"),
            ("speech_to_text_minutes_count", "speech_to_text_minutes_limit"),
        ],
        "start_time",
        "end_time",
    ),
    "elevenlabs": written(
        [("character_count", "character_limit"), ("voice_add_edit_counter", "max_voice_add_edits")],
        end="next_character_count_reset_unix",
        enabled="allowed_to_extend_character_limit",
        spend="current_overage.amount",
        currency="current_overage.currency",
        unit="major",
    ),
    "firecrawl": written(
        [{"remaining": "data.remainingCredits", "limit": "data.planCredits"}],
        "data.billingPeriodStart",
        "data.billingPeriodEnd",
    ),
    "klaviyo": written(
        [
            (f"data[?id=='{n}'].attributes.usage_used", f"data[?id=='{n}'].attributes.usage_max")
            for n in ("email_sends", "example_spend")
        ]
    ),
    "namsor": written(
        [("billingPeriod.usage", "subscription.planQuota")],
        "billingPeriod.periodStarted",
        "billingPeriod.periodEnded",
        spend="overageExclTax",
        currency="overageCurrency",
        unit="major",
    ),
    "sendgrid": written([("used", "total")], "last_reset", "next_reset"),
    "serpapi": written(
        [
            ("this_month_usage", "searches_per_month"),
            ("this_hour_searches", "account_rate_limit_per_hour"),
        ],
        end="plan_renewal_date",
    ),
}


def load(name):
    case = parse_body((FOLDER / f"{name}.json").read_bytes())
    return case["body"], case["expected"]


def pairs(reading):
    return [(meter.used, meter.limit) for meter in reading.quotas.values()]


def expected_pairs(expected):
    return [(quota["used"], quota["limit"]) for quota in expected["quotas"]]


def details(reading, expected):
    """Each value beyond the quotas, as (read, expected)."""
    overage = expected["overage"] or {}
    for name in ("spend", "cap"):
        yield getattr(reading.overage, name), overage.get(name) and Decimal(overage[name])
    yield reading.overage.currency, overage.get("currency")
    if "enabled" in overage:
        yield reading.overage.enabled, overage["enabled"]
    for name in {"period_start", "period_end"} & expected.keys():
        yield getattr(reading, name), expected[name] and datetime.fromisoformat(expected[name])


@pytest.mark.parametrize("layout", ["flat", "list", "nested", "parallel"])
def test_an_invented_body_is_read_with_no_help(layout):
    body, expected = load(f"invented_{layout}")
    proposal = propose(body)
    reading = read(Mapping.from_json(proposal.mapping.to_json()), body)
    assert proposal.questions == []
    assert pairs(reading) == expected_pairs(expected)
    assert list(reading.quotas) == [quota["name"] for quota in expected["quotas"]]
    assert all(got == wanted for got, wanted in details(reading, expected))


@pytest.mark.parametrize("vendor", WRITTEN)
def test_a_public_body_is_read_by_a_written_mapping(vendor):
    body, expected = load(f"public_{vendor}")
    reading = read(Mapping.from_json(WRITTEN[vendor]), body)
    assert pairs(reading) == expected_pairs(expected)
    assert all(got == wanted for got, wanted in details(reading, expected))


@pytest.mark.parametrize("vendor", WRITTEN)
def test_with_no_help_a_public_body_is_read_right_or_questioned(vendor):
    body, expected = load(f"public_{vendor}")
    proposal = propose(body)
    reading = proposal.mapping and read(proposal.mapping, body)
    found = set(pairs(reading)) if reading else set()
    # DeepL also states a quota of milliseconds, 0 of 0, which `expected` leaves out.
    assert found - {(0, 0)} <= set(expected_pairs(expected))
    assert proposal.questions or found == set(expected_pairs(expected))
    assert not reading or all(got in (None, wanted) for got, wanted in details(reading, expected))
