"""What the pages of keys and of accounts share, to stay quick at any size."""

from typing import Any, TypeVar

from django.contrib import admin
from django.db import models
from django.http import HttpRequest

Model = TypeVar("Model", bound=models.Model)

# Each is a field of the confirmation form, and Django accepts a thousand of those.
MOST_AT_ONCE = 500


class InventoryAdmin(admin.ModelAdmin[Model]):
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    deletion_warning = ""
    delete_confirmation_template = delete_selected_confirmation_template = "admin/keys/delete.html"

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return "\0" not in value and super().lookup_allowed(lookup, value, request)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Without loading every row of history that goes too, as the admin would."""
        names = [str(each) for each in objs[: MOST_AT_ONCE + 1]]
        if len(names) > MOST_AT_ONCE:
            return [], {}, set(), [f"Delete at most {MOST_AT_ONCE} at a time."]
        return names, {self.deletion_warning: len(names)}, set(), []
