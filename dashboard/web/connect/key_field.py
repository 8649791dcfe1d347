from typing import Any

from django import forms

from accounts.models.key import clean_secret
from dashboard.core.refusal import Refusal


class KeyField(forms.CharField):
    """A vendor's key. It is write-only: no page shows it again, even beside an error."""

    # Or a browser fills in the user's own password.
    widget = forms.PasswordInput({"autocomplete": "new-password", "spellcheck": "false"})

    def clean(self, value: Any) -> str:
        secret: str = super().clean(value)
        try:
            return secret and clean_secret(secret)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
