"""Adding an account, entering its key, and entering its overage terms."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.debug import sensitive_post_parameters

from accounts.access import allow
from accounts.models import Account, Provider, Role
from dashboard.usage.schedule import poll_soon
from dashboard.web.connect.account_forms import AccountForm, KeyForm, TermsForm
from dashboard.web.connect.provider_forms import AddressForm


@allow(Role.ADMIN)
@sensitive_post_parameters()
def add(request: HttpRequest) -> HttpResponse:
    data = request.POST or None
    latest = Provider.objects.order_by("pk").last()
    form, key = AccountForm(data, initial={"existing": latest}), KeyForm(data)
    is_new = not request.POST.get("existing")
    address = AddressForm(data if is_new else None, use_required_attribute=False)
    if form.is_valid() and key.is_valid() and (not is_new or address.is_valid()):
        with transaction.atomic():
            form.instance.provider = form.cleaned_data["existing"] or address.provider()
            key.save(form.save())
        return redirect("connect:test", form.instance.pk)
    context = {"form": form, "key": key, "address": address, "has_providers": bool(latest)}
    return render(request, "connect/add.html", context)


@allow(Role.ADMIN)
@sensitive_post_parameters()
def enter_key(request: HttpRequest, pk: int) -> HttpResponse:
    account = get_object_or_404(Account, pk=pk)
    form = KeyForm(request.POST or None, account)
    if form.is_valid():
        form.save(account)
        poll_soon([pk], timezone.now())
        return redirect("connect:test", pk)
    return render(request, "connect/key.html", {"account": account, "form": form})


@allow(Role.ADMIN)
def edit_terms(request: HttpRequest, pk: int) -> HttpResponse:
    account = get_object_or_404(Account, pk=pk)
    form = TermsForm(request.POST or None, account)
    if form.is_valid():
        form.save()
        poll_soon([pk], timezone.now())
        messages.success(request, "Saved. The figures apply from the next poll.")
        return redirect("account", pk)
    return render(request, "connect/terms.html", {"account": account, "form": form})
