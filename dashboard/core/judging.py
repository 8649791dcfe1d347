"""The rules that a new reading decides: levels, overage, forecast and surge."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from dashboard.core import wording
from dashboard.core.forecast import Outlook, cap_advice, is_surging, sentence
from dashboard.core.periods import Period
from dashboard.core.readings import OVERAGE, Meter, Reading
from dashboard.core.rules import Clear, Firing, Kind, Policy, Verdict
from dashboard.core.states import State

FULL = Decimal(100)
CRITICAL_FROM = 90
# Percentage points that use must fall below a level to clear it, so that refunds do not.
MARGIN = Decimal(2)
KINDS = (Kind.QUOTA_LEVEL, Kind.CAP_LEVEL, Kind.OVERAGE_BEGAN, Kind.FORECAST, Kind.SURGE)


@dataclass(frozen=True, slots=True)
class Case:
    """One account's new reading, with all that is needed to judge it."""

    reading: Reading
    period: Period
    outlook: Outlook
    now: datetime
    policy: Policy
    # The level of each alert that is open in this period.
    open_levels: Mapping[tuple[Kind, str], Decimal]
    previous: Reading | None = None


def judge(case: Case) -> list[Verdict]:
    overage, meters = case.reading.overage, dict(case.reading.meters)
    if overage_is_off := overage.enabled is False or overage.cap == 0:
        meters.pop(OVERAGE, None)
    verdicts = [verdict for name, meter in meters.items() for verdict in _meter(case, name, meter)]
    verdicts += _overage_began(case)
    for kind, name in case.open_levels:
        if name not in meters and name != OVERAGE:
            verdicts.append(Clear(kind, name, "The quota is no longer mapped.", quiet=True))
        elif name == OVERAGE and overage_is_off and kind is not Kind.OVERAGE_BEGAN:
            verdicts.append(Clear(kind, name, "Overage was turned off.", quiet=True))
    return verdicts


def state_of(reading: Reading, verdicts: Iterable[Verdict]) -> State:
    """Blocked is a fact about the reading, whatever the rules say."""
    stopped = reading.serves_past_quota is False
    if reading.overage.capped or (stopped and any(m.exhausted for m in reading.quotas.values())):
        return State.BLOCKED
    worst = max((each.severity for each in verdicts if isinstance(each, Firing)), default=State.OK)
    return min(worst, State.CRITICAL)


def points_to_levels(reading: Reading, policy: Policy) -> Iterator[Decimal]:
    """How far each meter is from every level that it has yet to reach."""
    for name, meter in reading.meters.items():
        if (percent := meter.percent) is not None:
            levels = (*policy.get(level_kind(name), ()), FULL)
            yield from (level - percent for level in levels if level > percent)


def level_kind(name: str) -> Kind:
    return Kind.CAP_LEVEL if name == OVERAGE else Kind.QUOTA_LEVEL


def _meter(case: Case, name: str, meter: Meter) -> Iterator[Verdict]:
    kind = level_kind(name)
    if (level := _level_reached(case, name, meter)) is not None:
        yield _level_alert(case, name, meter, level)
        for rider in (Kind.FORECAST, Kind.SURGE):
            if (rider, name) in case.open_levels:
                yield Clear(rider, name, "A level alert took its place.", quiet=True)
        return
    if (kind, name) in case.open_levels and kind in case.policy:
        # A quota that has left the plan has not recovered.
        yield Clear(kind, name, f"{_standing(case, name, meter)}.", quiet=meter.limit == 0)
    if Kind.FORECAST in case.policy:
        yield from _forecast(case, name, meter)
    if Kind.SURGE in case.policy:
        yield from _surge(case, name, meter)


def _stops(case: Case, name: str) -> bool | None:
    """Whether reaching this meter's limit stops service."""
    if name == OVERAGE or _held_at_cap(case):
        return True
    serves = case.reading.serves_past_quota
    return None if serves is None else not serves


def _held_at_cap(case: Case) -> bool:
    """The cap's margin serves the quotas too, or a refund would ease and worsen their alerts."""
    if case.open_levels.get((Kind.CAP_LEVEL, OVERAGE), 0) < FULL:
        return False
    spend = case.reading.overage.meter
    return bool(spend and (_level_reached(case, OVERAGE, spend) or 0) >= FULL)


def _level_reached(case: Case, name: str, meter: Meter) -> Decimal | None:
    kind, percent = level_kind(name), meter.percent
    levels: Sequence[Decimal] = case.policy.get(kind, ())
    if not levels or percent is None:
        return None
    if _stops(case, name):
        levels = (*levels, FULL)
    held = case.open_levels.get((kind, name), 0)
    margin = _margin(case, name, meter) if held else Decimal(0)
    reached = (
        level
        for level in levels
        if percent >= (level - min(margin, level / 2) if level <= held else level)
    )
    return max(reached, default=None)


