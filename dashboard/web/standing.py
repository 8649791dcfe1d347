"""How an account stands, in the words that the overview and its own page share."""

from dataclasses import dataclass
from datetime import datetime
from html import escape

from django.utils.safestring import mark_safe

from dashboard.core import forecast, wording
from dashboard.core.judging import CRITICAL_FROM
from dashboard.core.readings import OVERAGE, Meter, Overage, Reading
from dashboard.core.states import State
from dashboard.usage.status import Status

WARNING_FROM = 80


@dataclass(frozen=True, slots=True)
class Gauge:
    """A meter in words. Without a limit there is no `percent`, and no bar."""

    label: str
    usage: str
    percent: str = ""
    fill: str = ""
    tone: str = ""

    def markup(self) -> str:
        """An overview has 400, and a template for each is too slow."""
        bar = self.fill and f'<span class="bar {self.tone}" style="--used:{self.fill}"></span>'
        return mark_safe(
            f'<div class="gauge"><span class="gauge-name">{escape(self.label)}</span> '
            f'<span class="gauge-percent">{escape(self.percent)}</span> '
            f'<span class="gauge-usage">{escape(self.usage)}</span>{bar}</div>'
        )


def gauge(name: str, meter: Meter, reading: Reading) -> Gauge:
    label, usage = wording.label(name), wording.usage(name, meter, reading.overage.currency)
    if (percent := meter.percent) is None:
        return Gauge(label, usage)
    only_costs = name != OVERAGE and reading.serves_past_quota
    tone = "warning" if percent >= WARNING_FROM else ""
    if percent >= CRITICAL_FROM and not only_costs:
        tone = "critical"
    return Gauge(label, usage, wording.percent(percent), f"{min(percent, 100):.1f}%", tone)


def overage_gauge(reading: Reading) -> Gauge:
    overage = reading.overage
    if overage.meter and (overage.spend or overage.enabled is not False):
        return gauge(OVERAGE, overage.meter, reading)
    return Gauge(wording.label(OVERAGE), _no_spend(overage))


def state_label(state: int) -> str:
    return "OK" if state == State.OK else State(state).word.title()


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
        return f"{silence}. As of then: {ahead[0].lower()}{ahead[1:]}"
    surges = [
        f"{wording.label(name)}: running at {each.surge:.1f} times the usual rate."
        for name, each in outlook.quotas.items()
        if each.surge and each.surge >= forecast.SURGE_FACTOR
    ]
    return " ".join([*surges, ahead])


def _no_spend(overage: Overage) -> str:
    if overage.enabled is False:
        return "off"
    return "on, spend not reported" if overage.enabled else "not reported"
