"""One poll's outcome: what it does to the account's state, and how a batch of them is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings

from accounts.models import ApiKey
from dashboard import vendor
from dashboard.core import forecast, rollover
from dashboard.core.failures import Failure, Remedy, one_line
from dashboard.core.judging import points_to_levels
from dashboard.core.periods import Period, month_of
from dashboard.core.readings import Reading
from dashboard.core.refusal import Refusal
from dashboard.core.rules import Policy
from dashboard.core.schedule import after_failure, embargo, next_poll, pace, stale_after
from dashboard.usage import bodies, rollups, sql
from dashboard.usage.connection import request_for
from dashboard.usage.models import AccountState, PollError, UnreadBody, hour_of
from dashboard.usage.schedule import Claim

UNREADABLE = "unreadable_body"
NO_KEY = "no_key"
INTERNAL = "internal_error"

SCHEDULE_FIELDS = frozenset({"due_at", "leased_until", "halted_request", "rate_limit", "polled_at"})
ERROR_FIELDS = frozenset({"failures", "error_status", "error_code", "error_message"})
READING_FIELDS = frozenset(
    {"observed_at", "period_start", "period_end", "reading", "outlook", "unmapped"}
    | {"severity", "fullest", "runs_out_at"}
)

COUNT_ERRORS = """
    INSERT INTO {table} AS old SELECT * FROM {rows} ON CONFLICT (account_id, hour, code, status)
    DO UPDATE SET count = old.count + 1, last_at = excluded.last_at, message = excluded.message"""


@dataclass(slots=True)
class Poll:
    """A claim on its way through the pipeline. Its `state` is changed in memory, then stored."""

    claim: Claim
    failure: Failure | None = None
    unread: UnreadBody | None = None
    observation: rollups.Observation | None = None
    # Whether the state took the reading. A late one, of the period before, is only history.
    advanced: bool = False
    # Set when the reading is the account's present one, and so is to be judged.
    current: rollover.Placed | None = None
    previous: Reading | None = None

    @property
    def state(self) -> AccountState:
        return self.claim.state

    def request(self) -> vendor.Request | None:
        """None when there is nothing that may be sent; the state then says why."""
        claim, state = self.claim, self.state
        state.leased_until = None
        state.due_at = self._next_slot(settings.POLL_SECONDS, month_of(claim.claimed_at))
        if claim.key and state.halted_request == self._signature():
            return None
        try:
            if claim.key is None:
                raise Refusal("The account has no active key that is stored for its provider.")
            return request_for(claim.provider, claim.key)
        except Refusal as refusal:
            # The vendor's own reason for parking the last key says more.
            if not (state.error_code and state.error_status in (401, 403)):
                state.error_status, state.error_code = None, NO_KEY
                state.error_message = str(refusal)
            return None

    def settle(self, outcome: vendor.Response | Failure, policy: Policy, now: datetime) -> None:
        self.state.polled_at = now
        if isinstance(outcome, Failure):
            self.fail(outcome, now)
            return
        self.state.rate_limit = outcome.rate_limit or self.state.rate_limit
        try:
            self._read(outcome, policy)
        except Refusal as refusal:
            self.fail(Failure(200, UNREADABLE, one_line(str(refusal)), Remedy.WAIT), now)
            self.unread = UnreadBody(
                account_id=self.state.pk,
                at=outcome.received_at,
                text=outcome.text,
                provider_revision=self.claim.provider.revision,
            )

    def fail(self, failure: Failure, now: datetime) -> None:
        state, self.failure = self.state, failure
        state.failures += 1
        state.error_status, state.error_code = failure.status, failure.code
        state.error_message = failure.message
        state.halted_request = self._signature() if failure.remedy is Remedy.HALT else ""
        if wait := embargo(failure):
            state.not_before = now + wait
        interval = settings.POLL_SECONDS
        state.due_at = after_failure(failure, state.failures, now, state.due_at, interval)

    def abandon(self, now: datetime) -> None:
        """Store nothing of the answer but that it could not be handled, and any wait it asked."""
        self.observation = self.current = self.unread = None
        self.advanced = False
        wait = embargo(self.failure).total_seconds() if self.failure else None
        self.fail(Failure(None, INTERNAL, "See the worker's log.", Remedy.WAIT, wait), now)

    def _read(self, response: vendor.Response, policy: Policy) -> None:
        state, account, before = self.state, self.claim.account, self.state.placed
        reading, unmapped = bodies.read(
            self.claim.provider, response.text, bodies.expected_of(state)
        )
        reading = account.complete(reading)
        period = rollover.place(reading, response.received_at, before)
        if before and before.period == period:
            bodies.check_spend_is_still_there(self.claim.provider, before.reading, reading)
        if period:
            self.observation = self._observe(reading, period, response.received_at)
        if period and not (before and period.end <= before.period.start):
            self._advance(reading, period, response.received_at)
            state.unmapped = unmapped
            levels = points_to_levels(reading, policy)
            interval = pace(settings.POLL_SECONDS, levels, state.rate_limit)
            state.due_at = self._next_slot(interval, period)
        state.failures, state.error_status, state.error_code = 0, None, ""
        state.error_message = state.halted_request = ""

    def _observe(self, reading: Reading, period: Period, at: datetime) -> rollups.Observation:
        before, last = self.state.placed, self.state.observed_at
        gap = last and at - last > stale_after(settings.POLL_SECONDS)
        meters = reading.meters
        same = before and before.period == period and before.reading.meters == meters
        return rollups.Observation(
            account_id=self.state.pk,
            at=period.clamp(at),
            period=period,
            meters=meters,
            currency=reading.overage.currency,
            snapshot=bool(gap) or not (same and last and last.date() == at.date()),
            unpolled_since=last if gap else None,
        )

    def _advance(self, reading: Reading, period: Period, at: datetime) -> None:
        state, habit = self.state, self.claim.habit
        rhythms, learned_prices = (habit.rhythms, habit.prices) if habit else ({}, {})
        prices = learned_prices | self.claim.account.prices
        outlook = forecast.look_ahead(reading, period, period.clamp(at), rhythms, prices)
        # Once a period is over its alerts are closed, and a late reading must not reopen them.
        if at < period.end:
            self.current, self.previous = rollover.Placed(period, reading), state.reading
        self.advanced = True
        state.observed_at, state.reading, state.outlook = at, reading, outlook
        state.period_start, state.period_end = period.start, period.end
        percents = (meter.percent for meter in reading.meters.values())
        state.fullest = max((float(each) for each in percents if each is not None), default=None)
        ends = (each.runs_out_at for each in (*outlook.quotas.values(), outlook.spend) if each)
        state.runs_out_at = min(filter(None, ends), default=None)

    def _next_slot(self, interval: float, period: Period) -> datetime:
        return next_poll(self.state.pk, self.claim.claimed_at, interval, period)

    def _signature(self) -> str:
        provider, key = self.claim.provider, self.claim.key
        return f"{provider.pk} {provider.revision} {key and key.fingerprint}"


def store(polls: Sequence[Poll]) -> None:
    """Call it inside the transaction that holds the accounts' rows."""
    read = [poll.state for poll in polls if poll.advanced]
    sql.update(read, SCHEDULE_FIELDS | ERROR_FIELDS | READING_FIELDS)
    others = [poll.state for poll in polls if not poll.advanced]
    sql.update(others, SCHEDULE_FIELDS | ERROR_FIELDS)
    sql.update((p.state for p in polls if p.failure and embargo(p.failure)), ["not_before"])
    rollups.record(poll.observation for poll in polls if poll.observation)
    bodies.keep(poll.unread for poll in polls if poll.unread)
    sql.write(PollError, COUNT_ERRORS, (_error(p.state) for p in polls if p.failure))
    for poll in polls:
        if (key := poll.claim.key) and poll.failure and poll.failure.remedy is Remedy.PARK:
            # Not if its secret was replaced while the request was under way.
            ApiKey.objects.filter(pk=key.pk, fingerprint=key.fingerprint).park(poll.failure.code)


def _error(state: AccountState) -> sql.Row:
    return {
        "account_id": state.pk,
        "hour": state.polled_at and hour_of(state.polled_at),
        "code": state.error_code,
        "status": state.error_status or PollError.NO_RESPONSE,
        "count": 1,
        "last_at": state.polled_at,
        "message": state.error_message,
    }
