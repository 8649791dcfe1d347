"""The core's wording as filters, and the menus. A filter shows an unknown value as a dash."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import format_html

from dashboard.core import wording
from dashboard.web import navigation
from dashboard.web.standing import badge

UNKNOWN = "–"
register = template.Library()


def _or_dash(write: Callable[..., str]) -> Callable[..., str]:
    def apply(value: Any, *argument: Any) -> str:
        return UNKNOWN if value is None or value == "" else write(value, *argument)

    # Django counts a filter's arguments by its signature.
    apply.__wrapped__ = write  # type: ignore[attr-defined]
    return apply


def ago(moment: datetime) -> str:
    """3 min ago, with the exact time for a pointer or a screen reader."""
    return format_html(
        '<time datetime="{}" title="{}">{} ago</time>',
        moment.astimezone(UTC).isoformat(timespec="seconds"),
        wording.instant(moment),
        wording.duration(timezone.now() - moment),
    )


for _write in (
    *(wording.number, wording.money, wording.percent, wording.label),
    *(wording.day, wording.instant, wording.duration),
    *(ago, badge),
):
    register.filter(_write.__name__, _or_dash(_write))


@register.inclusion_tag("partials/links.html", takes_context=True)
def links(context: template.RequestContext, menu: str) -> dict[str, Any]:
    request = context["request"]
    allowed = [link for link in navigation.MENUS[menu] if request.user.role >= link.role]
    return {"links": allowed, "current": navigation.current(allowed, request.path)}
