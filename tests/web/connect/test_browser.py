from playwright.sync_api import expect

from accounts.models import Account, Provider
from tests.factories import make_user, poll_all

expect.set_options(timeout=20_000)

AMBIGUOUS = {
    "searches": {"used": 8120, "total": 10000},
    "answers": {"done": 7, "of": 50},
    "overage": {"enabled": True, "amount": 763, "currency": "EUR"},
}


def test_an_admin_signs_in_adds_an_account_and_settles_an_ambiguous_body(open_page, vendor):
    """R4"""
    acme = vendor.add("acme")
    acme.reply(200, AMBIGUOUS | {"echo": acme.key}, times=None)
    make_user(password="a long test passphrase")
    page = open_page(role=None)
    page.goto("/connect/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("a long test passphrase")
    page.keyboard.press("Enter")

    page.get_by_label("Account name").fill("acme-prod")
    page.get_by_label("Usage URL").fill(vendor.url)
    page.get_by_label("API key").fill(acme.key)
    page.get_by_role("button", name="Add and test").click()
    preview = page.locator("#preview")
    expect(preview).to_contain_text("is searches.total the limit")
    assert acme.key not in page.content()

    page.get_by_label("Limit", exact=True).fill("searches.total")
    expect(preview).to_contain_text("8,120 of 10,000")
    expect(preview).not_to_contain_text("searches.total")
    page.get_by_role("button", name="Add a quota").click()
    second = page.get_by_role("group", name="Quota 2")
    second.get_by_label("Quota name").fill("answers")
    second.get_by_label("Count", exact=True).fill("answers.done")
    second.get_by_label("Limit").fill("answers.of")
    page.get_by_label("Spend so far").fill("overage.amount")
    expect(preview).to_contain_text("Choose the unit of the spend")
    page.get_by_label("Unit of the spend").select_option("minor")
    expect(preview).to_contain_text("€7.63")
    page.get_by_role("button", name="Save the mapping").click()
    expect(page.get_by_text("The mapping is saved")).to_be_visible()

    assert acme.polls == 1
    assert Provider.objects.get().usage_url == vendor.usage_url
    poll_all()
    meters = Account.objects.get().state.reading.meters
    used = {name: str(meter.used) for name, meter in meters.items()}
    assert used == {"searches": "8120", "answers": "7", "overage": "7.63"}
