"""Users and tokens."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.html import format_html

from accounts import audit, signin
from accounts.models import Token, User
from dashboard.web.admin.base import PlainAdmin
from dashboard.web.templatetags.quotaboard import ago

admin.site.unregister(Group)


class UserForm(forms.ModelForm[User]):
    class Meta:
        help_texts = {
            "username": "Letters, digits and @ . + - _",
            "email": "Needed only for single sign-on.",
            "role": "A viewer reads. An operator also acknowledges, silences, polls and edits "
            "rules. An admin also manages keys, accounts, channels, users and tokens.",
            "is_active": "Untick it to end their access at once. The audit trail keeps their name.",
        }

    def clean_username(self) -> str:
        """Or the audit trail could hold two people who read alike."""
        name: str = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Another user has this name.")
        return name


@admin.register(User)
class UserAdmin(PlainAdmin[User]):
    form = UserForm
    fields = (("username", "email"), "role", "is_active", "sso_subject")
    list_display = ("username", "email", "role", "access", "last_sign_in")
    list_filter = ("role", "is_active")
    lookups = ("role__exact", "is_active__exact")
    search_fields = ("username", "email")
    search_help_text = "Name or email address"
    ordering = ("username",)
    actions = ("issue_link",)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> tuple[str, ...]:
        """Nobody demotes themselves, so there is always an admin."""
        return ("role", "access") if obj == request.user else ()

    def get_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        own = (("username", "email"), ("role", "access"), "sso_subject")
        return own if obj == request.user else self.fields

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """A user is deactivated instead, so that the audit trail keeps their name."""
        return False

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
        obj.save()

    def response_add(self, request: HttpRequest, obj: User, *args: Any) -> HttpResponse:
        return _show_link(request, obj) if obj.is_active else super().response_add(request, obj)

    @admin.display(ordering="is_active")
    def access(self, user: User) -> str:
        if not user.is_active:
            return _badge("", "Deactivated")
        entered = user.has_usable_password() or user.last_login
        return _badge("ok", "Active") if entered else _badge("info", "Invited")

    @admin.display(description="Last sign-in", ordering="last_login")
    def last_sign_in(self, user: User) -> str:
        return ago(user.last_login) if user.last_login else "Never"

    @admin.action(description="Make a sign-in link")
    def issue_link(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        if users.count() == 1 and users.get().is_active:
            audit.record(users, "update", note="Issued a sign-in link")
            return _show_link(request, users.get())
        messages.error(request, "Select one active user.")
        return None


class TokenForm(forms.ModelForm[Token]):
    class Meta:
        help_texts = {
            "name": "Who or what will use it.",
            "scope": "Read opens the API and /metrics. Ingest reports calls, and reads nothing.",
        }


@admin.register(Token)
class TokenAdmin(PlainAdmin[Token]):
    form = TokenForm
    fields = (("name", "scope"),)
    list_display = ("name", "scope", "status", "created")
    list_filter = ("scope",)
    lookups = ("scope__exact",)
    search_fields = ("name",)
    search_help_text = "Name"
    ordering = ("-revoked_at", "name")
    actions = ("revoke",)

    def get_readonly_fields(
        self, request: HttpRequest, obj: Token | None = None
    ) -> tuple[str, ...]:
        return ("scope", "status") if obj else ()

    def get_fields(self, request: HttpRequest, obj: Token | None = None) -> Any:
        return (("name", "scope", "status"),) if obj else self.fields

    def has_delete_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        """One way to end a token is enough, and revoking keeps the record."""
        return False

    def save_model(self, request: HttpRequest, obj: Token, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=["name"])
        else:
            request.issued_token = obj.issue()  # type: ignore[attr-defined]

    def response_add(self, request: HttpRequest, obj: Token, *args: Any) -> HttpResponse:
        text = "Send it in the Authorization header, after “Bearer”."
        return _show_once(request, f"Token for {obj}", text, request.issued_token)  # type: ignore[attr-defined]

    @admin.display(ordering="revoked_at")
    def status(self, token: Token) -> str:
        if token.revoked_at:
            return format_html("{} {}", _badge("", "Revoked"), ago(token.revoked_at))
        return _badge("ok", "Active")

    @admin.display(ordering="created_at")
    def created(self, token: Token) -> str:
        return f"{token.created_at:%-d %b %Y}"

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> None:
        active = list(tokens.filter(revoked_at=None))
        for token in active:
            token.revoked_at = timezone.now()
            token.save()
        messages.success(request, f"Revoked {len(active):,} token{pluralize(len(active))}.")


def _badge(tone: str, text: str) -> str:
    return format_html('<span class="badge {}">{}</span>', tone, text)


def _show_link(request: HttpRequest, user: User) -> HttpResponse:
    text = "Pass this on so that they can choose a password. It works once, and for a day."
    if settings.OIDC_ISSUER and (user.email or user.sso_subject):
        text = f"They need no link to use {settings.OIDC_NAME}. {text}"
    return _show_once(request, f"Sign-in link for {user}", text, signin.link_for(user))


def _show_once(request: HttpRequest, title: str, text: str, secret: str) -> HttpResponse:
    back = request.path.removesuffix("add/")
    context = {"title": title, "text": text, "secret": secret, "back": back}
    return render(request, "auth/shown_once.html", context)
