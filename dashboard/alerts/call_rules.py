"""Rules about what applications report: refusals as they arrive, and the share of errors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import Count, F, Q, Sum

from accounts.models import Account
from dashboard.alerts import ledger, refusals
from dashboard.alerts.ledger import Finding
from dashboard.alerts.models import Alert, Rule
from dashboard.calls.events import KEY_REFUSED, REFUSALS, Report
from dashboard.calls.models import Call, Minute
from dashboard.core import wording
from dashboard.core.codes import advice
from dashboard.core.periods import month_of
from dashboard.core.rules import Clear, Firing, Kind, Rulebook
from dashboard.core.states import State
from dashboard.usage import schedule
from dashboard.usage.models import AccountState

# Calls older than this are history, not news.
WINDOW = timedelta(minutes=15)
POLL_GAP = timedelta(seconds=10)


def on_arrival(reports: Iterable[Report], now: datetime) -> bool:
    """Call it in the transaction that stores the reports. Returns whether a message is owed."""
    month = month_of(now)
    refused = [
        each
        for each in reports
        if each.code in REFUSALS and each.time >= max(now - WINDOW, month.start)
    ]
    if not refused:
        return False
    firings = list(refusals.raised(refused, Rule.objects.rulebook()))
    owed = ledger.apply([Finding(pk, firing, month.end) for pk, firing in firings], now)
    spent = {each.account_id for each in refused if each.code != KEY_REFUSED}
    _poll_soon(spent, {pk for pk, _ in firings}, now)
    return owed


def check(rulebook: Rulebook, now: datetime) -> bool:
    """Returns whether a message is owed."""
    ended = ledger.apply((Finding(pk, clear) for pk, clear in refusals.ended(now)), now)
    return ledger.apply(_error_shares(rulebook, now), now) or ended


def _poll_soon(account_ids: set[int], with_news: set[int], now: datetime) -> None:
    """A locked state is being polled this instant, and waiting for it could deadlock."""
    known = Q(severity=State.BLOCKED, observed_at__gte=month_of(now).start) & ~Q(pk__in=with_news)
    unaware = AccountState.objects.filter(pk__in=account_ids).exclude(known)
    free = unaware.select_for_update(no_key=True, skip_locked=True)
    schedule.poll_soon(list(free.values_list("pk", flat=True)), now, POLL_GAP)


def _error_shares(rulebook: Rulebook, now: datetime) -> Iterator[Finding]:
    alerts = Alert.objects.open().filter(kind=Kind.ERROR_SHARE)
    alerted = set(alerts.values_list("account_id", flat=True))
    recent = _counts(Q(start__gte=now - WINDOW, start__lte=now))
    suspects = alerted | {pk for pk, (_, errors) in recent.items() if errors}
    if not suspects:
        return
    # A quiet account needs longer than the window to show that it has recovered.
    since_firing = _counts(
        Q(account__alerts__in=alerts, start__gt=F("account__alerts__updated_at"), start__lte=now)
    )
    accounts = Account.objects.filter(pk__in=suspects, paused=False)
    failing = {}
    for pk, team in accounts.values_list("pk", "team"):
        if not (values := rulebook.policy(pk, team).get(Kind.ERROR_SHARE)):
            continue
        threshold, fewest = values
        is_recent = recent[pk][0] >= fewest
        calls, errors = recent[pk] if is_recent else since_firing[pk]
        if calls < fewest:
            continue
        share = Decimal(errors * 100) / calls
        figures = f"{errors:,} of {calls:,} calls failed ({wording.percent(share)})"
        if is_recent and share >= (threshold / 2 if pk in alerted else threshold):
            failing[pk] = figures
        elif pk in alerted and share < threshold / 2:
            yield Finding(pk, Clear(Kind.ERROR_SHARE, "", f"Lately {figures}."))
    causes = _commonest_errors(failing, now)
    for pk, figures in failing.items():
        body = f"That is in the last {wording.duration(WINDOW)}. {causes.get(pk, '')}".strip()
        firing = Firing(Kind.ERROR_SHARE, "", State.WARNING, figures, body)
        yield Finding(pk, firing, month_of(now).end)


def _commonest_errors(account_ids: Iterable[int], now: datetime) -> dict[int, str]:
    recent = Call.objects.filter(account__in=list(account_ids), time__gte=now - WINDOW)
    errors = recent.exclude(code="").exclude(code__in=REFUSALS)
    kinds = errors.values_list("account", "code", "status", "application").annotate(n=Count("*"))
    return {
        pk: f"The commonest is {code}, met by {who or 'an application'}. "
        + advice(code, status or None).action
        for pk, code, status, who, _ in kinds.order_by("n", "code")
    }


def _counts(which: Q) -> dict[int, tuple[int, int]]:
    rows = Minute.objects.filter(which).values_list("account")
    counts = rows.annotate(Sum("watched"), Sum("errors"))
    return defaultdict(lambda: (0, 0), {pk: (calls, errors) for pk, calls, errors in counts})
