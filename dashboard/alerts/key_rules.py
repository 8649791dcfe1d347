"""Rules about the key inventory: expiry, age, and the plan's limit on keys."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta

from django.db.models import Count, F, Q

from accounts.models import Account, ApiKey
from dashboard.alerts import ledger
from dashboard.alerts.ledger import Finding
from dashboard.alerts.models import Alert, Rule
from dashboard.core.rules import DEFAULTS, Clear, Firing, Kind, Rulebook
from dashboard.core.states import State

ROTATE = "Rotate it from its page under Keys."


def expiring(today: date) -> Q:
    return _by_setting(Kind.KEY_EXPIRING, lambda days: Q(expires_on__lte=today + days))


def overdue(today: date) -> Q:
    return _by_setting(Kind.KEY_OVERDUE, lambda days: Q(issued_on__lte=today - days))


def check(now: datetime) -> bool:
    """Returns whether a message is owed."""
    today, rulebook = now.date(), Rule.objects.rulebook()
    rules = (
        (Kind.KEY_EXPIRING, _expiring(today), "The key is out of use, or its expiry has moved."),
        (Kind.KEY_OVERDUE, _overdue(today), "The key is out of use, or no longer counts as old."),
        (Kind.KEY_LIMIT, _at_limit(rulebook), "The plan has room for another key."),
    )
    return ledger.apply([each for rule in rules for each in _changes(*rule, rulebook)], now)


def _by_setting(kind: Kind, condition: Callable[[timedelta], Q]) -> Q:
    """Active keys that meet `condition` at their account's own setting: a Rulebook, as a query."""
    general: int | None = int(DEFAULTS[kind][0])
    teams, accounts = defaultdict(list), defaultdict(list)
    for rule in Rule.objects.filter(kind=kind):
        days = int(rule.values[0]) if rule.enabled else None
        if rule.account_id:
            accounts[days].append(rule.account_id)
        elif rule.team:
            teams[days].append(rule.team)
        else:
            general = days
    no_own = ~Q(account__in=[pk for group in accounts.values() for pk in group])
    no_team = ~Q(account__team__in=[team for group in teams.values() for team in group])
    scopes = [
        *((days, Q(account__in=group)) for days, group in accounts.items()),
        *((days, Q(account__team__in=group) & no_own) for days, group in teams.items()),
        (general, no_team & no_own),
    ]
    met = Q(pk__in=[])
    for days, scope in scopes:
        if days is not None:
            met |= scope & condition(timedelta(days=days))
    return Q(status=ApiKey.Status.ACTIVE) & met


def _keys(condition: Q) -> Iterable[ApiKey]:
    keys = ApiKey.objects.filter(condition, account__paused=False)
    return keys.only("account_id", "label", "last_four", "owner", "issued_on", "expires_on")


def _expiring(today: date) -> Iterator[Finding]:
    for key in _keys(expiring(today)):
        expired = key.expires_on is not None and key.expires_on < today
        title = f"Key {'expired' if expired else 'expires'} on {_day(key.expires_on)}: {key}"
        body = f"Whatever uses it {'may have stopped' if expired else 'will stop'}. {_ask(key)}"
        severity = State.CRITICAL if expired else State.WARNING
        yield Finding(key.account_id, Firing(Kind.KEY_EXPIRING, str(key.pk), severity, title, body))


def _overdue(today: date) -> Iterator[Finding]:
    for key in _keys(overdue(today)):
        title = f"Key overdue for rotation: {key}"
        body = f"It was issued on {_day(key.issued_on)}. {_ask(key)}"
        verdict = Firing(Kind.KEY_OVERDUE, str(key.pk), State.WARNING, title, body)
        yield Finding(key.account_id, verdict)


def _at_limit(rulebook: Rulebook) -> Iterator[Finding]:
    """A retired key still takes a place at the vendor, until it is revoked there."""
    alive = ~Q(keys__status=ApiKey.Status.REVOKED) & ~Q(keys__rejection__in=ApiKey.DEAD)
    full = (
        Account.objects.filter(key_limit__gt=0, paused=False)
        .annotate(held=Count("keys", filter=alive))
        .filter(held__gte=F("key_limit"))
    )
    for pk, team, held, limit in full.values_list("pk", "team", "held", "key_limit"):
        if Kind.KEY_LIMIT in rulebook.policy(pk, team):
            title = f"At the plan's limit of keys: {held} of {limit}"
            body = (
                "The vendor will answer key_limit_reached to one more, so no key can be rotated "
                "without a gap. Revoke a key there, or change the plan."
            )
            yield Finding(pk, Firing(Kind.KEY_LIMIT, "", State.WARNING, title, body))


def _changes(
    kind: Kind, firing: Iterable[Finding], reason: str, rulebook: Rulebook
) -> Iterator[Finding]:
    """Only what differs from the open alerts, so that a quiet minute writes nothing."""
    alerts = Alert.objects.open().filter(kind=kind, account__paused=False)
    rows = alerts.values_list("account_id", "subject", "account__team", "title", "body")
    said = {(pk, subject): (team, title, body) for pk, subject, team, title, body in rows}
    for finding in firing:
        verdict = finding.verdict
        before = said.pop((finding.account_id or 0, verdict.subject), None)
        if not (
            before and isinstance(verdict, Firing) and before[1:] == (verdict.title, verdict.body)
        ):
            yield finding
    for (pk, subject), (team, _, _) in said.items():
        # Turning a rule off is no recovery; the sweep closes those alerts quietly.
        if kind in rulebook.policy(pk, team):
            yield Finding(pk, Clear(kind, subject, reason))


def _ask(key: ApiKey) -> str:
    return f"Its owner is {key.owner}. {ROTATE}" if key.owner else ROTATE


def _day(day: date | None) -> str:
    return f"{day:%-d %B %Y}"
