from datetime import datetime, timedelta
from decimal import Decimal
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts import crypto
from accounts.models import Account
from dashboard.core.notices import Event, Notice
from dashboard.core.rules import SPECS, Kind, Override, Rulebook
from dashboard.core.states import SEVERITIES, State
from dashboard.usage.fields import AmountField, ValueField

KIND_CHOICES = [(kind.value, spec.label) for kind, spec in SPECS.items()]
SEVERITY_CHOICES = [(severity.value, severity.word.title()) for severity in SEVERITIES]
# A channel that has failed for this long is reported, though it is still retried.
PATIENCE = timedelta(minutes=10)


class RuleQuerySet(models.QuerySet["Rule"]):
    def rulebook(self) -> Rulebook:
        rows = self.values_list("kind", "enabled", "values", "team", "account_id")
        return Rulebook(
            Override(Kind(kind), tuple(values) if enabled else None, team, account_id)
            for kind, enabled, values, team, account_id in rows
        )


class Rule(models.Model):
    """A change to a rule's defaults: for one account, one team, or with neither, everyone."""

    kind = models.CharField(max_length=30, choices=KIND_CHOICES)
    team = models.CharField(max_length=100, blank=True)
    account = models.ForeignKey(Account, models.CASCADE, null=True, blank=True)
    enabled = models.BooleanField(default=True)
    values = ArrayField(AmountField[Decimal](), default=list, blank=True)

    objects = RuleQuerySet.as_manager()

    class Meta:
        constraints = (
            models.UniqueConstraint("kind", "team", Coalesce("account", 0), name="rule_per_scope"),
            models.CheckConstraint(condition=Q(team="") | Q(account=None), name="rule_one_scope"),
        )

    def __str__(self) -> str:
        return f"{self.get_kind_display()} for {self.account or self.team or 'all accounts'}"


class Silence(models.Model):
    """Matching alerts still open, but nobody is told until it ends. A blank field matches all."""

    kind = models.CharField(max_length=30, choices=KIND_CHOICES, blank=True)
    team = models.CharField(max_length=100, blank=True)
    account = models.ForeignKey(Account, models.CASCADE, null=True, blank=True)
    reason = models.CharField(max_length=500)
    starts_at = models.DateTimeField(default=timezone.now)
    ends_at = models.DateTimeField()
    created_by = models.CharField(max_length=150, blank=True)

    def __str__(self) -> str:
        return self.reason


class AlertQuerySet(models.QuerySet["Alert"]):
    def open(self) -> Self:
        return self.filter(closed_at=None)

    def unmuted(self, now: datetime) -> Self:
        """Not acknowledged, snoozed or silenced."""
        return self.filter(~silenced(now), acknowledged_at=None, snoozed_until=None)


def silenced(now: datetime) -> Exists:
    """Whether an alert falls under a silence that is in force."""
    return Exists(
        Silence.objects.filter(
            Q(kind="") | Q(kind=OuterRef("kind")),
            Q(team="") | Q(team=OuterRef("account__team")),
            Q(account=None) | Q(account=OuterRef("account")),
            starts_at__lte=now,
            ends_at__gt=now,
        )
    )


class Alert(models.Model):
    """One incident, from its first crossing to its end."""

    account = models.ForeignKey(Account, models.CASCADE, null=True, related_name="alerts")
    kind = models.CharField(max_length=30, choices=KIND_CHOICES)
    subject = models.TextField()
    severity = models.SmallIntegerField(choices=SEVERITY_CHOICES)
    level = AmountField[Decimal](default=0)
    title = models.TextField()
    body = models.TextField()

    opened_at = models.DateTimeField()
    # When the title and body were last true.
    updated_at = models.DateTimeField()
    # The end of the period that it is about, if any.
    expires_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    close_reason = models.TextField(default="")

    # Channels are owed one delivery for each revision. `event` says what made the latest.
    revision = models.IntegerField(default=0)
    revised_at = models.DateTimeField()
    event = models.CharField(max_length=10, default=Event.OPENED.value)
    escalation = models.IntegerField(default=0)

    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.CharField(max_length=150, default="")
    snoozed_until = models.DateTimeField(null=True)

    objects = AlertQuerySet.as_manager()

    class Meta:
        constraints = (
            models.UniqueConstraint(
                Coalesce("account", 0),
                "kind",
                "subject",
                condition=Q(closed_at=None),
                name="one_open_alert_per_subject",
            ),
        )
        indexes = (
            models.Index(fields=["account"], condition=Q(closed_at=None), name="open_alerts"),
            models.Index(fields=["-opened_at"], name="alerts_newest_first"),
        )

    def __str__(self) -> str:
        return self.title

    @property
    def state(self) -> State:
        return State(self.severity)

    def revise(self, event: Event, now: datetime) -> None:
        self.revision, self.event, self.revised_at = self.revision + 1, event, now


class ChannelQuerySet(models.QuerySet["Channel"]):
    def troubled(self, now: datetime) -> Self:
        return self.filter(Q(broken=True) | Q(failing_since__lte=now - PATIENCE), enabled=True)


class Channel(models.Model):
    """Somewhere that alerts go. With no teams or accounts chosen, it hears of them all."""

    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=300)
    encrypted_target = models.TextField(editable=False)
    encrypted_secret = models.TextField(blank=True, editable=False)
    # One row for each destination, so that its pace holds and it hears nothing twice.
    fingerprint = models.CharField(max_length=16, unique=True, editable=False)
    enabled = models.BooleanField(default=True)

    teams = ArrayField(models.CharField(max_length=100), default=list, blank=True)
    # Not a relation: deleting the only chosen account must not widen the channel to them all.
    account_ids = ArrayField(models.BigIntegerField(), default=list, blank=True)
    min_severity = models.SmallIntegerField(choices=SEVERITY_CHOICES, default=State.WARNING.value)
    wants_report = models.BooleanField("send the monthly report", default=False)
    # The start of the last month whose report was queued.
    reported = models.DateTimeField(null=True, editable=False)

    leased_until = models.DateTimeField(null=True, editable=False)
    # Back-off and Retry-After.
    not_before = models.DateTimeField(null=True, editable=False)
    attempted_at = models.DateTimeField(null=True, editable=False)
    failures = models.IntegerField(default=0, editable=False)
    failing_since = models.DateTimeField(null=True, editable=False)
    broken = models.BooleanField(default=False, editable=False)
    error = models.TextField(default="", editable=False)

    objects = ChannelQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def set_target(self, target: str) -> None:
        self.encrypted_target = crypto.encrypt(target)
        self.fingerprint = crypto.fingerprint(f"{self.kind} {target}")


class Delivery(models.Model):
    """One notice owed to one channel: the outbox."""

    class Status(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"

    START_UNHEARD = "The alert itself was not delivered."

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries")
    alert = models.ForeignKey(
        Alert, models.CASCADE, null=True, db_index=False, related_name="deliveries"
    )
    revision = models.IntegerField(default=0)
    notice = ValueField[Notice](Notice)
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.PENDING)
    queued_at = models.DateTimeField()
    due_at = models.DateTimeField()
    # Shared by the notices that go as one message, and kept over its retries.
    message_id = models.UUIDField(null=True)
    attempts = models.IntegerField(default=0)
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(default="")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = (
            models.UniqueConstraint(fields=["alert", "channel", "revision"], name="told_once"),
        )
        indexes = (
            models.Index(
                fields=["channel", "status", "due_at"],
                condition=~Q(status="sent"),
                name="undelivered",
            ),
        )

    def __str__(self) -> str:
        return f"{self.notice.title} to channel {self.channel_id}"
