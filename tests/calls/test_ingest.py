import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import Sum

from accounts.crypto import fingerprint
from dashboard.calls import callers, errors, examples, keys, names, outcomes, retention
from dashboard.calls.errors import Scope
from dashboard.calls.ingest import ingest
from dashboard.calls.models import Call, DayTally, HourTally, Job, Minute, MonthTally
from dashboard.core.periods import Period, month_of
from tests.calls.reports import JANUARY, NOW, check, error_counts, event, store, submit
from tests.factories import at, make_account, make_key


def units(account):
    return MonthTally.objects.filter(account=account).aggregate(all=Sum("units"))["all"]


def test_a_resent_id_counts_once(acme):
    failure = event(500, "search_failed")
    assert store(failure, failure).duplicates == 1
    assert store(failure).duplicates == 1
    assert error_counts() == {(500, "search_failed"): 1}


def test_an_error_with_no_code_is_named_after_its_status_and_a_success_is_no_error(acme):
    store(event(422), event(None), event(429), event(200, "ok"), event(304))
    assert error_counts() == {(422, "http_422"): 1, (None, "no_response"): 1, (429, "http_429"): 1}


def test_a_late_event_lands_in_its_own_utc_hour_and_month(acme):
    """M1."""
    store(event(500, "search_failed", time="2027-01-01T00:30:00+02:00"))
    assert error_counts() == {}
    assert error_counts(month_of(NOW, -1)) == {(500, "search_failed"): 1}
    last_day = Scope(Period(at("2026-12-31"), at("2027-01-01")))
    assert errors.timeline(last_day, "application").by_code == {"search_failed": [0] * 22 + [1, 0]}


def test_all_accounts_are_the_sum_of_each_until_one_is_deleted(acme):
    other = make_account("Бета")
    store(event(404, "gone"), event(404, "gone", account="бета"), event(account="БЕТА"))
    assert error_counts() == {(404, "gone"): 2}
    assert error_counts(account_id=other.pk) == {(404, "gone"): 1}
    other.delete()
    while retention.expire(NOW):
        pass
    assert Call.objects.count() == errors.calls(Scope(JANUARY)) == 1
    assert errors.timeline(Scope(JANUARY), "application").by_code["gone"][17] == 1
    assert error_counts() == {(404, "gone"): 1}
    assert [share.name for share in callers.reporters(Scope(JANUARY), None)] == ["acme"]


@pytest.mark.parametrize(("limit", "count"), [(1, 1), (None, 2)])
def test_accounts_are_ranked_by_a_code_with_all_their_calls_beside_it(acme, limit, count):
    make_account("few"), make_account("none")
    store(event(500, "a"), event(500, "a"), event(), event(500, "a", account="few"))
    store(*(event(404, "b", account=name) for name in ("few", "few", "few", "none")))
    shares = callers.by_account(Scope(JANUARY, code="a"), limit)
    assert [(s.name, s.errors, s.calls) for s in shares] == [("acme", 2, 3), ("few", 1, 4)][:count]


@pytest.mark.parametrize("seed", range(6))
def test_a_failed_job_is_one_error_and_one_refund_in_any_order_of_arrival(acme, seed):
    events = [submit("a"), submit("b"), check("a", "pending", after=1), check("b", "succeeded")]
    events += [check("a", "failed", after=seconds) for seconds in (2, 3, 4)]
    random.Random(seed).shuffle(events)
    size = seed % 3 + 1
    for start in range(0, len(events), size):
        store(*events[start : start + size])
    assert error_counts() == {(200, "job_failed"): 1}
    assert units(acme) == 1
    assert dict(Job.objects.values_list("job_id", "state")) == {"a": "failed", "b": "succeeded"}


def test_a_second_job_for_one_correlation_id_is_a_duplicate_unless_the_first_failed(acme):
    store(submit("b", correlation_id="x", after=1), submit("c", correlation_id="y"))
    store(submit("a", correlation_id="x"), submit("d", correlation_id="y", after=1))
    duplicates = outcomes.outcomes(Scope(JANUARY), NOW).duplicates
    assert {job.job_id for job in duplicates.all()} == {"b", "d"}
    store(check("c", "failed"))
    assert {job.job_id for job in duplicates.all()} == {"b"}


def test_a_job_has_no_outcome_only_after_fifteen_minutes(acme):
    store(submit("old", after=-901), submit("new", after=-899), submit("done", after=-2000))
    store(check("done", "succeeded"), event(404, operation="job", job_id="typo", after=-2000))
    assert [job.job_id for job in outcomes.outcomes(Scope(JANUARY), NOW).overdue] == ["old"]


