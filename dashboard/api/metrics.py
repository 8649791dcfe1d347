"""Prometheus's view. What is unknown has no sample, rather than a zero."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.gzip import gzip_page

from accounts.access import public
from dashboard.alerts.models import Alert, Channel, Delivery
from dashboard.api.auth import read_token
from dashboard.core.states import SEVERITIES
from dashboard.usage import pulse, status
from dashboard.usage.models import AccountState

GAUGES = {
    "account_state": "1 for the state that the account is in.",
    "data_age_seconds": "Time since the last successful poll.",
    "last_reading_timestamp_seconds": "When the last successful poll was.",
    "poll_failing": "1 if the last poll failed, with its code.",
    "quota_used": "Units used this month, as of the last reading.",
    "quota_limit": "Units included this month. Absent if unlimited.",
    "quota_projected": "Units forecast for the whole month.",
    "quota_runs_out_timestamp_seconds": "When the quota is forecast to run out.",
    "overage_spend": "Overage spend this month, in major units of the currency.",
    "overage_cap": "The monthly overage cap.",
    "overage_projected": "Overage spend forecast for the whole month.",
    "scheduler_up": "1 while ticks from beat reach a worker.",
    "poll_lag_seconds": "How long the most overdue account has been due.",
    "alerts_open": "Open alerts.",
    "deliveries_undelivered": "Notices that are waiting or have failed.",
    "channels_broken": "Channels that are broken or keep failing.",
}

# The name, the labels as text, and the value.
Sample = tuple[str, str, float | Decimal | None]


@public
@gzip_page
def metrics(request: HttpRequest) -> HttpResponse:
    if not read_token(request):
        return HttpResponse(
            "Send a read token.\n", "text/plain", 401, headers={"WWW-Authenticate": "Bearer"}
        )
    now = timezone.now()
    # Written by hand: for 10,000 accounts that takes 0.1 s, and prometheus_client 0.27 took 1.2 s.
    lines = {
        name: [f"# HELP quotaboard_{name} {text}\n# TYPE quotaboard_{name} gauge\n"]
        for name, text in GAUGES.items()
    }
    accounts = status.statuses(status.ranked(now), now)
    for samples in (_health(now), *(_account(each, now) for each in accounts)):
        for name, labels, value in samples:
            if value is not None:
                lines[name].append(f"quotaboard_{name}{labels and f'{{{labels}}}'} {value}\n")
    text = "".join(line for family in lines.values() for line in family)
    return HttpResponse(text, "text/plain; version=0.0.4; charset=utf-8")


def _label(name: str, value: str) -> str:
    escaped = value.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
    return f'{name}="{escaped}"'


def _account(account: status.Status, now: datetime) -> Iterator[Sample]:
    who = _label("account", account.name)
    yield "account_state", f'{who},{_label("team", account.team)},state="{account.state.word}"', 1
    if account.observed_at:
        yield "data_age_seconds", who, round((now - account.observed_at).total_seconds(), 3)
        yield "last_reading_timestamp_seconds", who, account.observed_at.timestamp()
    if account.error_code:
        yield "poll_failing", f"{who},{_label('code', account.error_code)}", 1
    if not (reading := account.reading):
        return
    for name, meter in reading.quotas.items():
        labels = f"{who},{_label('quota', name)}"
        yield "quota_used", labels, meter.used
        yield "quota_limit", labels, meter.limit
        if ahead := account.projection(name):
            yield "quota_projected", labels, ahead.projected
            if ahead.runs_out_at:
                yield "quota_runs_out_timestamp_seconds", labels, ahead.runs_out_at.timestamp()
    labels = f"{who},{_label('currency', reading.overage.currency or '')}"
    yield "overage_spend", labels, reading.overage.spend
    yield "overage_cap", labels, reading.overage.cap
    if account.outlook and account.outlook.spend:
        yield "overage_projected", labels, account.outlook.spend.projected


def _health(now: datetime) -> Iterator[Sample]:
    yield "scheduler_up", "", int(pulse.is_alive(now))
    due = AccountState.objects.filter(account__paused=False, due_at__lt=now)
    since = due.exclude(not_before__gt=now).aggregate(at=Min("due_at"))["at"] or now
    yield "poll_lag_seconds", "", round((now - since).total_seconds(), 3)
    counts = {each.word: Count("pk", filter=Q(severity=each)) for each in SEVERITIES}
    for word, count in Alert.objects.open().aggregate(**counts).items():
        yield "alerts_open", _label("severity", word), count
    for word in (Delivery.Status.PENDING, Delivery.Status.FAILED):
        waiting = Delivery.objects.exclude(status=Delivery.Status.SENT).filter(status=word)
        yield "deliveries_undelivered", _label("status", word), waiting.count()
    yield "channels_broken", "", Channel.objects.troubled(now).count()
