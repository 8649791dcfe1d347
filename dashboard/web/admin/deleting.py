"""Deleting without first loading every row that goes too, as the admin would."""

from typing import Any, TypeVar

from django.contrib import admin
from django.db import models
from django.http import HttpRequest

Model = TypeVar("Model", bound=models.Model)

# Each is a field of the confirmation form, and Django accepts a thousand of those.
MOST_AT_ONCE = 500


class QuickDeletion(admin.ModelAdmin[Model]):
    deletion_warning = ""
    delete_confirmation_template = delete_selected_confirmation_template = "admin/keys/delete.html"

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        names = [str(each) for each in objs[: MOST_AT_ONCE + 1]]
        if len(names) > MOST_AT_ONCE:
            return [], {}, set(), [f"Delete at most {MOST_AT_ONCE} at a time."]
        return names, {self.deletion_warning: len(names)}, set(), []
