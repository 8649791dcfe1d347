"""Storing an actor's past as polling would have: readings, failed polls, and their alerts."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from django.conf import settings

from accounts.models import Account, ApiKey
from dashboard import vendor
from dashboard.alerts import reading_rules
from dashboard.core.failures import Failure, Remedy, classify
from dashboard.core.periods import Period, month_of
from dashboard.core.readings import OVERAGE, Meter
from dashboard.core.rules import DEFAULTS, Kind, Rulebook
from dashboard.demo.actor import Actor
from dashboard.demo.standin.customer import ERRORS, Customer, error
from dashboard.demo.standin.layouts import Body, nested
from dashboard.demo.standin.ledger import CURRENCY
from dashboard.usage import habits, polls, rollups
from dashboard.usage.models import AccountState, Habit, PollError, hour_of
from dashboard.usage.polls import Poll
from dashboard.usage.rollups import Observation
from dashboard.usage.schedule import Claim

ALERTS_FOR = timedelta(days=90)
LAST_LOOK = timedelta(seconds=15)
HICCUPS = ("timeout", "http_502", "rate_limit_exceeded", "quota_service_unavailable")
HICCUPS_A_DAY = 0.25


class History:
    def __init__(self, actor: Actor, account: Account) -> None:
        self.actor, self.account = actor, account
        self.state = AccountState.objects.create(account=account, due_at=actor.now)
        self.key = ApiKey.objects.pollable().filter(account=account).first()
        self._observations: list[Observation] = []
        self._errors: dict[tuple[datetime, str], PollError] = {}
        self._unpolled_since: datetime | None = None
        self._body: Body = {}

    def write(self) -> None:
        """Only readings that pass a level, and the last, go through the rules."""
        levels = None
        for observation in self._observe():
            if self.actor.now - observation.at < ALERTS_FOR:
                before, levels = levels, _levels(observation)
                if levels != before:
                    self._poll(observation)
        rollups.record(self._observations)
        PollError.objects.bulk_create(self._errors.values())
        habits.learn([self.account.pk], self.actor.now)
        last = self._observations[-1]
        polls.store([self._poll(last, Habit.objects.get(pk=self.account.pk))])
        if trouble := self.actor.part.trouble:
            poll = self._claim(last.at)
            poll.fail(_failure(trouble[0], last.at), last.at + timedelta(minutes=1))
            polls.store([poll])

    def _observe(self) -> Iterator[Observation]:
        actor, customer = self.actor, self.actor.customer
        for step in actor.play_past():
            cause = actor.outage_at(step.end)
            if cause is not None:
                self._unpolled_since = self._observations[-1].at
                if cause not in ("", "invalid_api_key"):
                    self._count_errors(step, cause, (step.end - step.start) // timedelta(minutes=1))
                continue
            if actor.random.random() < HICCUPS_A_DAY * ((step.end - step.start) / timedelta(1)):
                self._count_errors(step, actor.random.choice(HICCUPS), actor.random.randint(1, 3))
            month = month_of(step.start)
            at = min(step.end, month.end - LAST_LOOK)
            observation = Observation(
                *(self.account.pk, at, month, _meters(customer), CURRENCY),
                snapshot=(actor.now - at).days < settings.SNAPSHOT_DAYS,
                unpolled_since=self._unpolled_since,
            )
            self._unpolled_since, self._body = None, nested(customer)
            self._observations.append(observation)
            yield observation

    def _poll(self, observation: Observation, habit: Habit | None = None) -> Poll:
        at, body = observation.at, json.dumps(self._body)
        poll = self._claim(at, habit)
        poll.settle(vendor.Response(body, self.actor.customer.per_minute, at, at), DEFAULTS, at)
        poll.observation = replace(observation, snapshot=False)
        reading_rules.judge([poll], Rulebook(), at)
        return poll

    def _claim(self, at: datetime, habit: Habit | None = None) -> Poll:
        return Poll(Claim(self.account, self.account.provider, self.state, habit, self.key, at))

    def _count_errors(self, step: Period, code: str, count: int) -> None:
        failure, hour = _failure(code, step.start), hour_of(step.start)
        if (hour, code) not in self._errors:
            self._errors[hour, code] = PollError(
                account=self.account,
                hour=hour,
                code=code,
                status=failure.status or PollError.NO_RESPONSE,
                count=0,
                last_at=step.start,
                message=failure.message,
            )
        self._errors[hour, code].count += max(count, 1)


def _meters(customer: Customer) -> dict[str, Meter]:
    used = customer.used
    quotas = {
        name: Meter(Decimal(used[name]), None if limit is None else Decimal(limit))
        for name, limit in customer.limits.items()
    }
    return {**quotas, OVERAGE: Meter(customer.cost(used), customer.cap)}


def _levels(observation: Observation) -> tuple[object, ...]:
    percents = [meter.percent or 0 for meter in observation.meters.values()]
    passed = [percent >= level for percent in percents for level in DEFAULTS[Kind.QUOTA_LEVEL]]
    return (observation.period, bool(observation.meters[OVERAGE].used), *passed)


def _failure(code: str, at: datetime) -> Failure:
    if code in ERRORS:
        return classify(ERRORS[code][0], {}, error(code).content.decode(), at)
    if code == "timeout":
        return Failure(None, code, "No complete answer within 15 s.", Remedy.RETRY)
    return classify(502, {}, "Bad Gateway", at)
