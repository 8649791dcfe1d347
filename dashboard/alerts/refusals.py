"""When an application's being refused is an incident of its own, and when that is over.

The subject is the code, then the operation of a quota refusal or the key of a key refusal.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from django.db.models import Q

from accounts.models import Account, ApiKey
from dashboard.alerts.models import Alert
from dashboard.calls import keys
from dashboard.calls.events import CAP_REFUSED, KEY_REFUSED, METERED, QUOTA_REFUSED, Report
from dashboard.calls.models import MonthTally
from dashboard.calls.quotas import quotas_by_operation
from dashboard.core import wording
from dashboard.core.codes import advice
from dashboard.core.periods import month_of
from dashboard.core.readings import OVERAGE
from dashboard.core.rules import Clear, Firing, Kind, Rulebook
from dashboard.core.states import State
from dashboard.usage.models import AccountState

# A refund lets one call through a used-up quota, so one success alone ends nothing.
CALM = timedelta(minutes=10)
NAMES_SHOWN = 5

Incident = tuple[int, str]


def raised(reports: list[Report], rulebook: Rulebook) -> Iterator[tuple[int, Firing]]:
    accounts = Account.objects.filter(pk__in={each.account_id for each in reports}, paused=False)
    rows = accounts.values_list("pk", "team")
    watched = {pk for pk, team in rows if Kind.CALL_REFUSED in rulebook.policy(pk, team)}
    labels = keys.labels(watched)
    incidents: dict[Incident, list[Report]] = defaultdict(list)
    for each in reports:
        if each.account_id in watched:
            key = labels.get((each.account_id, each.event.key), each.event.key)
            incidents[each.account_id, _subject(each.code, each.event.operation, key)].append(each)
    announced = _announced(incidents)
    for (account_id, subject), met in incidents.items():
        if (account_id, subject) not in announced:
            yield account_id, _firing(subject, met)


def ended(now: datetime) -> Iterator[tuple[int, Clear]]:
    """Only evidence ends one: calls that succeed, or a reading with room. Silence does not."""
    alerts = Alert.objects.open().filter(kind=Kind.CALL_REFUSED)
    incidents = [(pk, subject) for pk, subject in alerts.values_list("account", "subject") if pk]
    if not incidents:
        return
    ids = {pk for pk, _ in incidents}
    announced, labels = _announced(incidents), keys.labels(ids)
    states = AccountState.objects.defer("outlook").in_bulk(ids)
    tallies = defaultdict(list)
    for tally in MonthTally.objects.filter(account__in=ids, start=month_of(now).start):
        tally.key = labels.get((tally.account_id, tally.key), tally.key)
        tallies[tally.account_id].append(tally)
    for pk, subject in incidents:
        if (pk, subject) in announced:
            yield pk, Clear(Kind.CALL_REFUSED, subject, "Another alert took its place.", quiet=True)
        elif reason := _recovery(subject, tallies[pk], states.get(pk), now):
            yield pk, Clear(Kind.CALL_REFUSED, subject, reason)


def _subject(code: str, operation: str, key: str) -> str:
    detail = {QUOTA_REFUSED: operation if operation in METERED else "", KEY_REFUSED: key}
    return f"{code} {detail.get(code, '')}".rstrip()


def _firing(subject: str, met: list[Report]) -> Firing:
    code, _, detail = subject.partition(" ")
    title = {
        QUOTA_REFUSED: f"Calls refused: {f'the {detail}' if detail else 'a'} quota is used up",
        CAP_REFUSED: "Calls refused: the overage cap is reached",
        KEY_REFUSED: f"Calls refused: {f'the key {detail}' if detail else 'a key'} is not valid",
    }[code]
    names = sorted({each.event.application for each in met} - {""})
    who = ", ".join(names[:NAMES_SHOWN]) + " and others" * (len(names) > NAMES_SHOWN)
    when = wording.instant(max(each.time for each in met))
    body = f"The vendor answered {code} to {who or 'an application'} at {when}."
    severity = State.CRITICAL if code == KEY_REFUSED else State.BLOCKED
    return Firing(Kind.CALL_REFUSED, subject, severity, title, f"{body} {advice(code).action}")


def _announced(incidents: Iterable[Incident]) -> set[Incident]:
    """Those that polling has already raised an alert about."""
    incidents = set(incidents)
    stopped = Q(kind__in=(Kind.QUOTA_LEVEL, Kind.CAP_LEVEL), severity=State.BLOCKED)
    alerts = Alert.objects.open().filter(account__in={pk for pk, _ in incidents})
    known: set[Incident] = set()
    for pk, meter in alerts.filter(stopped).values_list("account", "subject"):
        if meter == OVERAGE:
            known.add((pk, CAP_REFUSED))
        else:
            operations = ("", *quotas_by_operation([meter]))
            known |= {(pk, _subject(QUOTA_REFUSED, each, "")) for each in operations}
    # With a spare key to poll on, that alert is a mere warning, and an application has stopped.
    rejected = alerts.filter(kind=Kind.KEY_REJECTED, severity=State.CRITICAL)
    key_ids = [int(subject) for subject in rejected.values_list("subject", flat=True)]
    for pk, label in ApiKey.objects.filter(pk__in=key_ids).values_list("account", "label"):
        known.add((pk, _subject(KEY_REFUSED, "", label)))
    return incidents & known


def _recovery(
    subject: str, tallies: list[MonthTally], state: AccountState | None, now: datetime
) -> str:
    code = subject.partition(" ")[0]
    refused = [each for each in tallies if _subject(each.code, each.operation, each.key) == subject]
    last = max((each.last_at for each in refused), default=now)
    if now - last < CALM:
        return ""
    served = [each for each in tallies if 200 <= each.status < 300 and each.last_at > last]
    trait = "application" if code == KEY_REFUSED else "operation"
    latest = {getattr(each, trait) for each in refused if each.last_at > last - CALM}
    if latest <= {getattr(each, trait) for each in served}:
        return "Calls are succeeding again."
    if state and state.observed_at and state.observed_at > last + CALM and _room(subject, state):
        return "The vendor's latest reading shows room again."
    return ""


def _room(subject: str, state: AccountState) -> bool:
    code, _, operation = subject.partition(" ")
    if not (reading := state.reading) or code == KEY_REFUSED:
        return False
    if code == CAP_REFUSED:
        return bool(reading.serves_past_quota and reading.overage.meter and reading.overage.cap)
    name = quotas_by_operation(reading.quotas).get(operation)
    meters = [reading.quotas[name]] if name else reading.quotas.values()
    has_room = all(meter.limit is None or meter.used < meter.limit for meter in meters)
    return has_room or bool(reading.serves_past_quota)
