"""Users, tokens and the audit trail."""

from typing import Any

from auditlog.models import LogEntry
from django.contrib import admin, messages
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.html import format_html_join

from accounts import audit, signin
from accounts.models import Token, User

admin.site.unregister([Group, LogEntry])


def _show_once(request: HttpRequest, title: str, text: str, secret: str) -> HttpResponse:
    back = request.path.removesuffix("add/")
    context = {"title": title, "text": text, "secret": secret, "back": back}
    return render(request, "auth/shown_once.html", context)


@admin.register(User)
class UserAdmin(admin.ModelAdmin[User]):
    fields = ("username", "email", "role", "is_active", "sso_subject")
    list_display = ("username", "email", "role", "is_active", "last_login")
    list_filter = ("role", "is_active")
    search_fields = ("username", "email")
    ordering = ("username",)
    actions = ("issue_link",)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> tuple[str, ...]:
        """Nobody demotes themselves, so there is always an admin."""
        return ("role", "is_active") if obj == request.user else ()

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """A user is deactivated instead, so that the audit trail keeps their name."""
        return False

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
        obj.save()

    def response_add(self, request: HttpRequest, obj: User, *args: Any) -> HttpResponse:
        return self._link(request, obj)

    @admin.action(description="Make a sign-in link")
    def issue_link(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        if users.count() == 1 and users.get().is_active:
            audit.record(users, "update", note="Issued a sign-in link")
            return self._link(request, users.get())
        self.message_user(request, "Select one active user.", messages.ERROR)
        return None

    def _link(self, request: HttpRequest, user: User) -> HttpResponse:
        text = "Pass this on so that they can choose a password. It works once, and for a day."
        return _show_once(request, f"Sign-in link for {user}", text, signin.link_for(user))


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    fields = ("name", "scope")
    list_display = ("name", "scope", "created_at", "revoked_at")
    list_filter = ("scope",)
    search_fields = ("name",)
    actions = ("revoke",)

    def get_readonly_fields(
        self, request: HttpRequest, obj: Token | None = None
    ) -> tuple[str, ...]:
        return ("scope",) if obj else ()

    def save_model(self, request: HttpRequest, obj: Token, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            request.issued_token = obj.issue()  # type: ignore[attr-defined]

    def response_add(self, request: HttpRequest, obj: Token, *args: Any) -> HttpResponse:
        text = "Send it as Authorization: Bearer."
        return _show_once(request, f"Token {obj}", text, request.issued_token)  # type: ignore[attr-defined]

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> None:
        for token in tokens.filter(revoked_at=None):
            token.revoked_at = timezone.now()
            token.save()
        self.message_user(request, "Revoked.", messages.SUCCESS)


@admin.register(LogEntry)
class AuditAdmin(admin.ModelAdmin[LogEntry]):
    list_display = ("timestamp", "who", "action", "kind", "object_repr", "what")
    list_display_links = None
    list_select_related = ("content_type", "actor")
    list_filter = ("action", ("content_type", admin.RelatedOnlyFieldListFilter))
    search_fields = ("object_repr", "actor__username", "cid")
    ordering = ("-pk",)
    actions = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Audit trail"})

    def who(self, entry: LogEntry) -> str:
        return str(entry.actor or entry.cid or "Nobody signed in")

    def kind(self, entry: LogEntry) -> str:
        return str(entry.content_type.name)

    @admin.display(description="Change")
    def what(self, entry: LogEntry) -> str:
        changes = (
            (name, _describe(entry, change)) for name, change in (entry.changes or {}).items()
        )
        return format_html_join("", "<div><b>{}</b> {}</div>", changes) or entry.changes_text


def _describe(entry: LogEntry, change: list[str]) -> str:
    before, after = change
    if entry.action == LogEntry.Action.UPDATE:
        return f"{before} → {after}"
    return str(after if entry.action == LogEntry.Action.CREATE else before)
