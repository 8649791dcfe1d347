from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.factories import at, poll_all, watch
from tests.fixtures.pages import steady_use, words


def test_the_overview_of_a_fleet_with_a_year_of_history_asks_no_more(viewer, vendor, clock):
    """G1"""
    asked = []
    for numbers in (range(2), range(2, 20)):
        for number in numbers:
            account = watch(vendor, f"account-{number}").row
            steady_use(account, at("2026-01-01"), per_hour=1, limit=1000, every=48)
        poll_all()
        viewer.get("/")
        with CaptureQueriesContext(connection) as queries:
            assert f"account-{numbers[-1]}" in words(viewer.get("/"))
        assert not any("usage_snapshot" in query["sql"] for query in queries)
        asked.append(len(queries))
    assert asked[0] == asked[1]
