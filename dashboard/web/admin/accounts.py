"""Accounts, each with its keys."""

from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Func, IntegerField, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from accounts import audit
from accounts.models import Account, ApiKey
from dashboard.usage import schedule
from dashboard.web.admin.base import InventoryAdmin
from dashboard.web.admin.filters import CommonValues
from dashboard.web.admin.key_forms import DAY_FIELDS, InlineKeyForm, KeyFormSet


class KeyInline(admin.TabularInline[ApiKey, Account]):
    model = ApiKey
    form = InlineKeyForm
    formset = KeyFormSet
    formfield_overrides = DAY_FIELDS
    fields = ("label", "secret", "owner", "environment", "expires_on")
    ordering = ("position", "pk")
    template = "admin/keys/inline.html"
    can_delete = False
    extra = 1

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        return super().get_queryset(request).select_related("account__provider")


@admin.register(Account)
class AccountAdmin(InventoryAdmin[Account]):
    deletion_warning = (
        "Its keys, history, reported calls and alerts go with it, for good. "
        "To keep them, pause the account instead."
    )
    inlines = (KeyInline,)
    fields = (("name", "provider"), ("team", "key_limit"), "paused")
    list_display = ("name", "team", "provider_link", "keys_link", "polling")
    list_filter = ("paused", ("team", CommonValues))
    lookups = ("paused__exact", "team")
    search_fields = ("name", "team", "provider__name")
    search_help_text = "Name, team or provider"
    actions = ("pause", "resume")
    ordering = ("name",)
    list_select_related = ("provider",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Account]:
        def count(keys: QuerySet[ApiKey]) -> Subquery:
            own = keys.filter(account=OuterRef("pk")).order_by()
            return Subquery(own.values(n=Func("pk", function="COUNT")), IntegerField())

        return (
            super()
            .get_queryset(request)
            .annotate(
                listed=count(ApiKey.objects.exclude(status=ApiKey.Status.REVOKED)),
                usable=count(ApiKey.objects.pollable()),
            )
        )

    def save_model(self, request: HttpRequest, obj: Account, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        schedule.poll_soon([obj.pk], timezone.now())

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if any(key.needs_entering_again for key in form.instance.keys.all()):
            said = "Its keys were entered for another address. Enter them again to use them here."
            messages.warning(request, said)

    @admin.display(description="Provider", ordering="provider__name")
    def provider_link(self, account: Account) -> str:
        url = reverse("connect:provider", args=[account.provider_id])
        return format_html('<a href="{}">{}</a>', url, account.provider)

    @admin.display(description="Keys")
    def keys_link(self, account: Any) -> str:
        url = f"{reverse('admin:accounts_apikey_changelist')}?account__id__exact={account.pk}"
        limit = f" of {account.key_limit}" if account.key_limit else ""
        return format_html('<a href="{}">{}{}</a>', url, account.listed, limit)

    @admin.display(ordering="paused")
    def polling(self, account: Any) -> str:
        polled = ("ok", "On") if account.usable else ("critical", "No usable key")
        badge = ("", "Paused") if account.paused else polled
        return format_html('<span class="badge {}">{}</span>', *badge)

    @admin.action(description="Pause")
    def pause(self, request: HttpRequest, accounts: QuerySet[Account]) -> None:
        messages.success(request, f"Accounts paused: {_set_paused(accounts, True):,}.")

    @admin.action(description="Resume")
    def resume(self, request: HttpRequest, accounts: QuerySet[Account]) -> None:
        messages.success(request, f"Accounts resumed: {_set_paused(accounts, False):,}.")


@transaction.atomic
def _set_paused(accounts: QuerySet[Account], paused: bool) -> int:
    changing = Account.objects.filter(pk__in=accounts.values("pk"), paused=not paused)
    audit.record(changing, "update", note="Paused" if paused else "Resumed")
    return changing.update(paused=paused)
