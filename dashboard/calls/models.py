"""Reported calls, and the sums that pages read in their place."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from accounts.models import Account

# The account id under which every account's calls are summed once more.
EVERYONE = 0


class OfAccount(models.Model):
    # Unchecked, for speed and for EVERYONE. What a deleted account leaves goes in retention.py.
    account = models.ForeignKey(
        Account, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+"
    )

    class Meta:
        abstract = True


class Call(OfAccount):
    """One event. The primary key is the order of arrival."""

    digest = models.BigIntegerField(db_index=True)
    event_id = models.TextField()
    arrived_at = models.DateTimeField()
    time = models.DateTimeField()
    application = models.TextField()
    key = models.TextField()
    operation = models.TextField()
    # 0 when no response came.
    status = models.SmallIntegerField()
    # Empty unless the call counts as an error.
    code = models.TextField()
    retry_after = models.FloatField(null=True)
    duration_ms = models.FloatField(null=True)
    correlation_id = models.TextField()
    batch = models.TextField()
    job_id = models.TextField()
    job_state = models.TextField()
    # How it broke the vendor's rules on retries, if it did, and the code that it followed.
    breach = models.TextField(db_default="")
    after_code = models.TextField(db_default="")

    class Meta:
        indexes = (
            models.Index(fields=["account", "time"], name="calls_since_a_reading"),
            models.Index(
                fields=["correlation_id", "account", "application", "operation", "time", "id"],
                condition=~Q(correlation_id=""),
                name="calls_by_correlation",
            ),
            models.Index(fields=["job_id"], condition=~Q(job_id=""), name="calls_by_job"),
            models.Index(fields=["time"], condition=~Q(code=""), name="recent_errors"),
            models.Index(fields=["code", "time"], condition=~Q(code=""), name="examples_of_code"),
            models.Index(
                fields=["account", "time"], condition=~Q(code=""), name="errors_of_account"
            ),
            models.Index(
                fields=["correlation_id", "account"],
                condition=~Q(code="") & ~Q(correlation_id=""),
                name="correlations_with_errors",
            ),
            models.Index(fields=["time"], condition=~Q(breach=""), name="recent_breaches"),
        )

    def __str__(self) -> str:
        return self.event_id


class Expired(OfAccount):
    """The digests of expired calls, eight bytes each, so that they still count only once."""

    hour = models.DateTimeField()
    digests = ArrayField(models.BigIntegerField())

    class Meta:
        indexes = (models.Index(fields=["account", "hour"], name="expired_of_an_hour"),)


class Names(OfAccount):
    """The codes, applications and keys that an account has used in a month."""

    pk = models.CompositePrimaryKey("account", "month")
    month = models.DateTimeField()
    known = models.JSONField()


class Tally(OfAccount):
    """Calls of one kind in the hour, day or month from `start`."""

    start = models.DateTimeField()
    application = models.TextField()
    key = models.TextField()
    operation = models.TextField()
    code = models.TextField()
    status = models.SmallIntegerField()
    calls = models.BigIntegerField()
    # What the vendor should have charged, less refunds.
    units = models.BigIntegerField()
    futile = models.BigIntegerField()
    hasty = models.BigIntegerField()
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()

    class Meta:
        abstract = True


BREACHED = Q(futile__gt=0) | Q(hasty__gt=0)
TALLY_KEY = ("account", "start", "application", "key", "operation", "code", "status")


class HourTally(Tally):
    pk = models.CompositePrimaryKey(*TALLY_KEY)

    class Meta:
        indexes = (models.Index(fields=["start"], name="hours_to_expire"),)


class DayTally(Tally):
    pk = models.CompositePrimaryKey(*TALLY_KEY)

    class Meta:
        indexes = (models.Index(fields=["start", "code"], name="accounts_of_a_day"),)


class MonthTally(Tally):
    pk = models.CompositePrimaryKey(*TALLY_KEY)

    class Meta:
        indexes = (models.Index(fields=["start", "code"], name="accounts_of_a_month"),)


class Total(OfAccount):
    """An account's month in one row, to rank thousands of them."""

    pk = models.CompositePrimaryKey("start", "account")
    start = models.DateTimeField()
    calls = models.BigIntegerField()
    errors = models.BigIntegerField()
    breaches = models.BigIntegerField()


class Minute(OfAccount):
    pk = models.CompositePrimaryKey("account", "start", "operation")
    start = models.DateTimeField()
    operation = models.TextField()
    calls = models.IntegerField()
    # What the error share counts: no imported call, and no refusal, which has its own alert.
    watched = models.IntegerField()
    errors = models.IntegerField()
    throttled = models.IntegerField()
    units = models.IntegerField()
    # The vendor's X-RateLimit-Limit, if a call passed it on.
    rate_limit = models.IntegerField(null=True)

    class Meta:
        indexes = (models.Index(fields=["start"], name="recent_minutes"),)


class Job(OfAccount):
    """An answer job. It is described by its submission or, failing that, its first check."""

    PENDING, SUCCEEDED, FAILED = "pending", "succeeded", "failed"

    pk = models.CompositePrimaryKey("job_id", "account")
    job_id = models.TextField()
    arrived_at = models.DateTimeField(db_index=True)
    started_at = models.DateTimeField()
    # The status of the call that submitted it, if that was reported.
    submit_status = models.SmallIntegerField(null=True)
    application = models.TextField()
    key = models.TextField()
    correlation_id = models.TextField()
    batch = models.TextField()
    state = models.TextField()
    ended_at = models.DateTimeField(null=True)
    # An earlier job with this correlation id was charged too.
    duplicate = models.BooleanField()

    class Meta:
        indexes = (
            models.Index(
                fields=["correlation_id", "account"],
                condition=~Q(correlation_id=""),
                name="jobs_by_correlation",
            ),
            models.Index(
                fields=["state", "started_at", "account"],
                condition=~Q(state="succeeded"),
                name="jobs_without_an_answer",
            ),
            models.Index(
                fields=["started_at", "account"], condition=Q(duplicate=True), name="jobs_run_twice"
            ),
            models.Index(fields=["account", "state", "started_at"], name="jobs_of_account"),
        )

    def __str__(self) -> str:
        return self.job_id


class Batch(OfAccount):
    """The calls that carry one `batch` label."""

    pk = models.CompositePrimaryKey("account", "label")
    label = models.TextField()
    calls = models.BigIntegerField()
    failures = models.BigIntegerField()
    search = models.BigIntegerField()
    document = models.BigIntegerField()
    answer = models.BigIntegerField()
    first_at = models.DateTimeField()
    last_at = models.DateTimeField(db_index=True)

    class Meta:
        indexes = (models.Index(fields=["label"], name="batches_by_label"),)

    def __str__(self) -> str:
        return self.label
