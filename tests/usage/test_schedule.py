from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from django.db import connection
from django.utils import timezone

from accounts.models import Account, ApiKey, Provider
from dashboard import pipeline
from dashboard.alerts.models import Alert
from dashboard.core.periods import month_of
from dashboard.core.refusal import Refusal
from dashboard.core.schedule import next_poll
from dashboard.core.states import State
from dashboard.usage import schedule
from dashboard.usage.connection import probe
from dashboard.usage.models import AccountState, Month, PollError, Snapshot
from tests.factories import make_channel, make_key, poll_all, status_of, watch

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def tick():
    return pipeline.poll(lambda: None)


def run(clock, seconds, step=3):
    """Tick for so long. Returns the second at which each poll was made."""
    made = []
    for second in range(0, seconds, step):
        made += [second for poll in tick() if poll.state.polled_at == timezone.now()]
        clock(seconds=step)
    return made


def test_each_account_is_polled_once_an_interval_and_not_all_at_once(vendor, clock):
    accounts = [watch(vendor, f"account-{n}") for n in range(20)]
    run(clock, 3)
    made = run(clock, 120)
    assert {account.polls for account in accounts} == {3}
    assert max(Counter(made).values()) <= 2


def test_retry_after_holds_against_poll_now_and_test_connection(vendor, clock):
    """P1"""
    acme, other = watch(vendor), watch(vendor, "other")
    acme.fail("rate_limit_exceeded", retry_after=3600)
    poll_all()
    clock(seconds=3599)
    schedule.poll_soon([acme.row.pk], timezone.now())
    tick()
    poll_all()
    with pytest.raises(Refusal, match="wait"):
        probe(acme.row.keys.get())
    assert (acme.polls, other.polls) == (1, 3)
    run(clock, 9)
    assert acme.polls == 2


@pytest.mark.parametrize("value", ["0", None, "-5", "abc", "Mon, 18 Jan 2027 09:30:20 GMT"])
def test_any_retry_after_gives_a_bounded_wait_above_zero(vendor, clock, value):
    """P2"""
    acme = watch(vendor)
    acme.reply(429, "Slow down", headers={} if value is None else {"Retry-After": value})
    poll_all()
    poll_all()
    assert acme.polls == 1
    run(clock, 30)
    assert acme.polls >= 2


def test_retries_back_off_but_never_past_the_interval(vendor, clock):
    watch(vendor).reply(502, "Bad gateway", times=None)
    waits = [later - earlier for earlier, later in pairwise(run(clock, 240))]
    assert waits[0] <= 6
    assert all(30 <= wait <= 60 for wait in waits[4:])
    assert PollError.objects.get().count == len(waits) + 1


@pytest.mark.django_db(transaction=True)
def test_many_keys_workers_clicks_and_ticks_make_one_call(vendor):
    """P3, P8"""
    acme = watch(vendor)
    for number in range(4):
        make_key(acme.row, vendor.add_key(acme), f"spare {number}")
    schedule.enrol(timezone.now())
    for _ in range(2):
        schedule.poll_soon([acme.row.pk], timezone.now())

    def worker(ticks):
        for _ in range(ticks):
            tick()
        connection.close()

    with ThreadPoolExecutor(3) as workers:
        list(workers.map(worker, [334, 333, 333]))
    assert acme.polls == 1


def test_only_the_rate_limit_of_the_three_429s_is_retried_early(vendor, clock):
    """P4"""
    codes = ["rate_limit_exceeded", "monthly_quota_exceeded", "overage_limit_exceeded"]
    accounts = [watch(vendor, code) for code in codes]
    for account, code in zip(accounts, codes, strict=True):
        account.reply(429, {"detail": {"code": code, "message": "No."}})
    tick()
    for account, code in zip(accounts, codes, strict=True):
        slot = next_poll(account.row.pk, timezone.now(), 60, month_of(timezone.now()))
        assert (AccountState.objects.get(account=account.row).due_at == slot) == (code != codes[0])
    assert sorted(PollError.objects.values_list("code", flat=True)) == sorted(codes)


