"""Adding or changing a channel. Its target goes in and never comes out."""

from django import forms
from django.db import transaction
from django.http import QueryDict
from django.utils import timezone

from accounts import crypto
from accounts.lookup import account_named
from accounts.models import Account
from dashboard.alerts import destinations, outbox
from dashboard.alerts.channels import KINDS
from dashboard.alerts.models import Channel
from dashboard.core.refusal import Refusal
from dashboard.core.states import State
from dashboard.web.alerts.fields import teams

WHERE = {
    "slack": "In your Slack app, under Incoming Webhooks.",
    "email": "One address. For several people, use a mailing list or a channel each.",
    "webhook": "It will get JSON, signed as Standard Webhooks describes.",
    "teams": "From a Teams workflow that posts to a channel when a webhook request is received.",
    "pagerduty": "From a service's Events API v2 integration. A test opens an incident briefly.",
}
SEVERITIES = {
    State.WARNING.value: "Every alert",
    State.CRITICAL.value: "Critical and blocked",
    State.BLOCKED.value: "Blocked only",
}
STORED = ["name", "teams", "min_severity", "wants_report", "enabled"]


class WriteOnly(forms.PasswordInput):
    """Visible as it is typed and left alone by password managers, but never sent back."""

    input_type = "text"


class ChannelForm(forms.Form):
    target = forms.CharField(widget=WriteOnly({"autocomplete": "off", "spellcheck": "false"}))
    name = forms.CharField(
        label="Name (optional)", max_length=300, required=False, help_text="Everyone sees it."
    )
    min_severity = forms.TypedChoiceField(label="Severity", choices=SEVERITIES, coerce=int)
    teams = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    accounts = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One name a line. With no team or account chosen, it hears of every account.",
    )
    wants_report = forms.BooleanField(label="Send the monthly report here", required=False)
    enabled = forms.BooleanField(label="Turned on", required=False)
    renew = forms.BooleanField(label="Replace the signing secret", required=False)

    def __init__(self, data: QueryDict | None, channel: Channel) -> None:
        super().__init__(data, initial={name: getattr(channel, name) for name in STORED})
        self.channel, self.secret = channel, ""
        self._fingerprint = channel.fingerprint
        kind, target = KINDS[channel.kind], self.fields["target"]
        target.label, target.help_text = kind.target_label, WHERE[channel.kind]
        if channel.pk:
            target.required = False
            target.widget.attrs["placeholder"] = "Stored encrypted. Leave empty to keep it."
            names = Account.objects.filter(pk__in=channel.account_ids).values_list(
                "name", flat=True
            )
            self.initial["accounts"] = "\n".join(sorted(names))
        choices = [(team, team) for team in sorted({*teams(), *channel.teams})]
        self.fields["teams"].choices = choices  # type: ignore[attr-defined]
        for name, is_offered in (
            ("teams", choices),
            ("renew", channel.encrypted_secret),
            ("wants_report", not kind.tracks_incidents),
        ):
            if not is_offered:
                del self.fields[name]

    def clean_accounts(self) -> list[int]:
        names = {line.strip() for line in self.cleaned_data["accounts"].splitlines()} - {""}
        exact = dict(Account.objects.filter(name__in=names).values_list("name", "pk"))
        try:
            return [exact.get(name) or account_named(name).pk for name in sorted(names)]
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def clean(self) -> None:
        self.channel.name = self.cleaned_data.get("name") or (
            self.channel.name if self.channel.pk else ""
        )
        if target := self.cleaned_data.get("target"):
            try:
                self.secret = destinations.aim(self.channel, target)
            except Refusal as refusal:
                raise forms.ValidationError({"target": str(refusal)}) from None
            if twin := destinations.twin_of(self.channel):
                raise forms.ValidationError({"target": f"“{twin}” already sends there."})

    @transaction.atomic
    def save(self) -> None:
        """Only what the form holds is written, since a worker may be sending through it."""
        channel, chosen = self.channel, self.cleaned_data
        for name in chosen.keys() & set(STORED) - {"name"}:
            setattr(channel, name, chosen[name])
        if chosen.get("renew"):
            self.secret = KINDS[channel.kind].new_secret()
            channel.encrypted_secret = crypto.encrypt(self.secret)
        channel.account_ids = chosen["accounts"]
        written = [*STORED, "account_ids", "encrypted_target", "encrypted_secret", "fingerprint"]
        if moved := channel.fingerprint != self._fingerprint:
            written.append("not_before")
        channel.save(update_fields=written if channel.pk else None)
        if moved:
            outbox.start_afresh(channel, timezone.now())
