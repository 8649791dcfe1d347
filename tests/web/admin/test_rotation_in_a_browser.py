from playwright.sync_api import expect

from tests.factories import poll_all, watch
from tests.web.admin.test_keys import report


def test_a_key_is_rotated_from_start_to_confirmed_revoked(open_page, vendor):
    acme = watch(vendor)
    old, new = acme.key, vendor.add_key(acme)
    poll_all()
    report(acme.row, "main")
    page = open_page()

    def press(name):
        page.get_by_role("button", name=name).click()

    page.goto("/admin/accounts/apikey/")
    page.get_by_role("link", name="main").click()
    page.get_by_role("link", name="Rotate").click()
    page.get_by_label("New key").fill(new)
    page.get_by_label("Label").fill("next")
    press("Add the key")
    press("Verify the new key")
    press("Poll with the new key")
    expect(page.get_by_text("moved to the new key: intake")).to_be_visible()
    poll_all()
    assert [call.key for call in acme.usage_calls] == [old, new, new]

    report(acme.row, "next")
    press("Retire the old key")
    press("Check now")
    expect(page.get_by_text("The vendor still accepts this key")).to_be_visible()
    expect(page.get_by_text("moved to the new key")).to_have_count(0)
    acme.revoke(old)
    press("Check now")
    expect(page.get_by_text("Confirmed revoked", exact=True)).to_be_visible()
    assert new not in page.content()
