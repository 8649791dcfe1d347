"""Ways in other than a password: one-time links, and a single sign-on provider's word."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core import signing

from accounts import audit
from accounts.models import Role, User

SETUP = "first admin"


def first_admin_link() -> str | None:
    if User.objects.filter(role=Role.ADMIN, is_active=True).exists():
        return None
    return f"{settings.SITE_URL}/auth/setup/{signing.dumps(_users_so_far(), salt=SETUP)}/"


def opens_setup(token: str) -> bool:
    """It is spent once any user has been added."""
    try:
        users = signing.loads(token, salt=SETUP, max_age=settings.PASSWORD_RESET_TIMEOUT)
    except signing.BadSignature:
        return False
    return bool(users == _users_so_far())


def link_for(user: User) -> str:
    """Lets the user choose a password. It is spent by that, or by their next sign-in."""
    return f"{settings.SITE_URL}/auth/link/{user.pk}/{default_token_generator.make_token(user)}/"


def user_of_link(user_id: int, token: str) -> User | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if default_token_generator.check_token(user, token) else None


def user_of_claims(claims: Mapping[str, Any]) -> User | None:
    """Only someone whom an admin has added. An address counts once, and only if it is verified."""
    active, subject = User.objects.filter(is_active=True), str(claims["sub"])
    if User.objects.filter(sso_subject=subject).exists():
        return active.filter(sso_subject=subject).first()
    if not (claims.get("email") and claims.get("email_verified") in (True, "true")):
        return None
    if user := active.filter(email__iexact=claims["email"], sso_subject="").first():
        user.sso_subject = subject
        with audit.by(f"{user}, through single sign-on"):
            user.save()
    return user


def _users_so_far() -> int:
    return User.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
