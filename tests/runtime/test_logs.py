import logging
import secrets

from dashboard.runtime.logs import Formatter


def test_a_failed_request_is_logged_without_its_one_time_link():
    token = secrets.token_urlsafe(32)
    fields = {"name": "django.request", "msg": "Failed: %s", "args": (f"/link/{token}/",)}
    assert Formatter().format(logging.makeLogRecord(fields)).endswith("Failed: /link/…/")
