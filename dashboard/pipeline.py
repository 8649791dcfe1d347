"""The main job: claim, fetch, read, record, judge, hand to delivery."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from datetime import datetime
from functools import partial

from django.db import transaction
from django.utils import timezone

from dashboard import vendor
from dashboard.alerts import (
    call_rules,
    health_rules,
    heartbeat,
    key_rules,
    monthly,
    outbox,
    reading_rules,
    upkeep,
)
from dashboard.alerts.models import Rule
from dashboard.alerts.retention import prune
from dashboard.calls.retention import expire
from dashboard.core.failures import Failure
from dashboard.core.rules import Rulebook
from dashboard.keys import inventory, verification
from dashboard.usage import bodies, habits, polls, retention, schedule, sql
from dashboard.usage.outages import is_outage, outlast
from dashboard.usage.polls import Poll

logger = logging.getLogger(__name__)

Outcome = vendor.Response | Failure
Job = Callable[[datetime], object]
# How long an answer waits for others, to be stored and announced with them.
GATHER_SECONDS = 0.06
# Enough to relearn 20,000 accounts an hour, in steps too short to hold up polling.
LESSONS_A_SWEEP = 200
TIDY_SECONDS = 20


def poll(deliver: Callable[[], object], account_ids: Sequence[int] | None = None) -> list[Poll]:
    """Poll the accounts that are due, or those named. Calls `deliver` when a message is owed."""
    now = timezone.now()
    schedule.enrol(now)
    claimed = [Poll(claim) for claim in schedule.claim(now, account_ids)]
    if not claimed:
        return []
    rulebook = Rule.objects.rulebook()
    with schedule.in_hand.holding(each.state.pk for each in claimed) as unstored:
        for batch in _fetch(claimed, rulebook):
            owed = _store(batch, rulebook)
            unstored.difference_update(each.state.pk for each in batch)
            if owed:
                deliver()
    return claimed


def sweep() -> bool:
    """The rules that time alone can trip. Returns whether a message is owed."""
    rulebook = Rule.objects.rulebook()
    checks = (health_rules.check, call_rules.check, upkeep.review)
    return any(_run_each(partial(check, rulebook) for check in checks))


def learn() -> None:
    habits.learn_due(timezone.now(), LESSONS_A_SWEEP)


def tidy() -> None:
    """Work that can wait a minute."""
    jobs: list[Job] = [
        heartbeat.ping,
        monthly.send_due,
        outbox.give_up,
        key_rules.check,
        inventory.mark_unused,
        verification.verify_due,
        _in_batches(lambda _: bodies.replay()),
        _in_batches(retention.thin),
        _in_batches(expire),
        _in_batches(prune),
    ]
    _run_each(jobs)


def _fetch(claimed: Sequence[Poll], rulebook: Rulebook) -> Iterator[list[Poll]]:
    """Batches that are ready to store, starting with those that have nothing to send."""
    requests = [(each, each.request()) for each in claimed]
    sent = [each for each, request in requests if request]
    futures = vendor.submit(request for _, request in requests if request)
    yield [each for each, request in requests if not request]
    for answers in _as_answered(dict(zip(futures, sent, strict=True))):
        for each, outcome in answers:
            _settle(each, outcome, rulebook)
        yield [each for each, _ in answers]


def _as_answered(waiting: dict[Future[Outcome], Poll]) -> Iterator[list[tuple[Poll, Outcome]]]:
    """In small groups as they come, so that a slow account delays no other."""
    while waiting:
        sql.release_connection()
        wait(waiting, return_when=FIRST_COMPLETED)
        answered, _ = wait(waiting, timeout=GATHER_SECONDS)
        yield [(waiting.pop(future), future.result()) for future in answered]


def _settle(poll: Poll, outcome: Outcome, rulebook: Rulebook) -> None:
    account, now = poll.claim.account, timezone.now()
    try:
        poll.settle(outcome, rulebook.policy(account.pk, account.team), now)
    except Exception:
        # A fault in one account's numbers must not cost the others their readings.
        logger.exception("Account %s: its answer could not be handled.", account.pk)
        poll.abandon(now)


def _store(batch: Sequence[Poll], rulebook: Rulebook) -> bool:
    """Together if possible, and otherwise one by one. Returns whether a message is owed."""
    try:
        return outlast(partial(_commit, batch, rulebook))
    except Exception as error:
        if is_outage(error):
            raise
        logger.exception("Accounts %s: storing failed.", [each.state.pk for each in batch[:10]])
    if len(batch) > 1:
        owed = [_store([each], rulebook) for each in batch]
        return any(owed)
    batch[0].abandon(timezone.now())
    return outlast(partial(_commit, batch, rulebook))


def _commit(batch: Sequence[Poll], rulebook: Rulebook) -> bool:
    """Readings, the alerts that they cause and those alerts' deliveries: all or nothing."""
    if not batch:
        return False
    with transaction.atomic():
        held = schedule.still_held([each.claim for each in batch])
        batch = [each for each in batch if each.state.pk in held]
        owed = reading_rules.judge(batch, rulebook, timezone.now())
        polls.store(batch)
    return owed


def _run_each(jobs: Iterable[Job]) -> list[object]:
    """One job's failure does not keep the others from running."""
    results = []
    for job in jobs:
        try:
            results.append(job(timezone.now()))
        except Exception:
            logger.exception("A periodic job failed.")
    return results


def _in_batches(step: Callable[[datetime], int]) -> Job:
    def run(now: datetime) -> None:
        deadline = time.monotonic() + TIDY_SECONDS
        while step(now) and time.monotonic() < deadline:
            pass

    return run
