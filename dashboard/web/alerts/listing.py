"""The list of alerts, and one alert with what was delivered where."""

from datetime import datetime

from django import forms
from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from accounts.access import allow
from accounts.models import Account, Role
from dashboard.alerts.models import KIND_CHOICES, SEVERITY_CHOICES, Alert, Channel, silenced
from dashboard.core import judging
from dashboard.core.schedule import stale_after
from dashboard.web.alerts import reach
from dashboard.web.alerts.fields import AccountField, EndForm, team_choices

PAGE_SIZE = 50
SHOW = [("", "Open"), ("past", "Past"), ("undelivered", "Undelivered"), ("all", "All")]


class Filters(forms.Form):
    show = forms.ChoiceField(choices=SHOW, required=False)
    severity = forms.ChoiceField(choices=[("", "Any"), *SEVERITY_CHOICES], required=False)
    kind = forms.ChoiceField(label="Rule", choices=[("", "Any"), *KIND_CHOICES], required=False)
    team = forms.ChoiceField(choices=team_choices, required=False)
    account = AccountField()
    q = forms.CharField(label="Search", required=False, max_length=200)

    def select(self, now: datetime) -> QuerySet[Alert]:
        if not self.is_valid():
            return Alert.objects.none()
        chosen = self.cleaned_data
        exact = {name: chosen[name] for name in ("severity", "kind", "account") if chosen[name]}
        found = Alert.objects.filter(**exact)
        if chosen["team"]:
            found = found.filter(account__team=chosen["team"])
        if text := chosen["q"]:
            # Not a join, which would compare an account's name once for each of its alerts.
            named = Account.objects.filter(name__icontains=text)
            found = found.filter(Q(account__in=named) | Q(title__icontains=text))
        match chosen["show"]:
            case "":
                return found.filter(closed_at=None).order_by("-severity", "-opened_at", "-pk")
            case "past":
                found = found.exclude(closed_at=None)
            case "undelivered":
                found = found.filter(reach.undelivered(now))
        return found.order_by("-opened_at", "-pk")


@allow(Role.VIEWER)
@require_safe
def alerts(request: HttpRequest) -> HttpResponse:
    now, filters = timezone.now(), Filters(request.GET)
    # Only ids are sorted and skipped, which keeps a far page quick.
    ids = filters.select(now).values_list("pk", flat=True)
    only_undelivered = request.GET.get("show") == "undelivered"
    # These are slow to find, so they are not found a second time to be counted.
    page = Paginator(list(ids) if only_undelivered else ids, PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    found = _alerts(now).in_bulk(list(page))
    shown = [found[pk] for pk in page if pk in found]
    latest = reach.latest(shown, now)
    undelivered = Alert.objects.open().filter(reach.undelivered(now))
    context = {
        "filters": filters,
        "page": page,
        "rows": [(each, latest[each.pk]) for each in shown],
        "unanswered": [each for each in shown if not (each.closed_at or each.acknowledged_at)],
        "outdated": [each for each in shown if _is_outdated(each, now)],
        "undelivered": 0 if only_undelivered else undelivered.count(),
        "has_channel": Channel.objects.filter(enabled=True).exists(),
    }
    return render(request, "alerts/list.html", context)


@allow(Role.VIEWER)
@require_safe
def alert(request: HttpRequest, pk: int) -> HttpResponse:
    return show_alert(request, pk, EndForm())


def show_alert(request: HttpRequest, pk: int, snooze: EndForm) -> HttpResponse:
    now = timezone.now()
    found = get_object_or_404(_alerts(now), pk=pk)
    deliveries = reach.deliveries(now).filter(alert=found).order_by("-pk")
    page = Paginator(deliveries, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "alerts/alert.html", {"alert": found, "page": page, "form": snooze})


def _is_outdated(alert: Alert, now: datetime) -> bool:
    """Its figures come from a reading, and readings have stopped."""
    is_old = now - alert.updated_at > stale_after(settings.POLL_SECONDS)
    return is_old and alert.kind in judging.KINDS and not alert.closed_at


def _alerts(now: datetime) -> QuerySet[Alert]:
    return Alert.objects.select_related("account").annotate(is_silenced=silenced(now))
