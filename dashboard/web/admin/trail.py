"""The audit trail, in the words of the pages where the changes were made."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from auditlog.models import LogEntry
from auditlog.registry import auditlog
from django.contrib import admin
from django.contrib.contenttypes.models import ContentType
from django.db import models
from django.db.models import Case, OuterRef, QuerySet, Subquery, When
from django.http import HttpRequest, StreamingHttpResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst

from accounts.audit import HIDDEN
from accounts.models import ApiKey
from dashboard.web.admin.base import PlainAdmin
from dashboard.web.csv import csv_response

Action = LogEntry.Action
VERBS = {Action.CREATE: "Added", Action.UPDATE: "Changed", Action.DELETE: "Deleted"}
# Where a column's own name would mean little to a reader.
LABELS = {
    "account_ids": "account ids",
    "encrypted_secret": "secret",
    "encrypted_target": "address",
    "is_active": "active",
    "min_severity": "least severity",
    "position": "place in the polling order",
    "values": "numbers",
}
NOTHING = ("", "None", "null", "[]", "{}")
LONGEST_SHOWN = 160

admin.site.unregister(LogEntry)


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        kinds = ContentType.objects.get_for_models(*auditlog.get_models()).values()
        return [(str(kind.pk), str(capfirst(kind.name))) for kind in sorted(kinds, key=str)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        offered = self.value() in dict(self.lookup_choices)
        return queryset.filter(content_type=self.value()) if offered else queryset


class ActionFilter(admin.SimpleListFilter):
    title = parameter_name = "action"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(action), verb) for action, verb in VERBS.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        offered = self.value() in dict(self.lookup_choices)
        return queryset.filter(action=self.value()) if offered else queryset


@admin.register(LogEntry)
class TrailAdmin(PlainAdmin[LogEntry]):
    list_display = ("when", "who", "what", "details")
    list_display_links = None
    list_select_related = False
    list_filter = (KindFilter, ActionFilter)
    lookups = ("kind", "action", "object_id")
    search_fields = ("object_repr", "actor__username", "cid")
    search_help_text = "What was changed, or by whom"
    ordering = ("-pk",)
    actions = None

    def get_urls(self) -> list[URLPattern]:
        """Only the list: no page adds, edits or deletes an entry."""
        return [each for each in super().get_urls() if str(each.name).endswith("_changelist")]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> Any:
        """With each key's account, since a label such as "main" tells little alone."""
        account = ApiKey.objects.filter(pk=OuterRef("object_id")).values("account__name")
        of_a_key = When(
            content_type=ContentType.objects.get_for_model(ApiKey), then=Subquery(account)
        )
        entries = super().get_queryset(request).prefetch_related("actor")
        return entries.annotate(account=Case(of_a_key))

    def export(self, entries: QuerySet[LogEntry]) -> StreamingHttpResponse:
        header = ("time", "who", "action", "kind", "name", "account", "details")
        return csv_response("audit-trail.csv", header, map(_row, entries.iterator(2000)))

    @admin.display(description="When (UTC)")
    def when(self, entry: LogEntry) -> str:
        return f"{entry.timestamp.astimezone(UTC):%-d %b %Y %H:%M:%S}"

    def who(self, entry: LogEntry) -> str:
        return format_html("{}<small>{}</small>", *_who(entry).partition(", ")[::2])

    def what(self, entry: Any) -> str:
        kind, name = _kind(entry), entry.object_repr
        if entry.action != Action.DELETE and admin.site.is_registered(kind.model_class()):
            url = reverse(f"admin:{kind.app_label}_{kind.model}_change", args=[entry.object_id])
            name = format_html('<a href="{}">{}</a>', url, name)
        said = "{} {} <b>{}</b><small>{}</small>"
        return format_html(said, VERBS[entry.action], kind.name, name, entry.account or "")

    def details(self, entry: LogEntry) -> str:
        changes = ((label, _folded(text)) for label, text in _changes(entry))
        said = '<div class="change"><span class="muted">{}:</span> {}</div>'
        return format_html_join("", said, changes) or entry.changes_text


def _row(entry: Any) -> tuple[object, ...]:
    details = "; ".join(f"{label}: {text}" for label, text in _changes(entry))
    return (
        *(entry.timestamp, _who(entry), VERBS[entry.action], _kind(entry).name),
        *(entry.object_repr, entry.account, details or entry.changes_text),
    )


def _who(entry: LogEntry) -> str:
    return str(entry.actor or entry.cid or "Quotaboard")


def _kind(entry: LogEntry) -> Any:
    return ContentType.objects.get_for_id(entry.content_type_id)


def _changes(entry: LogEntry) -> Iterator[tuple[str, str]]:
    """Each field's label and its change. What was empty when added or deleted is left out."""
    fields = {field.name: field for field in _kind(entry).model_class()._meta.fields}
    changes = entry.changes or {}
    # In the model's order, and then any field that a later release has dropped.
    for name in filter(changes.__contains__, fields | changes):
        field = fields.get(name)
        before, after = (_worded(field, value) for value in changes[name])
        if entry.action != Action.UPDATE:
            text = after or before
        elif HIDDEN in (before, after):
            text = "erased" if not after else "changed" if before else "set"
        else:
            text = f"{before or 'none'} → {after or 'none'}"
        if text:
            yield str(capfirst(LABELS.get(name, field.verbose_name if field else name))), text


def _worded(field: Any, stored: str) -> str:
    """django-auditlog keeps each value as Python prints it."""
    if stored in NOTHING:
        return ""
    if field and field.choices:
        return {str(value): str(label) for value, label in field.choices}.get(stored, stored)
    if isinstance(field, models.BooleanField):
        return "yes" if stored == "True" else "no"
    if isinstance(field, models.DateTimeField):
        return f"{datetime.fromisoformat(stored):%-d %b %Y %H:%M} UTC"
    if isinstance(field, models.JSONField):
        return json.dumps(json.loads(stored), ensure_ascii=False)
    if hasattr(field, "base_field"):
        return re.sub(r"(?:Decimal\()?'([^']*)'\)?", r"\1", stored[1:-1])
    return stored


def _folded(text: str) -> str:
    if len(text) <= LONGEST_SHOWN:
        return text
    return format_html("<details><summary>Show</summary><pre>{}</pre></details>", text)
