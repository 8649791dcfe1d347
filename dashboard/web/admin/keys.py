"""The key inventory."""

from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.html import format_html

from accounts.models import ApiKey
from dashboard.calls.keys import disguises
from dashboard.web.admin import key_actions, key_cells, key_list, key_views
from dashboard.web.admin.base import InventoryAdmin
from dashboard.web.admin.filters import CommonValues
from dashboard.web.admin.key_forms import DAY_FIELDS, KeyForm


@admin.register(ApiKey)
class KeyAdmin(InventoryAdmin[ApiKey]):
    deletion_warning = (
        "Deleting a key here does not revoke it at the vendor, and it will no longer be "
        "recognised. To keep the record, retire it instead."
    )
    form = KeyForm
    formfield_overrides = DAY_FIELDS
    autocomplete_fields = ("account",)
    fields = (
        ("account", "label"),
        "secret",
        "list_only",
        ("owner", "environment"),
        ("issued_on", "expires_on"),
    )
    list_display = (
        "name",
        key_cells.account,
        key_cells.owner,
        key_cells.status,
        key_cells.used_by,
        key_cells.age,
        key_cells.expires,
        key_cells.verified,
    )
    list_filter = (
        key_list.ConcernFilter,
        "status",
        ("account__team", CommonValues),
        ("owner", CommonValues),
        ("environment", CommonValues),
        key_list.SecretFilter,
    )
    lookups = (
        *("needs", "status__exact", "account__team", "owner", "environment", "stored"),
        "account__id__exact",
    )
    search_fields = ("label", "account__name", "owner", "last_four__exact", "fingerprint__exact")
    search_help_text = "Label, account, owner, last four or fingerprint"
    actions: Any = (
        key_actions.verify,
        key_actions.change_owner,
        key_actions.retire,
        key_actions.export,
    )
    ordering = (F("account__name").asc(), "position", "pk")
    list_select_related = ("account",)

    @admin.display(description="Key", ordering="label")
    def name(self, key: ApiKey) -> str:
        hint = f"…{key.last_four}" if key.last_four else ""
        stored = "" if key.encrypted_secret else "not stored"
        return format_html(
            "{}<small>{}</small>", key.label, " · ".join(filter(None, (hint, stored)))
        )

    def get_changelist(self, request: HttpRequest, **_: Any) -> type[key_list.KeyList]:
        return key_list.KeyList

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[str]:
        """A key moved to another account could be sent to another provider."""
        return ["account"] if obj else []

    def get_urls(self) -> list[URLPattern]:
        pages: dict[str, Any] = {
            "whose/": key_views.whose,
            "<int:pk>/rotate/": key_views.rotate,
            "<int:pk>/act/": key_views.act,
        }
        return [
            path(route, self.admin_site.admin_view(view), name=f"accounts_apikey_{view.__name__}")
            for route, view in pages.items()
        ] + super().get_urls()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if "q" in request.POST:
            return _search(request)
        return super().changelist_view(request, extra_context)

    def export(self, rows: QuerySet[ApiKey]) -> StreamingHttpResponse:
        return key_list.export(rows)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if shown := context["original"]:
            key = ApiKey.objects.get(pk=shown.pk)  # As stored, not as a refused form changed it.
            standing = key_list.standings([key])[key.pk]
            context |= {
                "key": key,
                "standing": standing,
                "badges": key_cells.badges(key, standing),
                "stranding": key_actions.stranding(ApiKey.objects.filter(pk=key.pk)),
            }
        return super().render_change_form(request, context, *args, **kwargs)


def _search(request: HttpRequest) -> HttpResponseBase:
    """The search box posts, so that a key pasted into it reaches the URL as its fingerprint."""
    typed, query = request.POST["q"].replace("\0", "").strip()[:4096], request.GET.copy()
    query["q"] = disguises({typed}).get(typed, typed)
    query.pop("p", None)
    return redirect(f"{request.path}?{query.urlencode()}")