def _margin(case: Case, name: str, meter: Meter) -> Decimal:
    """At least one unit. A changed limit is a decision, not a wobble, and gets no margin."""
    before = case.previous.meters.get(name) if case.previous else None
    if not meter.limit or (before and before.limit != meter.limit):
        return Decimal(0)
    return MARGIN if name == OVERAGE else max(MARGIN, FULL / meter.limit)


def _level_alert(case: Case, name: str, meter: Meter, level: Decimal) -> Firing:
    stops = _stops(case, name)
    if stops is False or level < CRITICAL_FROM:
        severity = State.WARNING
    else:
        severity = State.BLOCKED if stops and level >= FULL else State.CRITICAL
    title, body = _standing(case, name, meter), _with_reset(case, *_explanation(case, name, meter))
    may_be_worse = stops is None and level >= FULL
    return Firing(level_kind(name), name, severity, title, body, level, may_be_worse)


def _explanation(case: Case, name: str, meter: Meter) -> Iterator[str]:
    """What the level means, with the forecast and the surge that ride in its alert."""
    ahead = case.outlook.of(name)
    # A forecast of running out says what follows, so that need not be said twice.
    if name == OVERAGE or not (ahead and ahead.runs_out_at):
        yield _consequence(case.reading, name, meter)
    if ahead and not meter.exhausted:
        yield _outlook(case, name)
    elif name == OVERAGE and (advice := cap_advice(case.reading, case.outlook)):
        yield advice
    factors, surge = case.policy.get(Kind.SURGE), _surge_of(case, name)
    if factors and surge and surge >= factors[0]:
        yield f"Use is running at {surge:.1f} times the usual rate."


def _consequence(reading: Reading, name: str, meter: Meter) -> str:
    if name == OVERAGE:
        if meter.exhausted:
            return "Service beyond the quotas has stopped until the cap is raised."
        return "Service beyond the quotas stops at the cap."
    if reading.serves_past_quota:
        return "Further use is billed as overage." if meter.exhausted else "Overage begins at 100%."
    if reading.serves_past_quota is None:
        stop = "has stopped" if meter.exhausted else "stops at 100%"
        return f"Service {stop} unless overage is on, which the vendor does not report."
    cause = "the overage cap is reached" if reading.overage.capped else "overage is off"
    return f"Service {'has stopped' if meter.exhausted else 'stops at 100%'}, as {cause}."


def _overage_began(case: Case) -> Iterator[Verdict]:
    """Money once spent stays spent, so only the period's end closes this."""
    spend = case.reading.overage.meter
    if Kind.OVERAGE_BEGAN in case.policy and spend and spend.used:
        title = f"Overage has begun: {wording.usage(OVERAGE, spend, case.reading.overage.currency)}"
        body = _with_reset(case, _outlook(case, OVERAGE))
        yield Firing(Kind.OVERAGE_BEGAN, OVERAGE, State.WARNING, title, body)


def _forecast(case: Case, name: str, meter: Meter) -> Iterator[Verdict]:
    ahead = case.outlook.of(name)
    is_open = (Kind.FORECAST, name) in case.open_levels
    if is_open and (not meter.limit or (ahead and ahead.safe)):
        yield Clear(Kind.FORECAST, name, f"{_standing(case, name, meter)}, and on course to last.")
    elif ahead and (ahead.alarming or is_open):
        title, body = _standing(case, name, meter), _with_reset(case, _outlook(case, name))
        if not meter.exhausted:
            title += f", forecast to {'reach the cap' if name == OVERAGE else 'run out'}"
            title += f" on {wording.day(ahead.runs_out_at)}" if ahead.runs_out_at else ""
        yield Firing(Kind.FORECAST, name, State.WARNING, title, body)


def _surge(case: Case, name: str, meter: Meter) -> Iterator[Verdict]:
    if (surge := _surge_of(case, name)) is None:
        return
    [factor] = case.policy[Kind.SURGE]
    is_open = (Kind.SURGE, name) in case.open_levels
    if is_surging(surge, factor, was=is_open):
        title = f"{wording.label(name)}: running at {surge:.1f} times the usual rate"
        body = _with_reset(case, f"{_standing(case, name, meter)}. {_outlook(case, name)}")
        yield Firing(Kind.SURGE, name, State.WARNING, title, body)
    elif is_open:
        yield Clear(Kind.SURGE, name, f"{wording.label(name)}: back to the usual rate.")


def _surge_of(case: Case, name: str) -> Decimal | None:
    ahead = case.outlook.quotas.get(name)
    return ahead.surge if ahead else None


def _standing(case: Case, name: str, meter: Meter) -> str:
    text = f"{wording.label(name)}: {wording.usage(name, meter, case.reading.overage.currency)}"
    return text if meter.percent is None else f"{text} ({wording.percent(meter.percent)})"


def _outlook(case: Case, name: str) -> str:
    quota = None if name == OVERAGE else name
    return sentence(case.reading, case.outlook, case.period, case.now, quota)


def _with_reset(case: Case, *sentences: str) -> str:
    text, day = " ".join(sentences), wording.day(case.period.end)
    if f"reset on {day}" in text:
        return text
    return f"{text} Quotas reset on {day} at {case.period.end:%H:%M} UTC."
