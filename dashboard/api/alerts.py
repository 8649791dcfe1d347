from datetime import datetime
from typing import Literal

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router, Schema

from dashboard.alerts.models import Alert
from dashboard.api.replies import PROBLEMS, Name, Paging, find_account, reply
from dashboard.core import document
from dashboard.core.rules import Kind

router = Router(tags=["alerts"])

TIMES = ("opened_at", "updated_at", "closed_at", "acknowledged_at", "snoozed_until")


class AlertRow(Schema):
    """The title and body were true at `updated_at`."""

    id: int
    account: str | None
    kind: Kind
    subject: str
    severity: Literal["warning", "critical", "blocked"]
    title: str
    body: str
    opened_at: datetime
    updated_at: datetime
    closed_at: datetime | None
    acknowledged_at: datetime | None
    snoozed_until: datetime | None


class Alerts(Schema):
    count: int
    alerts: list[AlertRow]


class AlertsChoice(Paging):
    account: Name | None = None
    open: bool | None = None


@router.get("/alerts", response={200: Alerts, **PROBLEMS})
def list_alerts(request: HttpRequest, choice: Query[AlertsChoice]) -> HttpResponse:
    """Open and past alerts, newest first."""
    alerts = Alert.objects.select_related("account").order_by("-opened_at", "-pk")
    if choice.account:
        alerts = alerts.filter(account=find_account(choice.account))
    if choice.open is not None:
        alerts = alerts.filter(closed_at__isnull=choice.open)
    return reply({"count": alerts.count(), "alerts": [_row(each) for each in alerts[choice.span]]})


def _row(alert: Alert) -> document.Json:
    return {
        "id": alert.pk,
        "account": alert.account.name if alert.account else None,
        "kind": alert.kind,
        "subject": alert.subject,
        "severity": alert.state.word,
        "title": alert.title,
        "body": alert.body,
        **{name: document.moment(getattr(alert, name)) for name in TIMES},
    }
