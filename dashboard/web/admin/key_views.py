"""The pages around a key: its buttons, a guided rotation, and finding whose a key is."""

from contextlib import suppress

from django import forms
from django.contrib import messages
from django.db import IntegrityError, transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from accounts.models import ApiKey
from dashboard.keys import inventory, lifecycle, verification
from dashboard.web.admin.key_actions import NOT_REVOKED
from dashboard.web.admin.key_forms import SuccessorForm
from dashboard.web.admin.key_list import standings

LONGEST_PASTE = 20_000


class PasteForm(forms.Form):
    text = forms.CharField(
        label="A key, a fingerprint, or a piece of a log that has one",
        max_length=LONGEST_PASTE,
        widget=forms.Textarea({"rows": 4, "autocomplete": "off", "spellcheck": "false"}),
        help_text="It is compared by fingerprint. It is not stored, shown or sent to the vendor.",
    )


@sensitive_post_parameters()
def whose(request: HttpRequest) -> HttpResponse:
    pasted = PasteForm(request.POST or None)
    found = list(inventory.recognise(pasted.cleaned_data["text"])) if pasted.is_valid() else []
    known = standings(found)
    context = {
        "title": "Whose key is this?",
        "form": PasteForm(),  # Always empty, so that the key is not sent back.
        "pasted": pasted,
        "found": [(key, known[key.pk]) for key in found],
    }
    return render(request, "admin/keys/whose.html", context)


@require_POST
def act(request: HttpRequest, pk: int) -> HttpResponse:
    key, just_this = _key(pk), ApiKey.objects.filter(pk=pk)
    match request.POST.get("do"):
        case "verify":
            result = verification.verify(key)
            level = messages.SUCCESS if result.as_hoped else messages.WARNING
            messages.add_message(request, level, result.sentence)
        case "poll" if just_this.pollable().exists():
            lifecycle.poll_with(key)
            messages.success(request, f"Polling now uses {key}.")
        case "poll":
            messages.warning(request, "Only an active key whose secret is stored can poll.")
        case "retire":
            lifecycle.retire(just_this)
            done = _key(pk).status == ApiKey.Status.REVOKED
            more = "The vendor already answers 401 to it." if done else NOT_REVOKED
            messages.success(request, f"Retired {key}. {more}")
        case "reinstate":
            lifecycle.reinstate(just_this)
            messages.success(request, f"{key} is back in service.")
        case _:
            raise Http404
    if (rotating := request.POST.get("rotating", "")) in (str(pk), str(key.replaces_id or pk)):
        return redirect("admin:accounts_apikey_rotate", rotating)
    return redirect("admin:accounts_apikey_change", pk)


@sensitive_post_parameters()
def rotate(request: HttpRequest, pk: int) -> HttpResponse:
    """Each step is read from the two keys, so a rotation can be left and taken up by anyone."""
    old = _key(pk)
    new = ApiKey.objects.filter(replaces=old).first()
    form = None if new else SuccessorForm(old, request.POST or None)
    if form and form.is_valid():
        # If the form was sent twice, the first has added the key.
        with suppress(IntegrityError), transaction.atomic():
            form.save()
        return redirect(request.path)
    known = standings(filter(None, (old, new)))
    context = {
        "title": f"Rotate {old}",
        "form": form,
        "old": old,
        "new": new,
        "old_standing": known[old.pk],
        "new_standing": new and known[new.pk],
        "verified": new and new.verified_at and new.status == ApiKey.Status.ACTIVE,
        "lagging": inventory.lagging(old, new) if new else [],
    }
    return render(request, "admin/keys/rotate.html", context)


def _key(pk: int) -> ApiKey:
    return get_object_or_404(ApiKey.objects.select_related("account__provider"), pk=pk)
