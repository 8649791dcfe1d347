"""How an account stands, in the words that the overview and its own page share."""

from datetime import datetime
from functools import lru_cache
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString

from dashboard.core import forecast, wording
from dashboard.core.judging import CRITICAL_FROM, FULL, level_kind
from dashboard.core.readings import OVERAGE, Meter, Overage, Reading
from dashboard.core.rules import Policy
from dashboard.core.states import State
from dashboard.usage.status import Status


class Gauge(NamedTuple):
    """A meter in words. Without a limit there is no `percent`, and no bar."""

    label: str
    usage: str
    percent: str = ""
    fill: str = ""
    tone: str = ""

    def markup(self) -> str:
        """An overview has 400, and a template for each is too slow."""
        bar = self.fill and f'<span class="bar {self.tone}" style="--used:{self.fill}"></span>'
        return SafeString(
            f'<div class="gauge">{_heading(self.label, self.percent)} '
            f'<span class="gauge-usage">{escape(self.usage)}</span>{bar}</div>'
        )


def gauge(name: str, meter: Meter, reading: Reading, policy: Policy) -> Gauge:
    """The bar changes colour at the levels that the account is alerted at."""
    label, usage = wording.label(name), wording.usage(name, meter, reading.overage.currency)
    if (percent := meter.percent) is None:
        return Gauge(label, usage)
    only_costs = name != OVERAGE and reading.serves_past_quota
    levels = policy.get(level_kind(name), ())
    reached = max([level for level in (*levels, FULL) if percent >= level], default=0)
    tone = "warning" if reached else ""
    if reached >= CRITICAL_FROM and not only_costs:
        tone = "critical"
    return Gauge(label, usage, wording.percent(percent), f"{min(percent, 100):.1f}%", tone)


def overage_gauge(reading: Reading, policy: Policy) -> Gauge:
    overage = reading.overage
    if overage.meter and overage.enabled is not False:
        return gauge(OVERAGE, overage.meter, reading, policy)
    return Gauge(wording.label(OVERAGE), _without_meter(overage))


def badge(state: int, paused: bool = False) -> str:
    if paused:
        return SafeString('<span class="badge">Paused</span>')
    word = State(state).word
    label = "OK" if state == State.OK else word.title()
    return SafeString(f'<span class="badge {word}">{label}</span>')


def at_risk(status: Status, meter: str) -> bool:
    """Whether its limit is reached, or is forecast to be before the reset."""
    present = status.reading.meters.get(meter) if status.reading else None
    ahead = status.projection(meter)
    return bool((present and present.exhausted) or (ahead and ahead.runs_out_at))


def verdict(status: Status, now: datetime) -> str:
    """The forecast, unless something else matters more."""
    if status.paused:
        return "Paused: this account is not polled and raises no alerts."
    if status.observed_at is None:
        return "No reading yet." if status.error_code else "Waiting for the first reading."
    silence = f"No reading since {wording.instant(status.observed_at)}"
    if status.reading is None:
        return f"{silence}, so this month’s use is not known."
    outlook = status.outlook or forecast.Outlook({})
    ahead = forecast.sentence(status.reading, outlook, status.period, now)
    if status.state is State.STALE:
        # Bad news stands, but an old all-clear is worth nothing.
        if not any(at_risk(status, name) for name in status.reading.quotas):
            return f"{silence}, so these figures are out of date."
        return f"{silence}. As of then: {ahead[0].lower()}{ahead[1:]}"
    surges = [
        f"{wording.label(name)}: running at {each.surge:.1f} times the usual rate."
        for name, each in outlook.quotas.items()
        if each.surge and each.surge >= forecast.SURGE_FACTOR
    ]
    # Or "OK" would stand unexplained beside a date on which service stops.
    in_doubt = status.state is State.OK and any(
        each.runs_out_at and not each.alarming for each in outlook.quotas.values()
    )
    return " ".join([*surges, ahead, *["This is not yet sure enough for an alert."] * in_doubt])


@lru_cache(maxsize=1024)
def _heading(label: str, percent: str) -> str:
    return (
        f'<span class="gauge-name">{escape(label)}</span> '
        f'<span class="gauge-percent">{escape(percent)}</span>'
    )


def _without_meter(overage: Overage) -> str:
    if overage.enabled is False:
        spent = overage.spend and wording.money(overage.spend, overage.currency)
        return f"{spent}, now off" if spent else "off"
    return "on, spend not reported" if overage.enabled else "not reported"
