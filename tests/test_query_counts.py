"""Every page, admin list, export and API route that answers a bare GET."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import Account
from dashboard import pipeline
from tests.calls.reports import bearer, event, store, submit
from tests.factories import at, make_channel, make_key, make_user, poll_all, record, watch
from tests.web.auth.test_roles import routes


def add_busy_account(vendor, number):
    name = f"account-{number}"
    theirs = watch(vendor, name, f"team-{number}", used={"search": 1100}, overage=True, cap="5")
    make_key(theirs.row, f"spare-key-{number}", "spare")
    record(theirs.row, at("2026-12-31 23:00"), search=(1200, 1000), overage=(2, 5))
    named = {"account": name, "application": name, "key": "main", "batch": name}
    store(event(500, "search_failed", **named), submit(name, **named))


def test_queries_do_not_grow_with_accounts(client, transactional_db, vendor, webhook, clock):
    make_channel("webhook", webhook.url)
    client.force_login(make_user(), "django.contrib.auth.backends.ModelBackend")
    headers = bearer("read")

    def queries(numbers):
        for number in numbers:
            add_busy_account(vendor, number)
        poll_all()
        pipeline.learn()
        counts = {}
        for route in routes():
            if route.startswith("/accounts/1/"):
                route = route.replace("1", str(Account.objects.earliest("pk").pk), 1)
            client.get(route, headers=headers)  # what is cached is asked only the first time
            with CaptureQueriesContext(connection) as made:
                response = client.get(route, headers=headers)
                if response.getvalue() and response.status_code == 200:
                    counts[route] = len(made)
        return counts

    few, many = queries(range(2)), queries(range(2, 8))
    lists = {f"/admin/accounts/{model}/" for model in ("account", "apikey", "user", "token")}
    assert few.keys() >= {"/", "/reports/", "/metrics", "/api/v1/alerts", *lists}
    assert {route: many[route] for route in few if many[route] > few[route]} == {}
