"""Test connection: one real call, and the mapping corrected against its answer."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.access import allow
from accounts.models import Account, ApiKey, Role
from dashboard.alerts.models import Channel
from dashboard.core.codes import advice
from dashboard.core.failures import Failure
from dashboard.core.mapping import Mapping, Unreadable, drift
from dashboard.core.redaction import redact_body
from dashboard.core.refusal import Refusal
from dashboard.usage import bodies
from dashboard.usage.connection import probe
from dashboard.usage.schedule import poll_soon
from dashboard.web.connect.mapping_form import MappingForm
from dashboard.web.connect.preview import Preview, Sample, preview, shortened


@allow(Role.ADMIN)
def test_connection(request: HttpRequest, pk: int) -> HttpResponse:
    """The page asks for the test once it has loaded, unless the key is parked."""
    account = get_object_or_404(Account, pk=pk)
    keys = ApiKey.objects.filter(account=account)
    key = keys.pollable().first() or keys.sendable().filter(status=ApiKey.Status.REJECTED).last()
    context: dict[str, Any] = {"account": account, "key": key}
    if request.method == "POST" and key:
        context |= {"tested": True, **_try(account, key)}
    partial = request.headers.get("HX-Target") == "result"
    return render(request, "connect/result.html" if partial else "connect/test.html", context)


@allow(Role.ADMIN)
@require_POST
def edit_mapping(request: HttpRequest, pk: int) -> HttpResponse:
    """Previews as it is typed, adds a row, or saves."""
    account = get_object_or_404(Account, pk=pk)
    try:
        sample = Sample(request.POST.get("sample", ""))
    except Unreadable:
        return redirect("connect:test", pk)
    action = request.POST.get("action")
    form = (MappingForm.with_blank_row if action == "add" else MappingForm)(request.POST)
    try:
        mapping = form.mapping(sample.proposal)
    except Refusal as refusal:
        shown = Preview(sample.open_questions(None), str(refusal))
    else:
        shown = preview(account, sample, mapping)
        if action == "save" and not shown.fault:
            bodies.expect_only(pk, sample.read(mapping).quotas)
            return _save(request, account, mapping)
    context = {"account": account, "sample": sample, "form": form, "preview": shown}
    template = "connect/test.html" if action else "connect/preview.html"
    return render(request, template, {**context, "tested": True, "unsaved": action == "save"})


def _try(account: Account, key: ApiKey) -> dict[str, Any]:
    try:
        outcome = probe(key)
    except Refusal as refusal:
        return {"refusal": str(refusal)}
    if isinstance(outcome, Failure):
        return {"failure": outcome, "advice": advice(outcome.code, outcome.status)}
    text = redact_body(outcome.text)
    try:
        sample = Sample(text)
    except Unreadable as fault:
        return {"unreadable": str(fault), "text": shortened(text)}
    mapping = sample.proposal.mapping
    if account.provider.mapping:
        mapping = drift(bodies.mapping_of(account.provider), sample.body).completed
    unread = drift(mapping, sample.body).unmapped if mapping else ()
    offered = [quota.name for quota in sample.proposal.draft.quotas if quota.name in unread]
    return {
        "response": outcome,
        "sample": sample,
        "offered": offered,
        "form": MappingForm.showing(mapping, sample.proposal, offered),
        "preview": preview(account, sample, mapping),
    }


def _save(request: HttpRequest, account: Account, mapping: Mapping) -> HttpResponse:
    provider = account.provider
    provider.mapping = mapping.to_json()
    provider.save()
    poll_soon(provider.accounts.values_list("pk", flat=True), timezone.now())
    if Channel.objects.exists():
        messages.success(request, "The mapping is saved, and applies from the next poll.")
        return redirect("account", account.pk)
    messages.success(request, "The mapping is saved. Next, add a channel for the warnings.")
    return redirect("channels")
