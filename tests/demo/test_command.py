import re

import httpx
from django.conf import settings

from tests.running import Install

STATES = """SELECT name, error_code FROM accounts_account
    JOIN usage_accountstate ON account_id = id WHERE error_code <> ''"""
LIVE = """SELECT count(*) FROM usage_accountstate
    WHERE observed_at > (SELECT date_joined FROM accounts_user)"""
SHOWN = [
    "calls_call WHERE breach = 'futile'",
    "calls_call WHERE breach = 'hasty'",
    "calls_call WHERE code = 'overage_limit_exceeded'",
    "calls_job WHERE state = 'failed'",
    "calls_job WHERE state = 'pending'",
    "calls_job WHERE duplicate",
    "calls_batch",
    "alerts_channel WHERE kind = 'webhook' AND attempted_at IS NOT NULL",
    "alerts_alert WHERE closed_at IS NOT NULL",
]
LIVE_ALERT = """SELECT 1 FROM alerts_delivery WHERE status = 'sent'
    AND sent_at > (SELECT date_joined FROM accounts_user)"""


def test_the_demo_runs_apart_from_the_real_install_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    nowhere = f"postgresql:///real?host={tmp_path}"
    real = Install(tmp_path / "real", DATABASE_URL=nowhere, DEMO=1)
    with real.up(command="demo") as up:
        [home] = (tmp_path / "cache/quotaboard-demo").iterdir()
        demo = Install(home)
        page = httpx.get(re.search(r"\S+/auth/demo/", up.log)[0], follow_redirects=True, timeout=60)
        assert "Demo data" in page.text
        assert "news-monitor" in page.text
        assert "It has not run yet" not in page.text
        assert settings.SESSION_COOKIE_NAME not in page.history[0].cookies
        up.wait_for(lambda: demo.query(LIVE) == [(10,)] and demo.query(LIVE_ALERT))
        assert sorted(demo.query(STATES)) == [
            ("legacy-reports", "invalid_api_key"),
            ("mobile-staging", "quota_service_unavailable"),
        ]
        assert [rows for rows in SHOWN if not demo.query(f"SELECT 1 FROM {rows} LIMIT 1")] == []
        assert "Traceback" not in up.log
    assert (demo.survivors(), home.exists(), real.home.exists()) == ([], False, False)
