"""What can be done to many keys at once."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponseBase
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse

from accounts.models import Account, ApiKey
from accounts.models.key import ApiKeyQuerySet
from dashboard.keys import lifecycle, verification
from dashboard.web.admin import key_list

NOT_REVOKED = "Retiring a key here does not revoke it at the vendor. Revoke it there too."


class OwnerForm(forms.Form):
    owner = forms.CharField(max_length=200)


@admin.action(description="Verify")
def verify(_: Any, request: HttpRequest, keys: ApiKeyQuerySet) -> None:
    keys = _plain(keys)
    count = verification.request(keys)
    if count:
        said = f"{_keys(count)} will be verified over the next minutes, one a minute per account."
        messages.success(request, said)
    if skipped := keys.count() - count:
        said = f"{_keys(skipped)} cannot be sent: not stored, or to be entered again."
        messages.warning(request, said)


@admin.action(description="Change the owner")
def change_owner(_: Any, request: HttpRequest, keys: ApiKeyQuerySet) -> HttpResponseBase | None:
    form = OwnerForm(request.POST if "confirmed" in request.POST else None)
    if not form.is_valid():
        return _ask(request, f"Change the owner of {_keys(keys.count())}", "Change", form=form)
    count = lifecycle.hand_over(_plain(keys), form.cleaned_data["owner"])
    messages.success(request, f"Changed the owner of {_keys(count)}.")
    return None


@admin.action(description="Retire")
def retire(_: Any, request: HttpRequest, keys: ApiKeyQuerySet) -> HttpResponseBase | None:
    keys = _plain(keys)
    if "confirmed" not in request.POST:
        title = f"Retire {_keys(keys.count())}?"
        return _ask(request, title, "Retire", text=NOT_REVOKED, warning=stranding(keys))
    messages.success(request, f"Retired {_keys(lifecycle.retire(keys))}. {NOT_REVOKED}")
    return None


@admin.action(description="Download as CSV")
def export(_: Any, request: HttpRequest, keys: ApiKeyQuerySet) -> HttpResponseBase:
    return key_list.export(keys)


def stranding(keys: ApiKeyQuerySet) -> str:
    """A warning, if some account would have no key to poll with but for these."""
    others = ApiKey.objects.pollable().filter(account=OuterRef("pk")).exclude(pk__in=keys)
    accounts = Account.objects.filter(~Exists(others), pk__in=keys.pollable().values("account"))
    names = list(accounts.order_by("name").values_list("name", flat=True))
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return f"Polling will stop for {', '.join(names[:5])}{more}: no key is left." if names else ""


def _plain(keys: ApiKeyQuerySet) -> ApiKeyQuerySet:
    """Without the list's filters, which a change to the keys could stop matching."""
    return ApiKey.objects.filter(pk__in=list(keys.values_list("pk", flat=True)))


def _ask(request: HttpRequest, title: str, button: str, **context: Any) -> TemplateResponse:
    names = (ACTION_CHECKBOX_NAME, "action", "select_across")
    carried = [(name, value) for name in names for value in request.POST.getlist(name)]
    context |= {"title": title, "button": button, "carried": carried}
    return TemplateResponse(request, "admin/keys/ask.html", context)


def _keys(count: int) -> str:
    return f"{count:,} key{pluralize(count)}"
