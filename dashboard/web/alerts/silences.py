"""Silences: quiet for matching alerts, with a reason and an end."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from accounts.access import allow
from accounts.models import Role
from dashboard.alerts.models import KIND_CHOICES, Silence
from dashboard.core import wording
from dashboard.web.alerts.fields import ONE_SCOPE, AccountField, EndForm, team_choices


class SilenceForm(EndForm):
    reason = forms.CharField(max_length=500)
    kind = forms.ChoiceField(
        label="Rule", choices=[("", "All rules"), *KIND_CHOICES], required=False
    )
    team = forms.ChoiceField(choices=team_choices, required=False)
    account = AccountField()

    def clean(self) -> None:
        if self.cleaned_data.get("team") and self.cleaned_data.get("account"):
            raise forms.ValidationError(ONE_SCOPE)


@allow(Role.VIEWER)
@require_safe
def silences(request: HttpRequest) -> HttpResponse:
    return _show(request, SilenceForm(initial=request.GET.dict()))


@allow(Role.OPERATOR)
@require_POST
def add(request: HttpRequest) -> HttpResponse:
    form = SilenceForm(request.POST)
    if not form.is_valid():
        return _show(request, form)
    silence = Silence.objects.create(
        **{name: form.cleaned_data[name] for name in ("reason", "kind", "team", "account")},
        ends_at=form.cleaned_data["until"],
        created_by=request.user.get_username(),
    )
    messages.success(request, f"Silenced until {wording.instant(silence.ends_at)}.")
    return redirect("silences")


@allow(Role.OPERATOR)
@require_POST
def end(request: HttpRequest, pk: int) -> HttpResponse:
    silence = get_object_or_404(Silence, pk=pk)
    silence.ends_at = min(silence.ends_at, timezone.now())
    silence.save(update_fields=["ends_at"])
    messages.success(request, "The silence has ended. Alerts that it held back will now be sent.")
    return redirect("silences")


def _show(request: HttpRequest, form: SilenceForm) -> HttpResponse:
    found = Silence.objects.select_related("account").order_by("-ends_at", "-pk")
    page = Paginator(found, 50).get_page(request.GET.get("page"))
    context = {"page": page, "form": form, "now": timezone.now()}
    return render(request, "alerts/silences.html", context)
