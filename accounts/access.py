"""Who may open which view. A view that does not say is closed to everyone."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import ResolverMatch
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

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


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        role = _required_role(request.resolver_match)
        if role is None:
            return None
        if not request.user.is_authenticated:
            if "HX-Request" in request.headers:
                # Otherwise the sign-in page would be swapped into the middle of this one.
                return HttpResponseClientRefresh()
            return redirect_to_login(request.get_full_path())
        if request.user.role < role:
            raise PermissionDenied
        return None


def _required_role(match: ResolverMatch | None) -> Role | None:
    if match and match.namespace == "admin":
        return Role.ADMIN
    if match and match.namespace == "api":
        # Its operations check tokens. Its description is a page like any other.
        return Role.VIEWER if (match.url_name or "").startswith("openapi") else None
    if not (match and hasattr(match.func, "required_role")):
        raise PermissionDenied
    role: Role | None = match.func.required_role
    return role
