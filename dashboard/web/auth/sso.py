"""OpenID Connect: the authorization code flow, with PKCE."""

import logging
from functools import cache
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from accounts import signin
from accounts.access import public
from dashboard.web.auth.views import enter

logger = logging.getLogger(__name__)

DESTINATION = "after_sso"


@public
def start(request: HttpRequest) -> HttpResponse:
    provider, wanted = _provider(), request.GET.get("next", "")
    request.session[DESTINATION] = wanted if url_has_allowed_host_and_scheme(wanted, None) else "/"
    try:
        callback = settings.SITE_URL + reverse("sso_callback")
        response: HttpResponse = provider.authorize_redirect(request, callback)
    except Exception as error:
        return _failed(request, error)
    return response


@public
def finish(request: HttpRequest) -> HttpResponse:
    provider = _provider()
    try:
        token = provider.authorize_access_token(request)
        claims = token["userinfo"]
        if "email" not in claims and provider.server_metadata.get("userinfo_endpoint"):
            details = provider.userinfo(token=token)
            claims = details if details["sub"] == claims["sub"] else claims
    except Exception as error:
        return _failed(request, error)
    if user := signin.user_of_claims(claims):
        return enter(request, user, request.session.pop(DESTINATION, "/"))
    messages.error(
        request,
        f"You have no access yet. Ask an admin to add you, by a verified email address "
        f"or by your subject: {claims['sub']}",
    )
    return redirect("login")


def _failed(request: HttpRequest, error: Exception) -> HttpResponse:
    """The provider can fail in as many ways as HTTP, OAuth and JWT together."""
    logger.warning("Single sign-on failed: %s: %.200r", type(error).__name__, str(error))
    messages.error(request, "Single sign-on failed. The server's log has the cause.")
    return redirect("login")


def _provider() -> Any:
    if not settings.OIDC_ISSUER:
        raise Http404("Single sign-on is not set up.")
    return _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET)


@cache
def _client(issuer: str, client_id: str, client_secret: str) -> Any:
    from authlib.integrations.django_client import OAuth  # large, and most installs never need it

    return OAuth().register(
        "sso",
        client_id=client_id,
        client_secret=client_secret,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email",
            "code_challenge_method": "S256",
            "default_timeout": 10,
        },
    )
