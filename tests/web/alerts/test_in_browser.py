from playwright.sync_api import expect

from dashboard.alerts.models import Rule
from tests.alerts.raising import fire
from tests.factories import make_account


def test_an_admin_adds_a_channel_answers_an_alert_and_edits_a_rule(open_page, slack):
    fire(make_account())
    page = open_page()
    page.goto("/alerts/")
    expect(page.get_by_role("table")).to_contain_text("Undelivered")
    page.get_by_role("link", name="check the channels").click()
    page.get_by_role("link", name="Slack").click()
    page.get_by_label("Incoming webhook URL").fill(slack.url)
    page.get_by_role("button", name="Save and send a test").click()
    expect(page.get_by_role("table")).to_contain_text("Working")
    assert slack.messages[0].json["text"].startswith("Test")

    page.goto("/alerts/")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_role("table")).to_contain_text("Acknowledged by admin")

    page.get_by_role("link", name="Rules").click()
    page.get_by_role("textbox", name="Quota level").fill("57, 90")
    page.get_by_role("checkbox", name="Surge").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Set here")).to_have_count(2)
    page.get_by_role("row", name="Surge").get_by_role("button", name="Reset").click()
    expect(page.get_by_text("Set here")).to_have_count(1)
    assert Rule.objects.get().values == [57, 90]
