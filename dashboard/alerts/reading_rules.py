"""Judging a batch of new readings, in the transaction that stores them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from dashboard.alerts import ledger
from dashboard.alerts.models import Alert
from dashboard.core import judging
from dashboard.core.rules import Kind, Rulebook
from dashboard.usage.polls import Poll

PERIOD_ENDED = "The period ended."


def judge(polls: Sequence[Poll], rulebook: Rulebook, now: datetime) -> bool:
    """Update the alerts and each state's severity. Returns whether a message is owed."""
    ends = {poll.state.pk: poll.current.period.end for poll in polls if poll.current}
    if not ends:
        return False
    of_account: dict[int | None, list[Alert]] = defaultdict(list)
    outdated: list[Alert] = []
    for alert in ledger.lock(Alert.objects.filter(account_id__in=ends, kind__in=judging.KINDS)):
        is_current = alert.account_id and alert.expires_at == ends[alert.account_id]
        (of_account[alert.account_id] if is_current else outdated).append(alert)
    expired = ledger.close(outdated, PERIOD_ENDED, now, quiet=True)
    findings = [
        finding
        for poll in polls
        for finding in _findings(poll, of_account[poll.state.pk], rulebook)
    ]
    current = (alert for alerts in of_account.values() for alert in alerts)
    return ledger.apply_to(current, findings, now) or expired


def _findings(poll: Poll, alerts: list[Alert], rulebook: Rulebook) -> list[ledger.Finding]:
    state, account, current = poll.state, poll.claim.account, poll.current
    if not (current and state.outlook and state.observed_at):
        return []
    case = judging.Case(
        reading=current.reading,
        period=current.period,
        outlook=state.outlook,
        now=current.period.clamp(state.observed_at),
        policy=rulebook.policy(account.pk, account.team),
        open_levels={(Kind(alert.kind), alert.subject): alert.level for alert in alerts},
        previous=poll.previous,
    )
    verdicts = judging.judge(case)
    state.severity = judging.state_of(current.reading, verdicts)
    return [ledger.Finding(account.pk, verdict, current.period.end) for verdict in verdicts]
