"""Entering a key. Its secret is write-only: no page shows it again, even beside an error."""

from typing import Any

from django import forms
from django.db import models
from django.utils import timezone
from django.utils.html import format_html

from accounts import crypto
from accounts.models import ApiKey
from dashboard.keys import lifecycle
from dashboard.usage import schedule
from dashboard.web.connect.key_field import KeyField

DETAILS = ("label", "owner", "environment", "issued_on", "expires_on")
SHOWN_TEXT = ("label", "owner", "environment")


class DayInput(forms.DateInput):
    input_type = "date"


DAY_FIELDS: dict[type[models.Field[Any, Any]], Any] = {models.DateField: {"widget": DayInput}}


class KeyForm(forms.ModelForm[ApiKey]):
    secret = KeyField(
        label="Key",
        required=False,
        help_text="Encrypted, and never shown again. Leave it empty to list a key you do not have.",
    )
    list_only = forms.BooleanField(
        label="List it without storing the secret",
        required=False,
        help_text="Keeps only its fingerprint and last four characters: "
        "enough to recognise it, not to poll with it or verify it.",
    )

    class Meta:
        model = ApiKey
        fields = DETAILS
        widgets = {"issued_on": DayInput, "expires_on": DayInput}
        help_texts = {"label": "The name that applications give when they report calls."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.encrypted_secret:
            self.fields["secret"].widget.attrs["placeholder"] = "Unchanged"
        if self.instance.fingerprint:
            self.fields["secret"].help_text = "Leave it empty to keep the key as it is."
            self.initial["list_only"] = (
                self.instance.in_service and not self.instance.encrypted_secret
            )

    def clean_secret(self) -> str:
        secret: str = self.cleaned_data["secret"]
        if not secret:
            return ""
        twins = ApiKey.objects.filter(fingerprint=crypto.fingerprint(secret))
        if twin := twins.exclude(pk=self.instance.pk).select_related("account").first():
            said = 'This key is already listed, as "{}" of {}.'
            raise forms.ValidationError(format_html(said, twin.label, twin.account))
        if self.instance.status == ApiKey.Status.REVOKED:
            raise forms.ValidationError("This entry records a revoked key. Add a new one instead.")
        return secret

    def clean(self) -> dict[str, Any]:
        super().clean()
        entered = self.cleaned_data
        issued, expires = entered.get("issued_on"), entered.get("expires_on")
        if issued and expires and expires < issued and not self.instance.pk:
            entered["issued_on"] = expires  # An expired key listed late was not issued today.
        self._keep_secrets_out_of_shown_fields()
        return entered

    def _keep_secrets_out_of_shown_fields(self) -> None:
        secret = (self["secret"].data or "").strip()
        for name in SHOWN_TEXT:
            text = (self[name].data or "").strip()
            known = text and ApiKey.objects.filter(fingerprint=crypto.fingerprint(text)).exists()
            if known or (len(secret) >= 8 and secret in text):
                self.data = self.data.copy()  # type: ignore[attr-defined]
                self.data[self.add_prefix(name)] = ""
                self.add_error(name, "That was a key, and this field is not kept secret.")

    def save(self, commit: bool = True) -> ApiKey:
        key, list_only = self.instance, self.cleaned_data.get("list_only", False)
        if not key.pk:
            key.position = lifecycle.last_position(key.account)
        if secret := self.cleaned_data["secret"]:
            self._take(secret, store=not list_only)
        elif list_only:
            key.encrypted_secret = ""
        return super().save(commit)

    def _take(self, secret: str, *, store: bool) -> None:
        key = self.instance
        mark, retired_at = key.fingerprint, key.retired_at
        key.set_secret(secret, store=store)
        if mark and mark != key.fingerprint:
            if "issued_on" not in self.changed_data:
                key.issued_on = timezone.localdate()
        elif retired_at:  # Entered so that its revocation can be confirmed.
            key.status, key.retired_at = ApiKey.Status.RETIRED, retired_at
        schedule.poll_soon([key.account_id], timezone.now())


class InlineKeyForm(KeyForm):
    list_only = None  # type: ignore[assignment]


class KeyFormSet(forms.BaseInlineFormSet[ApiKey, Any, Any]):
    def clean(self) -> None:
        super().clean()
        secrets = [secret for form in self.forms if (secret := form.cleaned_data.get("secret"))]
        if len(secrets) != len(set(secrets)):
            raise forms.ValidationError("The same key is entered twice.")


class SuccessorForm(KeyForm):
    """The new key of a rotation."""

    field_order = ("secret", "label", "expires_on", "owner", "environment")

    def __init__(self, old: ApiKey, data: Any = None) -> None:
        label = f"{old.label[:180]} {timezone.localdate()}"
        new = ApiKey(
            account=old.account,
            replaces=old,
            label=label,
            owner=old.owner,
            environment=old.environment,
        )
        super().__init__(data, instance=new)
        del self.fields["issued_on"], self.fields["list_only"]
        self.fields["secret"].required = True
        self.fields["secret"].label = "New key"
        self.fields["secret"].help_text = "Encrypted, and never shown again."

    def clean_label(self) -> str:
        label: str = self.cleaned_data["label"]
        if self.instance.account.keys.filter(label=label).exists():
            raise forms.ValidationError("Choose another label, so that calls can be told apart.")
        return label
