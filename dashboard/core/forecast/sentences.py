"""The outlook in words. A quota's name is data, so "quota" is the subject of every verb."""

from datetime import UTC, datetime

from dashboard.core import wording
from dashboard.core.forecast.outlook import Outlook
from dashboard.core.periods import Period
from dashboard.core.readings import OVERAGE, Reading

TOO_EARLY = "It is too early to forecast this month."


def sentence(
    reading: Reading, outlook: Outlook, period: Period, now: datetime, quota: str | None = None
) -> str:
    """For the whole account (also when `quota` is OVERAGE), or for one quota."""
    names = list(reading.quotas) if quota in (None, OVERAGE) else [quota]
    names = [name for name in names if name in reading.quotas]
    reset = f"the reset on {wording.day(period.end)}"
    used_up = [name for name in names if reading.quotas[name].exhausted]
    endings = sorted(
        (projection.runs_out_at, name)
        for name in names
        if (projection := outlook.quotas.get(name)) and projection.runs_out_at
    )
    if not used_up and not endings:
        return _all_well(reading, outlook, names, reset)
    clauses = []
    if used_up:
        clauses.append(f"{_quotas(used_up)} {'are' if used_up[1:] else 'is'} used up until {reset}")
    for at, name in endings:
        clauses.append(f"{_quotas([name])} runs out {_when(at, now)}")
    first = endings[0][0] if endings and not used_up else None
    text = f"{_listed(clauses)}; {_consequence(reading, outlook, now, first)}"
    return text[0].upper() + text[1:]


def cap_advice(reading: Reading, outlook: Outlook) -> str:
    """Empty unless the present cap is forecast not to last."""
    overage, spend = reading.overage, outlook.spend
    if spend and overage.cap and spend.projected > overage.cap:
        lasting = wording.money(spend.lasting_cap, overage.currency)
        return f"A cap of {lasting} would last the month."
    return ""


def _all_well(reading: Reading, outlook: Outlook, names: list[str], reset: str) -> str:
    limited = [name for name in names if reading.quotas[name].limit]
    known = [name for name in limited or names if name in outlook.quotas]
    if not known:
        return TOO_EARLY
    if not limited:
        totals = [
            f"{wording.number(outlook.quotas[name].projected)} for {_name(name)}" for name in known
        ]
        return f"The month is heading for {_listed(totals)}, with no quota to run out."
    subject = "every quota" if len(known) > 1 and known == limited else _quotas(known)
    close = not all(outlook.quotas[name].safe for name in known)
    text = f"{subject} should last until {reset}{', but only just' if close else ''}"
    if early := [name for name in limited if name not in known]:
        text += f"; it is too early to say for {_quotas(early)}"
    return f"{text[0].upper()}{text[1:]}."


def _consequence(reading: Reading, outlook: Outlook, now: datetime, first: datetime | None) -> str:
    """What follows once a quota ends, which is at `first` or has happened already."""
    overage, spend = reading.overage, outlook.spend
    then = "then " if first else ""
    cap = None if overage.cap is None else wording.money(overage.cap, overage.currency)
    advice = f" {cap_advice(reading, outlook)}".rstrip()
    if overage.capped:
        return f"overage has reached the {cap} cap, so calls past a quota are refused.{advice}"
    if reading.serves_past_quota is False:
        return f"overage is off, so calls {'then stop' if first else 'past a quota are refused'}."
    if reading.serves_past_quota is None:
        return f"whether overage {then}applies is not known."
    if spend is None:
        bound = f", up to the {cap} cap" if cap else ""
        return f"overage {then}applies{bound}, and its cost cannot be forecast yet."
    if spend.runs_out_at:
        if first and spend.runs_out_at < first:
            then = "on other quotas "
        return f"overage {then}reaches the {cap} cap {_when(spend.runs_out_at, now)}.{advice}"
    cost = wording.money(spend.projected, overage.currency)
    bound = f"within the {cap} cap" if cap else "with no cap known"
    return f"overage {then}comes to about {cost} this month, {bound}."


def _when(moment: datetime, now: datetime) -> str:
    """Always with the date: a message can be read days after it was written."""
    moment = moment.astimezone(UTC)
    soon = (moment - now).days < 1
    return f"on {wording.day(moment)}" + (f" at about {moment:%H:%M} UTC" if soon else "")


def _quotas(names: list[str]) -> str:
    return f"the {_listed([_name(name) for name in names])} quota{'s' if names[1:] else ''}"


def _name(name: str) -> str:
    return name.replace("_", " ")


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
