from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from accounts.access import allow
from accounts.models import Provider, Role
from dashboard.usage.schedule import poll_soon
from dashboard.web.connect.provider_forms import ProviderForm

PAGE_SIZE = 50


@allow(Role.ADMIN)
def index(request: HttpRequest) -> HttpResponse:
    providers = Provider.objects.annotate(count=Count("accounts"), first=Min("accounts"))
    page = Paginator(providers.order_by("name"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "connect/providers.html", {"page": page})


@allow(Role.ADMIN)
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    """With ?account=, it returns to that account's connection test."""
    provider = get_object_or_404(Provider, pk=pk)
    title = provider.name
    form = ProviderForm(request.POST or None, instance=provider)
    if not form.is_valid():
        return render(request, "connect/provider.html", {"form": form, "title": title})
    form.save()
    ids = list(provider.accounts.values_list("pk", flat=True))
    poll_soon(ids, timezone.now())
    messages.success(request, f"Saved {provider.name}.")
    if (tested := request.GET.get("account", "")) in map(str, ids):
        return redirect("connect:test", tested)
    return redirect("connect:providers")
