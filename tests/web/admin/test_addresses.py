"""Every list of the admin, with the addresses that its menus make and with mangled ones."""

import html
import re

import pytest

from accounts.models import Token
from tests.factories import make_account, make_key

LISTS = [
    *(f"/admin/accounts/{model}/" for model in ("apikey", "account", "user", "token")),
    "/admin/auditlog/logentry/",
]
ODD = ("%00", "x", "9" * 30, "-1", "", "%C2%B2")

pytestmark = pytest.mark.parametrize("url", LISTS)


@pytest.fixture(autouse=True)
def one_of_each(db):
    make_key(make_account(team="a,b"), "one", owner="Ops", environment="live")
    Token(name="ci", scope="read").issue()


def offered(client, url):
    return set(map(html.unescape, re.findall(r'href="(\?[^"]+)"', client.get(url).text)))


def test_every_filter_and_order_on_offer_works(admin_client, url):
    for query in offered(admin_client, url):
        assert admin_client.get(url + query).status_code == 200, query


def test_a_mangled_address_is_no_server_error(admin_client, url):
    names = {query[1:].partition("=")[0] for query in offered(admin_client, url)}
    names |= {"q", "p", "object_id", "account__id__exact", "_to_field"}
    for odd in ODD:
        pages = [f"?{name}={odd}" for name in names]
        pages += [f"{odd}/{page}/" for page in ("change", "history", "delete")]
        for page in (*pages, f"add/?account={odd}&provider={odd}"):
            assert admin_client.get(url + page).status_code < 500, page
        for action in ("retire", "pause", "revoke", "issue_link"):
            body = f"action={action}&_selected_action={odd}"
            posted = admin_client.post(url, body, "application/x-www-form-urlencoded")
            assert posted.status_code < 500, body


def test_a_secret_column_is_no_filter(admin_client, url):
    for column in ("password", "digest", "encrypted_secret", "actor__password"):
        assert admin_client.get(f"{url}?{column}__startswith=g").status_code == 400
