"""Where a provider is, and how keys are sent to it."""

import re
from typing import Any, ClassVar
from urllib.parse import urlsplit

from django import forms

from accounts.models import ApiKey, Provider
from accounts.models.provider import REQUEST_FIELDS, origin_of
from dashboard.core.origins import check_url
from dashboard.core.refusal import Refusal

KEY_IN_QUERY = re.compile(r"(^|&)[^=&]*(key|token|secret)[^=&]*=", re.IGNORECASE)


class AddressForm(forms.ModelForm[Provider]):
    class Meta:
        model = Provider
        fields: tuple[str, ...] = REQUEST_FIELDS
        widgets: ClassVar = {
            "usage_url": forms.TextInput(
                {"placeholder": "https://api.example.com/v1/usage", "inputmode": "url"}
            )
        }
        help_texts: ClassVar = {
            "usage_url": "HTTPS, unless it is on this machine. A bare host gets /v1/usage.",
            "auth_prefix": "For a header. Leave it empty to send the key alone.",
        }

    def clean_usage_url(self) -> str:
        url: str = self.cleaned_data["usage_url"]
        url = url if "://" in url else f"https://{url}"
        try:
            check_url(url)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        parts = urlsplit(url)
        if KEY_IN_QUERY.search(parts.query):
            raise forms.ValidationError(
                "Take the key out of the URL, which is not kept secret, "
                "and have it sent in a query parameter."
            )
        if parts.path.rstrip("/") in ("", "/v1"):
            parts = parts._replace(path="/v1/usage")
        return parts._replace(fragment="").geturl()

    def provider(self) -> Provider:
        """The one that is already at this address, or a new one named after its host."""
        if same := Provider.objects.filter(**self.cleaned_data).first():
            return same
        name = host = urlsplit(self.instance.usage_url).netloc[:190]
        taken = set(Provider.objects.filter(name__startswith=host).values_list("name", flat=True))
        number = 1
        while name in taken:
            number += 1
            name = f"{host} ({number})"
        self.instance.name = name
        return self.save()


class ProviderForm(AddressForm):
    """A key is sent only to the origin it was entered for, so a move must be confirmed."""

    confirm_move = forms.BooleanField(required=False, widget=forms.HiddenInput)

    class Meta(AddressForm.Meta):
        fields = ("name", *REQUEST_FIELDS)

    def clean(self) -> dict[str, Any]:
        super().clean()
        url = self.cleaned_data.get("usage_url")
        keys = ApiKey.objects.sendable().filter(account__provider=self.instance).count()
        if url and keys and origin_of(url) != self.instance.origin:
            confirmation = self.fields["confirm_move"]
            confirmation.widget = forms.CheckboxInput()
            confirmation.label = "Change the address. I will enter the keys again."
            if not self.cleaned_data.get("confirm_move"):
                raise forms.ValidationError(
                    f"Not saved yet. The stored keys ({keys:,}) were entered for "
                    f"{self.instance.origin} and will not be sent to {origin_of(url)}. "
                    "Each account stops being polled until its key is entered again."
                )
        return self.cleaned_data
