from datetime import datetime
from decimal import Decimal

from django.contrib.postgres.fields import ArrayField
from django.db import models

from accounts.models import Account
from dashboard.core.forecast import Outlook, Rhythm
from dashboard.core.periods import Period
from dashboard.core.readings import Meter, Reading
from dashboard.core.rollover import Placed
from dashboard.core.states import State
from dashboard.usage.fields import AmountField, ValueField

Counters = dict[str, tuple[Decimal, Decimal | None]]


class AccountState(models.Model):
    """An account's schedule and latest reading: what a poll prepares and pages read.

    Every poll rewrites this row, so no column is indexed: that keeps the update in its page.
    """

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="state")

    due_at = models.DateTimeField()
    leased_until = models.DateTimeField(null=True)
    # Retry-After. Not even "Poll now" comes sooner.
    not_before = models.DateTimeField(null=True)
    # The request that the vendor said must not be repeated unchanged.
    halted_request = models.TextField(default="")
    rate_limit = models.IntegerField(null=True)

    polled_at = models.DateTimeField(null=True)
    failures = models.IntegerField(default=0)
    error_status = models.IntegerField(null=True)
    error_code = models.TextField(default="")
    error_message = models.TextField(default="")

    observed_at = models.DateTimeField(null=True)
    period_start = models.DateTimeField(null=True)
    period_end = models.DateTimeField(null=True)
    reading = ValueField[Reading | None](Reading, null=True)
    outlook = ValueField[Outlook | None](Outlook, null=True)
    # Quotas that the body has and the mapping does not read.
    unmapped = ArrayField(models.TextField(), default=list)

    # As of the reading, for sorting. Whether it is still fresh is decided when a page is read.
    severity = models.SmallIntegerField(default=State.UNKNOWN.value)
    fullest = models.FloatField(null=True)
    runs_out_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"state of account {self.account_id}"

    @property
    def placed(self) -> Placed | None:
        if self.reading and self.period_start and self.period_end:
            return Placed(Period(self.period_start, self.period_end), self.reading)
        return None


class Habit(models.Model):
    """What an account's history teaches, worked out hourly so that polls and pages need not."""

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="habit")
    learned_at = models.DateTimeField()
    rhythms = ValueField[dict[str, Rhythm]](dict[str, Rhythm])
    prices = ValueField[dict[str, Decimal]](dict[str, Decimal])
    # Use per day of each quota, over the days up to `learned_at`.
    trends = ValueField[dict[str, list[float | None]]](dict[str, list[float | None]])

    def __str__(self) -> str:
        return f"habit of account {self.account_id}"


class Snapshot(models.Model):
    """A reading that differed from the one before, or was the first of a day or after a gap.

    So the value held from one snapshot to the next, unless that one says it was not polled.
    """

    pk = models.CompositePrimaryKey("account", "at")
    account = models.ForeignKey(Account, models.CASCADE, db_index=False, related_name="+")
    at = models.DateTimeField()
    period_start = models.DateTimeField()
    unpolled_since = models.DateTimeField(null=True)
    counters = ValueField[Counters](Counters)

    def __str__(self) -> str:
        return f"account {self.account_id} at {self.at}"

    @property
    def meters(self) -> dict[str, Meter]:
        return {name: Meter(*pair) for name, pair in self.counters.items()}


class Rollup(models.Model):
    """A meter's last value in some span. Not its highest: refunds take counters down."""

    account = models.ForeignKey(Account, models.CASCADE, db_index=False, related_name="+")
    meter = models.TextField()
    period_start = models.DateTimeField()
    used = AmountField[Decimal]()
    limit = AmountField[Decimal | None](null=True)
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()

    class Meta:
        abstract = True


class Day(Rollup):
    pk = models.CompositePrimaryKey("account", "day", "meter", "period_start")
    day = models.DateField()
    first_used = AmountField[Decimal]()
    # The last value in each hour, and null for an hour with no reading. Empty once thinned.
    hours = ArrayField(AmountField[Decimal | None](null=True), default=list)
    thinned = models.BooleanField(default=False)

    class Meta:
        indexes = (
            models.Index(fields=["day"], condition=models.Q(thinned=False), name="days_to_thin"),
        )

    def __str__(self) -> str:
        return f"{self.meter} of account {self.account_id} on {self.day}"


class Month(Rollup):
    pk = models.CompositePrimaryKey("account", "period_start", "meter")
    period_end = models.DateTimeField()
    currency = models.TextField(default="")

    class Meta:
        indexes = (models.Index(fields=["period_start"], name="months_for_reports"),)

    def __str__(self) -> str:
        return f"{self.meter} of account {self.account_id} from {self.period_start}"


class PollError(models.Model):
    """How many of an account's polls failed one way in one hour."""

    NO_RESPONSE = 0

    pk = models.CompositePrimaryKey("account", "hour", "code", "status")
    account = models.ForeignKey(Account, models.CASCADE, db_index=False, related_name="+")
    hour = models.DateTimeField()
    code = models.TextField()
    status = models.IntegerField()
    count = models.IntegerField()
    last_at = models.DateTimeField()
    message = models.TextField()

    class Meta:
        indexes = (models.Index(fields=["hour"], name="poll_errors_of_all_accounts"),)

    def __str__(self) -> str:
        return f"{self.code} for account {self.account_id} at {self.hour}"


class UnreadBody(models.Model):
    """A redacted body that the mapping could not read, waiting for one that can."""

    account = models.ForeignKey(Account, models.CASCADE, db_index=False, related_name="+")
    # A later body replaces an earlier one of the same hour.
    hour = models.DateTimeField()
    at = models.DateTimeField()
    text = models.TextField()
    provider_revision = models.IntegerField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["account", "hour"], name="body_an_hour"),)

    def __str__(self) -> str:
        return f"body for account {self.account_id} at {self.at}"


class Pulse(models.Model):
    """One row: when a worker last ran a tick from the scheduler."""

    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"pulse at {self.at}"


def hour_of(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)
