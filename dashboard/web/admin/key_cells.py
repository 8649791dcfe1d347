"""The columns of the key list. Each key has its `standing` by now."""

from typing import Any

from django.contrib import admin
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from accounts.models import ApiKey
from dashboard.web.admin.key_list import Standing
from dashboard.web.templatetags.quotaboard import UNKNOWN, ago

APPLICATIONS_SHOWN = 3


def badges(key: ApiKey, standing: Standing) -> str:
    """Whatever needs attention or, if nothing does, its status."""
    shown = [(concern.tone, concern.label) for concern in standing.concerns.values()]
    if "expiring" in standing.concerns and key.expires_on:
        expired = key.expires_on < timezone.localdate()
        place = list(standing.concerns).index("expiring")
        shown[place] = ("critical", "Expired") if expired else ("warning", "Expires soon")
    if not shown and key.in_service and not key.encrypted_secret:
        shown = [("", "Listed")]  # Nothing here can tell whether it works.
    shown = shown or [("ok" if key.in_service else "", key.get_status_display())]
    if standing.polls:
        shown.append(("info", "Polls"))
    return format_html_join(" ", '<span class="badge {}">{}</span>', shown)


def _two_lines(first: str, second: str) -> str:
    return format_html("{}<small>{}</small>", first or UNKNOWN, second)


@admin.display(description="Account", ordering="account__name")
def account(key: ApiKey) -> str:
    return _two_lines(key.account.name, key.account.team)


@admin.display(description="Owner", ordering="owner")
def owner(key: ApiKey) -> str:
    return _two_lines(key.owner, key.environment)


@admin.display(description="Status", ordering="status")
def status(key: Any) -> str:
    return badges(key, key.standing)


@admin.display(description="Last used")
def used_by(key: Any) -> str:
    if not (use := key.standing.use):
        return format_html('<span class="muted">{}</span>', "Not reported")
    names, more = use.applications[:APPLICATIONS_SHOWN], use.applications[APPLICATIONS_SHOWN:]
    return _two_lines(ago(use.last_at), ", ".join(names) + (f" +{len(more)}" if more else ""))


@admin.display(description="Age", ordering="-issued_on")
def age(key: ApiKey) -> str:
    days = max((timezone.localdate() - key.issued_on).days, 0)
    return f"{days:,} day{pluralize(days)}"


@admin.display(description="Expires", ordering="expires_on")
def expires(key: ApiKey) -> str:
    return f"{key.expires_on:%-d %b %Y}" if key.expires_on else UNKNOWN


@admin.display(description="Verified", ordering="verified_at")
def verified(key: ApiKey) -> str:
    note = "check queued" if key.verify_requested else key.verify_error
    return _two_lines(ago(key.verified_at) if key.verified_at else "", note)
