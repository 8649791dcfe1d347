from datetime import date
from io import StringIO

import pytest
from django.core.management import call_command
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from accounts import crypto
from accounts.models import Account, ApiKey, Provider
from dashboard.core.refusal import Refusal
from tests.factories import poll_all, status_of

HEADER = "name,base_url,api_key"
URL = "https://api.example"


@pytest.fixture
def run(db, tmp_path):
    def run(*lines):
        path, out = tmp_path / "accounts.csv", StringIO()
        path.write_text("\n".join(lines), encoding="utf-8")
        call_command("import_accounts", str(path), stdout=out)
        return out.getvalue()

    return run


def stored():
    return [list(model.objects.order_by("pk").values()) for model in (Provider, Account, ApiKey)]


def secrets():
    return [crypto.decrypt(key.encrypted_secret) for key in ApiKey.objects.pollable()]


def test_an_imported_account_is_polled_with_its_first_key(run, vendor):
    acme = vendor.add("acme", used={"search": 812})
    run(HEADER, f"acme,{vendor.url},{acme.key}", f"Acme,{vendor.url}/,{vendor.add_key(acme)}")
    poll_all()
    assert [call.key for call in acme.usage_calls] == [acme.key]
    assert status_of(Account.objects.get()).observed_at


def test_importing_again_brings_back_secrets_that_were_lost(run):
    lines = (HEADER, f"acme,{URL},one", f"acme,{URL},two")
    run(*lines)
    ApiKey.objects.update(encrypted_secret="")
    ApiKey.objects.filter(label="key 2").update(status="revoked")
    assert "updated 1" in run(*lines)
    assert secrets() == ["one"]


def test_importing_twice_changes_nothing(run):
    lines = (f"{HEADER},Owner,Expiry,Team", f"acme,{URL},one,Ops,15 Mar 2027,Search")
    assert run(*lines).startswith("Added 1 account and 1 key")
    before, key = stored(), ApiKey.objects.get()
    assert (key.owner, key.expires_on, key.account.team) == ("Ops", date(2027, 3, 15), "Search")
    assert run(*lines).startswith("Nothing changed")
    assert stored() == before


def test_a_new_key_goes_after_the_others_and_an_empty_cell_changes_nothing(run):
    run(f"{HEADER},owner,environment", f"acme,{URL},one,Ops,test")
    run(f"{HEADER},owner,environment", f"acme,{URL},two,,", f"acme,{URL},one,,live")
    assert secrets() == ["one", "two"]
    assert ApiKey.objects.pollable().values_list("owner", "environment")[0] == ("Ops", "live")


def test_a_team_keeps_the_spelling_that_it_already_has(run):
    run(f"{HEADER},team", f"acme,{URL},one,Search")
    run(f"{HEADER},team", f"beta,{URL},two,SEARCH")
    assert set(Account.objects.values_list("team", flat=True)) == {"Search"}


def test_a_retired_key_is_not_brought_back(run):
    run(HEADER, f"acme,{URL},one")
    ApiKey.objects.update(status=ApiKey.Status.RETIRED)
    run(HEADER, f"acme,{URL},one")
    assert secrets() == []


def test_importing_for_a_providers_new_address_enters_the_keys_again(run):
    run(HEADER, f"acme,{URL},one")
    provider = Provider.objects.get()
    provider.usage_url = "https://new.example/v1/usage"
    provider.save()
    assert secrets() == []
    run(HEADER, "acme,https://new.example,one")
    assert secrets() == ["one"]


def test_there_is_one_provider_for_each_usage_url(run):
    run(
        f"{HEADER},auth_header,auth_parameter,usage_path",
        "a,https://API.example:443/,1",
        f"b,{URL}/v1,2",
        f"c,{URL}/v1/usage,3",
        f"d,{URL}/eu,4,X-API-Key",
        f"e,{URL},5,,key,/quota",
    )
    fields = ("usage_url", "auth_style", "auth_name", "auth_prefix")
    assert set(Provider.objects.values_list(*fields)) == {
        (f"{URL}/v1/usage", "header", "Authorization", "Bearer"),
        (f"{URL}/eu/v1/usage", "header", "X-API-Key", ""),
        (f"{URL}/quota", "query", "key", ""),
    }


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (f"beta,{URL},one", "api_key: another account has this key on line 2"),
        (f"beta,{URL},held", "api_key: another account has this key stored"),
        (f"beta,{URL},", "api_key: it is empty"),
        (f"beta,{URL},Bearer two", "api_key: .*no space"),
        (f"beta,{URL},1.23457E+19", "api_key: a spreadsheet has replaced"),
        ("beta,http://api.example,two", "base_url: the URL must use https"),
        ("acme,https://other.example,two", "base_url: this account has another URL on line 2"),
        ("old,https://other.example,two", "base_url: this account has another URL stored"),
        (f"acme,{URL},two,Data", "team: line 2 gives this account another team"),
        (f"beta,{URL},two,{'x' * 101}", "team: .*at most 100 characters"),
        (f"beta,{URL},two,,X-Key", "auth_header: .*in another way"),
    ],
)
def test_one_bad_row_stops_the_whole_file(run, row, said):
    run(HEADER, f"old,{URL},held")
    before = stored()
    with pytest.raises(Refusal, match=f"Line 3, column {said}"):
        run(f"{HEADER},team,auth_header", f"acme,{URL},one,Search", row)
    assert stored() == before


def test_queries_do_not_grow_with_rows(run, django_assert_max_num_queries):
    with django_assert_max_num_queries(20):
        run(HEADER, *(f"account-{n},{URL},key-{n}" for n in range(200)))
    assert len(secrets()) == 200


CELLS = st.sampled_from(["", "a", "A", "İ", "ß", URL, "https://[", "1/2/27"]) | st.text(max_size=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELLS, st.just(URL) | CELLS, CELLS, CELLS, CELLS), max_size=3))
def test_any_file_is_imported_once_or_refused_whole(run, rows):
    lines = [f"{HEADER},label,auth_header", *map(",".join, rows)]
    before = stored()
    try:
        run(*lines)
    except Refusal:
        assert stored() == before
    else:
        assert run(*lines).startswith("Nothing changed")
