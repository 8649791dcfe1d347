"""Acknowledging and snoozing. Each applies only to an alert as its reader saw it."""

import re

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from accounts.access import allow
from accounts.models import Role
from dashboard.alerts import ledger
from dashboard.alerts.models import Alert
from dashboard.core import wording
from dashboard.web.alerts.fields import EndForm
from dashboard.web.alerts.listing import show_alert


@allow(Role.OPERATOR)
@require_POST
def acknowledge(request: HttpRequest) -> HttpResponse:
    by = request.user.get_username()
    if count := _change(request, acknowledged_at=timezone.now(), acknowledged_by=by):
        what = "Acknowledged" if count == 1 else f"Acknowledged {count} alerts"
        messages.success(request, f"{what}. Reminders stop; a worse level still gets through.")
    back = request.POST.get("next", "")
    is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
    return redirect(back if is_ours else "alerts")


@allow(Role.OPERATOR)
@require_POST
def snooze(request: HttpRequest, pk: int) -> HttpResponse:
    form = EndForm(request.POST)
    if not form.is_valid():
        return show_alert(request, pk, form)
    until = form.cleaned_data["until"]
    if _change(request, snoozed_until=until, acknowledged_at=None, acknowledged_by=""):
        messages.success(request, f"Snoozed until {wording.instant(until)}.")
    return redirect("alert", pk)


@allow(Role.OPERATOR)
@require_POST
def unmute(request: HttpRequest, pk: int) -> HttpResponse:
    if _change(request, snoozed_until=None, acknowledged_at=None, acknowledged_by=""):
        messages.success(request, "The alert is live again.")
    return redirect("alert", pk)


@transaction.atomic
def _change(request: HttpRequest, **changes: object) -> int:
    """`seen` lists alerts as id:escalation, so that one that has since worsened is spared."""
    pairs = re.findall(r"(\d{1,18}):(\d{1,9})", request.POST.get("seen", ""))
    seen = {int(pk): int(escalation) for pk, escalation in pairs}
    locked = ledger.lock(Alert.objects.filter(pk__in=seen))
    unchanged = [alert for alert in locked if alert.escalation == seen[alert.pk]]
    for alert in unchanged:
        for name, value in {"snoozed_until": None, **changes}.items():
            setattr(alert, name, value)
        alert.save(update_fields=["snoozed_until", *changes])
    if len(unchanged) < len(seen):
        messages.warning(request, "An alert has worsened or closed since you saw it. Look again.")
    return len(unchanged)
