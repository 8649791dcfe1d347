import httpx
import pytest
from django.contrib.auth import get_user
from joserfc.jwk import RSAKey

from accounts.models import Role, User
from tests.standins.identity import IdentityProvider

pytestmark = pytest.mark.django_db
VERIFIED = {"sub": "s-1", "email": "Ops@example.com", "email_verified": True}


@pytest.fixture
def provider(settings):
    with IdentityProvider() as provider:
        settings.OIDC_ISSUER = provider.url
        settings.OIDC_CLIENT_ID = provider.client_id
        settings.OIDC_CLIENT_SECRET = provider.client_secret
        yield provider
        provider.shutdown()


@pytest.fixture
def invited():
    return User.objects.create_user("ops", "ops@example.com", role=Role.OPERATOR)


def sign_in(client, provider, claims, destination="/alerts/"):
    provider.claims = claims
    outward = client.get("/auth/sso/", {"next": destination})
    return client.get(httpx.get(outward.url, trust_env=False).headers["Location"])


def test_an_invited_user_signs_in_with_a_browser(
    provider, invited, open_page, live_server, settings
):
    settings.SITE_URL, provider.claims = live_server.url, VERIFIED
    page = open_page(None)
    page.goto("/alerts/")
    page.get_by_role("link", name="Continue with").click()
    page.wait_for_url("**/alerts/")
    assert "ops" in page.inner_text(".session")


def test_the_subject_outlives_the_address(client, provider, invited):
    sign_in(client, provider, VERIFIED)
    client.logout()
    sign_in(client, provider, {**VERIFIED, "sub": "an heir to the address"})
    assert get_user(client).is_anonymous
    response = sign_in(client, provider, {"sub": "s-1"}, destination="//elsewhere.example/")
    assert (get_user(client), response.url) == (invited, "/")


@pytest.mark.parametrize(
    "change",
    [
        {"email": "stranger@example.com"},
        {"email_verified": False},
        {"email": ""},
        {"aud": "another client"},
        {"iss": "https://another.example"},
        {"nonce": "replayed"},
        {"exp": 1},
    ],
)
def test_an_account_at_the_provider_is_not_enough(client, provider, invited, change):
    User.objects.create_user("no address")
    assert sign_in(client, provider, VERIFIED | change).url == "/auth/login/"
    assert get_user(client).is_anonymous
    assert User.objects.count() == 2


def test_a_token_signed_with_another_key_is_refused(client, provider, invited):
    provider.signing_key = RSAKey.generate_key(2048)
    sign_in(client, provider, VERIFIED)
    assert get_user(client).is_anonymous


def test_a_deactivated_user_stays_out(client, provider, invited):
    User.objects.update(is_active=False, sso_subject="s-1")
    sign_in(client, provider, VERIFIED)
    assert get_user(client).is_anonymous


def test_a_callback_that_was_not_asked_for_is_refused(client, provider):
    response = client.get("/auth/sso/callback/?code=code&state=forged", follow=True)
    assert "Single sign-on failed" in response.text
