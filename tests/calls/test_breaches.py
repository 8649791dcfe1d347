from itertools import permutations

import pytest

from dashboard.calls import callers, examples
from dashboard.calls.errors import Scope
from tests.calls.reports import JANUARY, event, store

THROTTLED = {"status": 429, "code": "rate_limit_exceeded", "retry_after": 12}
BAD_KEY = {"status": 401, "code": "invalid_api_key"}
MISSING = {"status": 404, "code": "document_not_found"}
USED_UP = {"status": 429, "code": "monthly_quota_exceeded"}


def breaches():
    found = callers.breakers(Scope(JANUARY), None)
    return sum(each.futile for each in found), sum(each.hasty for each in found)


@pytest.mark.parametrize(
    ("first", "retry", "expected"),
    [
        (BAD_KEY, BAD_KEY, (1, 0)),
        (BAD_KEY, {"key": "replaced"}, (0, 0)),
        ({"status": 403}, {"status": 403}, (1, 0)),
        (MISSING, MISSING, (1, 0)),
        (MISSING, {}, (0, 0)),
        ({"status": 422}, {"status": 422}, (1, 0)),
        (USED_UP, {}, (1, 0)),
        (USED_UP, {"after": 7200}, (0, 0)),
        (USED_UP, USED_UP | {"after": 7200}, (1, 0)),
        (USED_UP, USED_UP | {"operation": "document"}, (0, 0)),
        (USED_UP, USED_UP | {"correlation_id": "other"}, (0, 0)),
        (THROTTLED, {"after": 11}, (0, 1)),
        (THROTTLED, {"after": 12}, (0, 0)),
        (THROTTLED | {"duration_ms": 84}, {"after": 0}, (0, 1)),
        (THROTTLED | {"duration_ms": 84}, {"after": 0.01}, (0, 0)),
        ({"status": 429}, {}, (0, 0)),
        ({"status": 500, "code": "search_failed"}, {}, (0, 0)),
    ],
)
def test_only_a_retry_that_the_vendor_forbids_is_a_breach(acme, first, retry, expected):
    same = {"correlation_id": "case-1"}
    store(event(**same | first), event(**same | {"after": 2} | retry))
    assert breaches() == expected


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_breaches_do_not_depend_on_the_order_of_arrival(acme, order):
    calls = [THROTTLED | {"after": 0}, {"after": 1, "id": "hasty"}, {"after": 2}]
    for index in order:
        store(event(correlation_id="case-1", **calls[index]))
    assert breaches() == (0, 1)
    [example] = examples.recent_breaches(Scope(JANUARY), 10)
    assert (example.event_id, example.after_code) == ("hasty", "rate_limit_exceeded")
