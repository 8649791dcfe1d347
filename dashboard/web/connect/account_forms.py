"""An account, its key, and what the vendor's body does not say of its overage."""

from typing import Any, ClassVar

from django import forms
from django.db.models import Min

from accounts import crypto
from accounts.models import Account, ApiKey, Provider
from dashboard.core import wording
from dashboard.usage import bodies
from dashboard.usage.models import AccountState
from dashboard.web.connect.key_field import KeyField

IN_USE = (ApiKey.Status.ACTIVE, ApiKey.Status.REJECTED)


class KeyForm(forms.Form):
    key = KeyField(label="API key", help_text="Stored encrypted and never shown again.")

    def __init__(self, data: Any = None, account: Account | None = None) -> None:
        super().__init__(data)
        self.account = account
        self.listed: ApiKey | None = None

    def clean_key(self) -> str:
        secret: str = self.cleaned_data["key"]
        listed = self.listed = ApiKey.objects.filter(fingerprint=crypto.fingerprint(secret)).first()
        if listed and listed.account != self.account:
            raise forms.ValidationError(f"This key belongs to the account {listed.account}.")
        if listed and listed.status not in IN_USE:
            raise forms.ValidationError(f"This key is listed as {listed.status}. Use another.")
        return secret

    def save(self, account: Account) -> None:
        """It becomes the key that is polled with. One that ever worked stays in the inventory."""
        keys = account.keys.all()
        key = self.listed or _mistyped_key(account)
        if key is None:
            count = keys.count()
            key = ApiKey(account=account, label=f"key {count + 1}" if count else "main")
        key.position = (keys.aggregate(first=Min("position"))["first"] or 0) - 1
        key.set_secret(self.cleaned_data["key"])
        key.save()


def _mistyped_key(account: Account) -> ApiKey | None:
    """The account's only key, if the vendor rejected it and has never answered to it."""
    keys = list(account.keys.all()[:2])
    was_read = AccountState.objects.filter(account=account, observed_at__isnull=False).exists()
    if len(keys) == 1 and keys[0].status == ApiKey.Status.REJECTED and not keys[0].verified_at:
        return None if was_read else keys[0]
    return None


class AccountForm(forms.ModelForm[Account]):
    existing = forms.ModelChoiceField(
        Provider.objects.all(), label="Provider", required=False, empty_label="A new provider"
    )

    class Meta:
        model = Account
        fields = ("name", "team")
        labels: ClassVar = {"name": "Account name", "team": "Team (optional)"}
        widgets: ClassVar = {"name": forms.TextInput({"autofocus": True, "autocomplete": "off"})}

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if not name.isprintable():
            raise forms.ValidationError("Use printable characters only.")
        if Account.objects.filter(name__iexact=name).exists():
            raise forms.ValidationError("An account with this name exists.")
        return name


class TermsForm(forms.ModelForm[Account]):
    class Meta:
        model = Account
        fields = ("overage_enabled", "cap", "currency")
        labels: ClassVar = {"overage_enabled": "Overage is turned on", "cap": "Monthly cap"}
        help_texts: ClassVar = {
            "cap": "In major units: 50 for fifty euros.",
            "currency": "A three-letter code, such as EUR.",
        }

    def __init__(self, data: Any, instance: Account) -> None:
        super().__init__(data, instance=instance)
        mapped = bodies.mapping_of(instance.provider).quotas if instance.provider.mapping else ()
        self.quotas = list(dict.fromkeys([*(q.name for q in mapped), *instance.unit_prices]))
        for name in self.quotas:
            self.fields[f"price-{name}"] = forms.DecimalField(
                label=wording.label(name),
                required=False,
                min_value=0,
                max_digits=14,
                decimal_places=8,
                initial=instance.unit_prices.get(name),
            )

    @property
    def prices(self) -> list[forms.BoundField]:
        return [self[f"price-{name}"] for name in self.quotas]

    def clean_currency(self) -> str:
        return str(self.cleaned_data["currency"]).upper()

    def save(self, commit: bool = True) -> Account:
        prices = {name: self.cleaned_data[f"price-{name}"] for name in self.quotas}
        self.instance.unit_prices = {n: f"{p:f}" for n, p in prices.items() if p is not None}
        return super().save(commit)
