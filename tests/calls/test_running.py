import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import httpx
import pytest

from tests.calls.reports import event
from tests.running import Install


def test_a_refusal_posted_to_the_real_server_reaches_slack_and_causes_a_poll(
    tmp_path, vendor, slack
):
    theirs = vendor.add("acme")
    (tmp_path / "accounts.csv").write_text(f"name,base_url,api_key\nacme,{vendor.url},{theirs.key}")
    install = Install(tmp_path / "home", POLL_SECONDS=3600)
    with install.up() as up:
        install.run("import_accounts", tmp_path / "accounts.csv")
        install.run("add_channel", "slack", slack.url)
        token = install.run("create_token", "intake", "--scope", "ingest").strip()
        url, headers = f"{up.url}/api/v1/events", {"Authorization": f"Bearer {token}"}
        up.wait_for(
            lambda: install.query("SELECT FROM usage_accountstate WHERE observed_at IS NOT NULL")
        )
        install.query("UPDATE usage_accountstate SET polled_at = polled_at - interval '1 minute'")

        chunks = iter([json.dumps({"events": [event(429, "monthly_quota_exceeded")]}).encode()])
        assert httpx.post(url, content=chunks, headers=headers, timeout=60).json()["accepted"] == 1
        slack.wait_for(1)
        assert "the search quota is used up" in slack.messages[0].text
        up.wait_for(lambda: theirs.polls == 2)

        # Unlike httpx, urllib reads no answer until it has sent everything.
        with pytest.raises(HTTPError, match="413"):
            urlopen(Request(url, b" " * 20_000_000, headers), timeout=60)
