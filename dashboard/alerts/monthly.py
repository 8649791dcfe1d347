"""Last month's report as a message, once for each channel that asks for it."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from dashboard.alerts import routing
from dashboard.alerts.models import Channel
from dashboard.core import wording
from dashboard.core.notices import Event, Notice
from dashboard.core.periods import month_of
from dashboard.core.readings import OVERAGE
from dashboard.core.states import State
from dashboard.usage import status
from dashboard.usage.report import HABIT_MONTHS, Line, Report

# Late enough for a vendor whose clock is behind. It is still sent after days of downtime.
EARLIEST, LATEST = timedelta(minutes=10), timedelta(days=7)
LISTED_ACCOUNTS = 5


@transaction.atomic
def send_due(now: datetime) -> None:
    month = month_of(now, -1)
    if not EARLIEST <= now - month.end < LATEST:
        return
    waiting = Channel.objects.filter(enabled=True, wants_report=True).exclude(reported=month.start)
    for channel in waiting.select_for_update(no_key=True, skip_locked=True):
        report = Report(month, now, routing.scope_of(channel))
        if report.rows().exists():
            routing.tell([channel], _notice(report), now)
            Channel.objects.filter(pk=channel.pk).update(reported=month.start)


def _notice(report: Report) -> Notice:
    start = report.period.start
    url = f"{settings.SITE_URL}/reports/?month={start:%Y-%m}"
    body = "\n".join(_summary(report))
    return Notice(Event.REPORT, State.OK, f"Usage in {start:%B %Y}", body, url, report.now)


def _summary(report: Report) -> Iterator[str]:
    counts = report.counts
    yield f"Accounts tracked: {counts['tracked']:,}. Used up a quota: {counts['used_up']:,}."
    for each in report.spend(by_team=False):
        amount, before = (
            "not tracked" if value is None else wording.money(value, each.currency)
            for value in (each.amount, each.before)
        )
        yield f"Overage: {amount} (the month before: {before})."
    if gaps := report.gaps():
        yield f"Not in the totals: {'; '.join(gaps)}."
    if counts["read_early"]:
        yield (
            f"Accounts last read before the month's end: {counts['read_early']:,}. "
            "Their totals may be short of the invoice."
        )
    if report.scope == Q() and (codes := report.top_errors()[:3]):
        yield f"Top errors: {', '.join(f'{each.code} ({each.count:,})' for each in codes)}."
    over, under = map(len, report.misfits())
    if over or under:
        yield f"Quotas used up {HABIT_MONTHS} months running: {over:,}. Far under: {under:,}."
    if counts["tracked"] <= LISTED_ACCOUNTS:
        lines = report.lines(list(report.accounts().order_by(*status.BY_NAME)))
        yield from (_line(each) for each in lines if each.row.meter != OVERAGE)


def _line(line: Line) -> str:
    before = "not tracked" if line.before is None else wording.number(line.before)
    usage = wording.usage(line.row.meter, line.meter)
    return f"{line.account}, {line.row.meter}: {usage} (the month before: {before})."
