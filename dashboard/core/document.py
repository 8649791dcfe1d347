"""Readings as the JSON of the status document. Money is a string; unknown is null."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from dashboard.core import wording
from dashboard.core.forecast import Outlook
from dashboard.core.periods import Period
from dashboard.core.readings import Reading

Json = dict[str, Any]


def moment(value: datetime | None) -> str | None:
    if value is None:
        return None
    return f"{value.astimezone(UTC).isoformat()[:19]}Z"


def amount(value: Decimal | None) -> int | float | None:
    if value is None:
        return None
    whole = int(value)
    return whole if whole == value and abs(whole) < 2**63 else float(value)  # orjson's limit


def money(value: Decimal | None) -> str | None:
    return None if value is None else f"{wording.decimals(value):f}"


def period(value: Period | None) -> Json | None:
    return {"start": moment(value.start), "end": moment(value.end)} if value else None


def quotas(reading: Reading, outlook: Outlook | None = None) -> Json:
    result = {}
    for name, meter in reading.quotas.items():
        ahead = outlook.quotas.get(name) if outlook else None
        result[name] = {
            "used": amount(meter.used),
            "limit": amount(meter.limit),
            "projected": amount(ahead.projected) if ahead else None,
            "low": amount(ahead.low) if ahead else None,
            "high": amount(ahead.high) if ahead else None,
            "runs_out_at": moment(ahead.runs_out_at) if ahead else None,
        }
    return result


def overage(reading: Reading, outlook: Outlook | None = None) -> Json:
    ahead = outlook.spend if outlook else None
    return {
        "enabled": reading.overage.enabled,
        "spend": money(reading.overage.spend),
        "cap": money(reading.overage.cap),
        "currency": reading.overage.currency,
        "projected": money(ahead.projected) if ahead else None,
        "runs_out_at": moment(ahead.runs_out_at) if ahead else None,
        "lasting_cap": money(ahead.lasting_cap) if ahead else None,
    }