def test_a_rejected_key_is_not_sent_again_and_its_replacement_is(vendor, clock):
    """P5"""
    acme = watch(vendor)
    acme.revoke()
    for _ in range(3):
        poll_all()
        clock(seconds=600)
    assert acme.polls == 1
    assert status_of(acme.row).error_code == "invalid_api_key"
    assert [(a.kind, a.state) for a in Alert.objects.all()] == [("key_rejected", State.CRITICAL)]
    key = acme.row.keys.get()
    key.set_secret(vendor.add_key(acme))
    key.save()
    run(clock, 3)
    pipeline.sweep()
    assert status_of(acme.row).state is State.OK
    assert not Alert.objects.open().exists()


def test_polling_moves_to_the_next_key(vendor, clock):
    acme = watch(vendor)
    spare = vendor.add_key(acme)
    make_key(acme.row, spare, "spare")
    acme.revoke(acme.key)
    run(clock, 6)
    pipeline.sweep()
    assert [call.key for call in acme.usage_calls] == [acme.key, spare]
    assert Alert.objects.get().state is State.WARNING


@pytest.mark.parametrize("status", [403, 404, 503])
def test_a_proxys_page_condemns_no_key_and_pages_nobody(vendor, clock, status):
    """P5"""
    acme = watch(vendor)
    acme.reply(status, "<html>No</html>")
    poll_all()
    assert not Alert.objects.exists()
    run(clock, 66)
    assert status_of(acme.row).state is State.OK


def test_a_refused_request_is_repeated_only_once_it_has_changed(vendor):
    acme = watch(vendor)
    acme.fail("invalid_request")
    poll_all()
    poll_all()
    assert (acme.polls, status_of(acme.row).error_code) == (1, "invalid_request")
    Provider.objects.get().save()
    poll_all()
    assert status_of(acme.row).state is State.OK


def test_a_key_parked_for_the_way_it_was_sent_is_tried_the_new_way(vendor):
    vendor.key_header = "X-API-Key"
    acme = watch(vendor)
    ApiKey.objects.park("invalid_api_key")
    provider = Provider.objects.get()
    provider.auth_name, provider.auth_prefix = "X-API-Key", ""
    provider.save()
    poll_all()
    assert status_of(acme.row).state is State.OK


def test_a_key_does_not_follow_its_provider_to_another_origin(vendor):
    acme = watch(vendor)
    provider = Provider.objects.get()
    provider.usage_url = vendor.usage_url.replace("127.0.0.1", "localhost")
    provider.save()
    poll_all()
    with pytest.raises(Refusal, match="Enter this key again"):
        probe(ApiKey.objects.get())
    assert (acme.polls, status_of(acme.row).error_code) == (0, "no_key")


@pytest.mark.parametrize(
    ("used", "per_minute", "polls"), [(500, 600, 2), (790, 600, 8), (790, 20, 4), (790, 5, 2)]
)
def test_polling_speeds_up_near_a_level_within_a_tenth_of_the_rate_limit(
    vendor, clock, used, per_minute, polls
):
    watch(vendor, used={"search": used}, per_minute=per_minute)
    run(clock, 3)
    assert len(run(clock, 120)) == polls


def test_the_month_gets_a_last_look(vendor, clock, settings):
    settings.POLL_SECONDS = 86400
    clock("2027-01-31 23:59:00")
    acme = watch(vendor)
    tick()
    acme.used["search"] = 77
    run(clock, 60)
    assert Month.objects.get(meter="search").used == 77


def test_a_slow_account_delays_no_other(vendor):
    slow, quick = watch(vendor, "slow"), watch(vendor, "quick", used={"search": 900})
    slow.reply(503, "Late", delay=0.5)
    seen = []
    make_channel("email", "ops@example.com")
    pipeline.poll(lambda: seen.append((Snapshot.objects.count(), PollError.objects.count())))
    assert seen == [(1, 0)]
    assert (quick.polls, PollError.objects.count()) == (1, 1)


def test_a_dead_workers_accounts_are_polled_when_its_lease_ends(vendor, clock):
    acme = watch(vendor)
    schedule.enrol(timezone.now())
    abandoned = schedule.claim(timezone.now())
    assert not tick()
    clock(seconds=schedule.LEASE.total_seconds())
    tick()
    assert acme.polls == 1
    assert not schedule.still_held(abandoned)


def test_a_paused_account_is_left_alone(vendor):
    acme = watch(vendor, used={"search": 900})
    poll_all()
    Account.objects.update(paused=True)
    poll_all()
    assert acme.polls == 1
    assert not Alert.objects.open().exists()