def test_a_search_finds_the_checks_of_a_correlation_ids_jobs(acme):
    store(submit("a", correlation_id="x"), check("a", "failed", after=1), event(correlation_id="y"))
    assert [call.operation for call in examples.search("x")] == ["job", "answer"]
    assert len(examples.search("a")) == 2


def test_examples_are_the_latest_of_their_kind(acme):
    store(*(event(500, "rare", id=f"r{n}", after=-n * 1000) for n in range(12)), event(404, "gone"))
    found = examples.recent_errors(Scope(JANUARY, code="rare"), 5)
    assert [call.event_id for call in found] == ["r0", "r1", "r2", "r3", "r4"]


def test_names_past_the_bound_are_summed_as_other_but_documented_codes_never(acme):
    store(*(event(400, f"c{n}", application=f"a{n}", key=f"k{n}") for n in range(120)))
    store(event(400, "c0"), event(400, "new"), event(500, "search_failed"))
    store(event(502), event(None, "connect_error"))
    counts = error_counts(account_id=acme.pk)
    assert counts[502, "http_502"] == counts[None, "connect_error"] == 1
    assert len(counts) == names.LIMITS["code"] + 4
    assert (counts[400, "c0"], counts[400, "(other)"], counts[500, "search_failed"]) == (2, 71, 1)
    scope = Scope(JANUARY, acme.pk)
    assert len(callers.by_column(scope, "application")) == 101
    assert len({share.name for share in callers.by_key(scope, [acme])} - {""}) == 101


def test_a_key_sent_in_place_of_its_label_is_stored_as_its_fingerprint(acme):
    """S1."""
    stranger = "sk_MARKER4f9a8b7c6d5e4f3a2b1c0d"
    key = make_key(acme, "MARKER-key", label="intake-prod")
    given = ["MARKER-key", "Bearer MARKER-key", "intake-prod", key.fingerprint, stranger]
    store(*(submit(f"job{n}", key=name) for n, name in enumerate(given)))
    for model in apps.get_app_config("calls").get_models():
        assert "MARKER" not in repr(list(model.objects.values_list()))
    shares = callers.by_key(Scope(JANUARY), [acme])
    assert {s.name: s.calls for s in shares} == {"intake-prod": 4, fingerprint(stranger): 1}


def test_a_keys_last_use_and_applications_come_from_its_label_and_its_fingerprint(acme):
    key, idle = make_key(acme, "first-key", label="one"), make_key(acme, "second-key", label="two")
    store(event(key="one", after=-60), event(key=key.fingerprint, application="batch"), event())
    assert keys.key_uses([key, idle]) == {key.pk: keys.KeyUse(NOW, ["batch", "intake"])}


def test_calls_expire_by_arrival_in_batches_and_still_count_once(acme, clock, monkeypatch):
    """G2."""
    monkeypatch.setattr(retention, "BATCH", 4)
    log = [event(500, "search_failed", after=-86400 * 16 - 1500 * n) for n in range(10)]
    store(*log)
    assert retention.expire(NOW) == 0
    later = NOW + timedelta(days=14, seconds=1)
    assert [retention.expire(later) for _ in range(4)] == [4, 4, 2, 0]
    assert not Call.objects.exists()
    assert store(*log, log[0] | {"id": "new"}).duplicates == 10
    assert error_counts() == {(500, "search_failed"): 11}


def test_months_and_days_outlive_all_detail(acme):
    store(submit("a", batch="night"), event(500, "search_failed"))
    retention.expire(NOW + timedelta(days=91))
    assert not any(model.objects.exists() for model in (Call, Minute, HourTally, Job))
    assert DayTally.objects.exists()
    assert error_counts() == {(500, "search_failed"): 1}


def test_concurrent_overlapping_requests_neither_deadlock_nor_double_count(transactional_db, clock):
    accounts = [make_account(f"a{n}") for n in range(5)]
    events = [event(500, "search_failed", account=f"a{n % 5}") for n in range(200)]
    events += [check(f"job{n % 10}", "failed", account=f"a{n % 5}") for n in range(50)]

    def send(seed):
        try:
            return len(ingest(random.Random(seed).sample(events, 250 - seed * 20)).stored)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(send, range(6))) == 250
    assert error_counts() == {(500, "search_failed"): 200, (200, "job_failed"): 10}
    assert error_counts(account_id=accounts[0].pk)[200, "job_failed"] == 2
