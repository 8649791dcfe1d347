from datetime import timedelta

import pytest

from dashboard.calls import batches, pace
from dashboard.calls.errors import Scope
from dashboard.calls.quotas import quotas_by_operation
from dashboard.calls.remainder import quota_uses
from dashboard.usage.models import Snapshot
from tests.calls.reports import JANUARY, NOW, check, event, store, submit
from tests.factories import record

DECEMBER = "2026-12-20T00:00:00Z"


def read(account, seconds, **used):
    meters = {name: (count, 1000) for name, count in used.items()}
    record(account, NOW + timedelta(seconds=seconds), **meters)


def use_of(account, operation="search"):
    return next(u for u in quota_uses([account.pk], JANUARY, NOW) if u.operation == operation)


def test_the_remainder_counts_only_charged_calls_up_to_the_reading(acme):
    store(event(time=DECEMBER), event(500, "search_failed", after=-900), event(None, after=-900))
    store(event(after=-900), event(after=-291, application="batch", key="k"))
    store(event(after=-289), event(after=-100))
    read(acme, -290, searches=10)
    use = use_of(acme)
    assert use.users == {("intake", ""): 3, ("batch", "k"): 1}
    assert (use.since_reading, use.remainder, use.doubtful, use.is_notable) == (2, 8, 1, True)


@pytest.mark.parametrize(("used", "is_notable"), [(4, False), (5, True)])
def test_a_few_calls_under_way_at_the_reading_are_not_flagged(acme, used, is_notable):
    store(event(time=DECEMBER))
    read(acme, 0, search=used)
    assert use_of(acme).is_notable == is_notable


def test_a_failed_job_is_refunded_and_one_with_no_outcome_is_in_doubt(acme):
    store(event(time=DECEMBER), *(submit(job, after=-2000) for job in "abc"))
    store(check("a", "failed", after=-1900), check("b", "succeeded"))
    read(acme, 0, answers=1)
    use = use_of(acme, "answer")
    assert (use.reported, use.remainder, use.doubtful, use.is_notable) == (2, -1, 1, False)


@pytest.mark.parametrize("thinned", [False, True])
def test_use_from_before_reports_began_is_not_called_unexplained(acme, thinned):
    read(acme, -10_000, search=600)
    read(acme, -7300, search=600)
    store(event(after=-7200), event(after=-7100))
    read(acme, -7000, search=602)
    read(acme, 0, search=605)
    if thinned:
        Snapshot.objects.all().delete()
    use = use_of(acme)
    assert (use.before_reports, use.remainder) == (600, 3)


def test_with_no_reading_from_before_reports_began_the_remainder_says_so(acme):
    store(event(after=-60))
    read(acme, 0, search=600)
    use = use_of(acme)
    assert (use.remainder, use.may_predate_reports, use.is_notable) == (599, True, False)


def test_the_remainder_is_unknown_with_no_reading_or_no_quota_of_that_name(acme):
    store(event(after=-60))
    assert use_of(acme).remainder is None
    read(acme, 0, credits=5)
    assert (use_of(acme).remainder, use_of(acme).reported) == (None, 1)


def test_an_operation_needs_exactly_one_quota_of_its_own():
    names = ["Searches", "document_retrievals", "fastAnswers", "deep_answers", "overage"]
    assert quotas_by_operation(names) == {"search": "Searches", "document": "document_retrievals"}


def test_a_batch_has_the_vendors_count_before_and_after_beside_the_units_expected(acme):
    night = {"batch": "night", "after": -100}
    read(acme, -120, search=10, answers=5)
    store(event(**night), event(500, "search_failed", **night), submit("c", **night))
    store(
        *(submit(job, correlation_id="x", **night) for job in "ab"), check("c", "failed", **night)
    )
    [run] = batches.runs(Scope(JANUARY), 10)
    assert (run.batch.calls, run.batch.failures, run.duplicates) == (6, 2, 1)
    assert [charge.charged for charge in run.charges] == [None, None]
    read(acme, -60, search=14, answers=7)
    assert batches.runs(Scope(JANUARY), 10)[0].charges == [
        batches.Charge("search", expected=1, before=10, after=14, charged=4),
        batches.Charge("answer", expected=2, before=5, after=7, charged=2),
    ]


def test_the_busiest_minutes_stand_against_their_own_endpoints_limit(acme):
    store(*(event(after=n, rate_limit=2) for n in (-61, 0, 1)), event(429, after=2))
    store(event(operation="document"), event(operation="document"))
    busiest = pace.pace(acme.pk, JANUARY, 2).busiest
    assert busiest == [pace.Peak(NOW, "search", 3, 2, 1), pace.Peak(NOW, "document", 2, None)]
