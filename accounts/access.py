"""Who may open which view. A view that does not say is closed to everyone."""

from collections.abc import Callable
from typing import TypeVar

from django.http import HttpResponseBase

from accounts.models import Role

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def allow(role: Role) -> Callable[[View], View]:
    """Open a view to this role and those above it."""

    def mark(view: View) -> View:
        view.required_role = role  # type: ignore[attr-defined]
        return view

    return mark


def public(view: View) -> View:
    """Open a view to anyone. It must show no account data, or check a token itself."""
    view.required_role = None  # type: ignore[attr-defined]
    return view
