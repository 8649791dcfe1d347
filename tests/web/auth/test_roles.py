"""Every route, with every role and with none."""

import re

import pytest
from django.http import HttpResponse
from django.urls import URLResolver, get_resolver, path

from accounts.models import Role, Token
from tests.factories import make_account, make_user

pytestmark = pytest.mark.django_db

PUBLIC = re.compile(r"/(healthz|auth/(?!password).*|admin/login/)")
TOKEN = re.compile(r"/(metrics|api/v1/(?!docs|openapi).*)")
# The least role that may open a route. The first match counts, and a new route must be listed.
ROLES = {
    r"/(admin|connect|providers)/.*|/channels/.+": Role.ADMIN,
    r"/accounts/\d+/poll/|/alerts/acknowledge/|/(alerts/\d+|rules|silences)/.+": Role.OPERATOR,
    r"/|/auth/password/|/api/v1/.*|/(accounts|alerts|calls|errors|reports)\b.*": Role.VIEWER,
    r"/(channels|rules|silences)/": Role.VIEWER,
}

urlpatterns = [path("forgotten/", lambda request: HttpResponse("open"))]


def routes(patterns=None, prefix="/"):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = re.sub(r"\(\?P<app_label>(\w+).*?\)", r"\1", str(each.pattern))
        route = prefix + re.sub(r"\(\?P<.*?\)|<.*?>", "1", route).strip("^$")
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def least_role(route):
    return next(role for pattern, role in ROLES.items() if re.fullmatch(pattern, route))


def pages():
    return [route for route in routes() if not (PUBLIC.fullmatch(route) or TOKEN.fullmatch(route))]


@pytest.mark.parametrize("method", ["get", "post"])
def test_nobody_gets_past_the_sign_in_page(client, method):
    assert len(pages()) > 50
    for route in pages():
        response = getattr(client, method)(route)
        assert (route, response.status_code) == (route, 302)
        assert response.url.startswith("/auth/login/"), route


@pytest.mark.parametrize("role", Role)
def test_a_role_opens_its_routes_and_no_others(client, role):
    make_account(id=1)
    client.force_login(make_user(role))
    # The admin refuses even admins what nobody may do, such as deleting a user.
    nobody = re.compile(r"/admin/(autocomplete|accounts/(user|token)/1/delete)/")
    for route in pages():
        if not nobody.fullmatch(route):
            status = client.get(route).status_code
            assert (route, status == 403) == (route, role < least_role(route))
            assert status < 500
        if role < least_role(route):
            assert (route, client.post(route).status_code) == (route, 403)


def test_an_ingest_token_reads_nothing_and_a_read_token_writes_nothing(client):
    bearer = {
        scope: {"Authorization": f"Bearer {Token(name='t', scope=scope).issue()}"}
        for scope in Token.Scope
    }
    for route in filter(TOKEN.fullmatch, routes()):
        writes = route.endswith("/events")
        call = client.post if writes else client.get
        for headers in ({}, bearer["read" if writes else "ingest"]):
            assert call(route, headers=headers).status_code in (401, 404), route
    assert client.get("/", headers=bearer["read"]).status_code == 302


@pytest.mark.urls(__name__)
def test_a_route_that_names_no_role_is_closed_even_to_admins(admin_client):
    assert admin_client.get("/forgotten/").status_code == 403
