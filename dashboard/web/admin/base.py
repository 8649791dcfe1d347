"""What the admin's pages share: they stay quick at any size, and take only what they offer."""

from typing import Any, TypeVar

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import BadRequest
from django.db import models
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse

Model = TypeVar("Model", bound=models.Model)

# Each is a field of the confirmation form, and Django accepts a thousand of those.
MOST_AT_ONCE = 500


class PlainAdmin(admin.ModelAdmin[Model]):
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    empty_value_display = "–"
    # The filters that the list's menus, or links from other pages, put in its address.
    lookups: tuple[str, ...] = ()

    @property
    def add_label(self) -> str:
        name = str(self.opts.verbose_name)
        return f"Add {'an' if name[0] in 'aA' else 'a'} {name}"

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Django would filter by any column, and so spell out a password's hash."""
        return lookup in self.lookups and "\0" not in value

    def get_action_choices(self, request: HttpRequest, default_choices: Any = None) -> Any:
        return super().get_action_choices(request, [("", "Choose one")])

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        return super().get_search_results(request, queryset, search_term.replace("\0", ""))

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if not all(map(_is_id, request.POST.getlist(ACTION_CHECKBOX_NAME))):
            raise BadRequest
        wants_csv = "csv" in request.GET
        if wants_csv:
            filters = request.GET.copy()
            del filters["csv"]
            request.GET = filters  # type: ignore[assignment]
        response = super().changelist_view(request, extra_context)
        listed = (getattr(response, "context_data", None) or {}).get("cl")
        return self.export(listed.queryset) if wants_csv and listed else response

    def export(self, rows: Any) -> StreamingHttpResponse:
        """The list as CSV, with its filters, when its address has `csv`."""
        raise Http404

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["title"] = str(context["original"] or self.add_label)
        context["subtitle"] = None
        return super().render_change_form(request, context, *args, **kwargs)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        if not _is_id(object_id):
            raise Http404
        trail = reverse("admin:auditlog_logentry_changelist")
        kind = ContentType.objects.get_for_model(self.model).pk
        return redirect(f"{trail}?kind={kind}&object_id={object_id}")


class InventoryAdmin(PlainAdmin[Model]):
    deletion_warning = ""
    delete_confirmation_template = delete_selected_confirmation_template = "admin/keys/delete.html"

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Without loading every row of history that goes too, as the admin would."""
        names = [str(each) for each in objs[: MOST_AT_ONCE + 1]]
        if len(names) > MOST_AT_ONCE:
            return [], {}, set(), [f"Delete at most {MOST_AT_ONCE} at a time."]
        return names, {self.deletion_warning: len(names)}, set(), []


def _is_id(text: str) -> bool:
    return text.isdecimal() and len(text) < 19
