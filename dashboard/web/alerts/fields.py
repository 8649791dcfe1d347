"""Form fields that several of these pages share."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from accounts.lookup import account_named
from accounts.models import Account
from dashboard.core.refusal import Refusal

LONGEST_MUTE = timedelta(days=366)
HOURS = {1: "1 hour", 4: "4 hours", 24: "1 day", 72: "3 days", 168: "1 week"}
ONE_SCOPE = "Choose a team or an account, not both."


def teams() -> list[str]:
    names = Account.objects.exclude(team="").values_list("team", flat=True)
    return list(names.order_by("team").distinct())


def team_choices() -> list[tuple[str, str]]:
    return [("", "All teams"), *((team, team) for team in teams())]


class AccountField(forms.CharField):
    """An account by its name, since a menu of 10,000 would be no help."""

    def __init__(self) -> None:
        widget = forms.TextInput({"placeholder": "All accounts"})
        super().__init__(required=False, widget=widget)

    def clean(self, value: Any) -> Account | None:
        if not (name := super().clean(value)):
            return None
        try:
            return account_named(name)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


class EndForm(forms.Form):
    """When a snooze or a silence ends: after a while, or at a time."""

    hours = forms.TypedChoiceField(
        label="For", choices=list(HOURS.items()), coerce=int, initial=4, required=False
    )
    until = forms.DateTimeField(
        label="Or until (UTC)",
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}),
    )

    def clean_until(self) -> datetime:
        now, hours = timezone.now(), self.cleaned_data.get("hours") or 0
        until: datetime = self.cleaned_data["until"] or now + timedelta(hours=hours)
        if not now < until <= now + LONGEST_MUTE:
            raise forms.ValidationError(f"Give a time in the next year. It is {now:%H:%M} UTC now.")
        return until
