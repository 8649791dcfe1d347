from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.core.management.base import BaseCommand
from django.utils import timezone

from accounts.lookup import account_named
from accounts.models import Account
from dashboard import pipeline
from dashboard.alerts import outbox
from dashboard.core import wording
from dashboard.usage import bodies, habits, schedule
from dashboard.usage.models import AccountState


class Command(BaseCommand):
    help = "Poll now, store, evaluate, send what is due, and exit."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("accounts", nargs="*", metavar="ACCOUNT", help="default: all")

    def handle(self, *args: Any, accounts: list[str], **options: Any) -> None:
        named = [account_named(name).pk for name in accounts]
        ids = named or list(Account.objects.order_by("pk").values_list("pk", flat=True))
        polled: set[int] = set()
        for start in range(0, len(ids), schedule.CLAIM_LIMIT):
            # Delivery comes last, so that what opens together goes as one message.
            polls = pipeline.poll(lambda: None, ids[start : start + schedule.CLAIM_LIMIT])
            polled.update(each.state.pk for each in polls)
        pipeline.sweep()
        outbox.release_held(timezone.now())
        outbox.deliver_due()
        while bodies.replay():
            pass
        habits.learn_due(timezone.now(), pipeline.LESSONS_A_SWEEP)
        self.stdout.write("".join(_report(ids, polled)), ending="")


def _report(ids: list[int], polled: set[int]) -> Iterator[str]:
    states = AccountState.objects.filter(pk__in=ids).select_related("account")
    for state in states.defer("reading", "outlook").order_by("account__name"):
        yield f"{state.account.name}: {_outcome(state, state.pk in polled)}\n"


def _outcome(state: AccountState, polled: bool) -> str:
    if polled and state.error_code:
        return f"{state.error_code}: {state.error_message}"
    if polled:
        return f"read; not watched: {', '.join(state.unmapped)}" if state.unmapped else "read"
    if state.account.paused:
        return "not polled: paused"
    if state.not_before and state.not_before > timezone.now():
        wait = wording.duration(state.not_before - timezone.now())
        return f"not polled: waiting {wait} more after {state.error_code or 'Retry-After'}"
    return "not polled: a worker is polling it already"
