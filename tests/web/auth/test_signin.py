import io
import re

import pytest
from auditlog.models import LogEntry
from django.contrib.auth import get_user
from django.core.management import call_command

from accounts import audit, signin
from accounts.models import Role, Token, User
from tests.factories import make_account, make_channel, make_user

pytestmark = pytest.mark.django_db
PASSWORD = "a long marker phrase"
NEW_PASSWORD = {"new_password1": PASSWORD, "new_password2": PASSWORD}


def log_in(client, password=PASSWORD):
    return client.post("/auth/login/", {"username": "admin", "password": password})


def test_the_first_link_creates_one_admin_once(client):
    link = signin.first_admin_link()
    assert client.get(link[:-3] + "/").status_code == 410
    client.post(link, {"username": "first", "password1": PASSWORD, "password2": PASSWORD})
    assert get_user(client).is_admin
    assert (client.get(link).status_code, signin.first_admin_link()) == (410, None)


def test_guessing_is_throttled_and_the_pause_ends(client, clock):
    make_user(password=PASSWORD)
    for _ in range(5):
        log_in(client, "a guess")
    assert log_in(client).status_code == 429
    clock(seconds=16 * 60)
    assert log_in(client).url == "/"


def test_a_command_lets_a_locked_out_admin_in_once(client):
    make_user(password="forgotten")
    for _ in range(5):
        log_in(client, "a guess")
    call_command("signin_link", stdout=(printed := io.StringIO()))
    link = printed.getvalue().strip()
    client.post(link, NEW_PASSWORD)
    assert get_user(client).is_admin
    client.logout()
    assert (client.get(link).status_code, log_in(client).url) == (410, "/")


def test_the_admin_has_no_way_in_of_its_own(client):
    make_user(password=PASSWORD)
    response = client.post("/admin/login/", {"username": "admin", "password": PASSWORD})
    assert response.url == "/auth/login/"
    assert get_user(client).is_anonymous


def test_only_the_demo_can_be_walked_into(client, settings):
    assert client.get("/auth/demo/").status_code == 404
    settings.DEMO = True
    client.get("/auth/demo/")
    assert get_user(client).is_admin


def test_an_added_user_gets_a_link_and_their_role(admin_client, client):
    form = {"username": "second", "role": Role.OPERATOR, "is_active": "on"}
    page = admin_client.post("/admin/accounts/user/add/", form).text
    client.post(re.search(r"/auth/link/[^<]+", page)[0], NEW_PASSWORD)
    user = get_user(client)
    assert (user.role, user.is_staff) == (Role.OPERATOR, False)


def test_two_users_cannot_read_alike(admin_client):
    form = {"username": "ADMIN", "role": Role.VIEWER}
    assert "Another user has" in admin_client.post("/admin/accounts/user/add/", form).text


def test_the_admin_has_no_password_form_of_its_own(admin_client):
    assert admin_client.get("/admin/password_change/").url == "/auth/password/"


def test_someone_without_a_password_is_not_asked_for_it(client):
    client.force_login(make_user(Role.VIEWER))
    assert "You have no password" in client.get("/auth/password/").text


def test_an_admin_cannot_demote_themselves(admin_client, admin_user):
    form = {"username": "admin", "role": Role.VIEWER}
    admin_client.post(f"/admin/accounts/user/{admin_user.pk}/change/", form)
    assert User.objects.filter(role=Role.ADMIN, is_active=True).exists()


def test_a_token_is_shown_once_and_can_be_revoked(admin_client):
    page = admin_client.post("/admin/accounts/token/add/", {"name": "ci", "scope": "read"}).text
    secret = re.search(r"qb_read_[\w-]+", page)[0]
    token = Token.find(secret, Token.Scope.READ)
    assert secret not in admin_client.get(f"/admin/accounts/token/{token.pk}/change/").text
    admin_client.post("/admin/accounts/token/", {"action": "revoke", "_selected_action": token.pk})
    assert Token.find(secret, Token.Scope.READ) is None
    entries = LogEntry.objects.get_for_object(token)
    assert [entry.actor.username for entry in entries] == ["admin", "admin"]


def test_the_trail_names_commands_and_holds_no_secret(admin_client):
    with audit.as_command("example"):
        account = make_account(key="marker-key-0123456789")
        make_channel("webhook", "https://hooks.example.com/marker-path")
        user = make_user(Role.VIEWER, PASSWORD)
    page = admin_client.get("/admin/auditlog/logentry/").text
    stored = str(list(LogEntry.objects.values()))
    assert "quotaboard example<small>run by" in page
    assert LogEntry.objects.filter(cid__startswith="quotaboard example").count() == 5
    for secret in ("marker", user.password, account.keys.get().encrypted_secret[10:30]):
        assert secret not in page + stored


def test_scripts_may_come_only_from_this_site(client):
    policy = client.get("/auth/login/").headers["Content-Security-Policy"]
    assert "script-src 'self'" in policy.split("; ")
