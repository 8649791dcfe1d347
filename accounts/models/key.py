import random
import re
from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.utils import timezone

from accounts import crypto
from dashboard.core.refusal import Refusal

MAX_KEY_LENGTH = 4096
# The last four characters of anything shorter would give too much of it away.
SHORTEST_HINTED = 12


def first_verification() -> datetime:
    """Any time in the coming day, so that the checks of a large import are spread out."""
    return timezone.now() + timedelta(hours=random.uniform(1, 24))


class ApiKeyQuerySet(models.QuerySet["ApiKey"]):
    def sendable(self) -> Self:
        """Keys whose secret is stored, and was entered for their provider's present origin."""
        return self.exclude(encrypted_secret="").filter(
            origin=models.F("account__provider__origin")
        )

    def pollable(self) -> Self:
        """In the order that polling tries them."""
        return self.sendable().filter(status=ApiKey.Status.ACTIVE).order_by("position", "pk")

    def park(self, code: str) -> None:
        self.filter(status=ApiKey.Status.ACTIVE).update(
            status=ApiKey.Status.REJECTED, rejection=code, rejected_at=timezone.now()
        )

    def unpark(self) -> None:
        self.filter(status=ApiKey.Status.REJECTED).update(
            status=ApiKey.Status.ACTIVE, rejection="", rejected_at=None
        )


class ApiKey(models.Model):
    class Status(models.TextChoices):
        ACTIVE = "active"
        REJECTED = "rejected", "Rejected by the vendor"
        RETIRED = "retired", "Retired, not confirmed revoked"
        REVOKED = "revoked", "Confirmed revoked"

    # The rejections that mean the vendor does not know the key, rather than has too many.
    DEAD = ("invalid_api_key", "http_401")

    account = models.ForeignKey("accounts.Account", models.CASCADE, related_name="keys")
    label = models.CharField(max_length=200)
    owner = models.CharField(max_length=200, blank=True)
    environment = models.CharField(max_length=50, blank=True)
    issued_on = models.DateField(default=timezone.localdate)
    expires_on = models.DateField(null=True, blank=True)
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.ACTIVE)
    position = models.IntegerField(default=0, editable=False)
    replaces = models.OneToOneField(
        "self", models.SET_NULL, null=True, blank=True, editable=False, related_name="successor"
    )
    retired_at = models.DateTimeField(null=True, blank=True, editable=False)

    encrypted_secret = models.TextField(blank=True, editable=False)
    origin = models.CharField(max_length=2000, blank=True, editable=False)
    fingerprint = models.CharField(max_length=16, blank=True, editable=False)
    last_four = models.CharField(max_length=4, blank=True, editable=False)

    rejection = models.CharField(max_length=100, blank=True, editable=False)
    rejected_at = models.DateTimeField(null=True, blank=True, editable=False)
    verified_at = models.DateTimeField(null=True, blank=True, editable=False)
    # The next daily check; none after an answer that forbids sending the same request again.
    verify_at = models.DateTimeField(null=True, default=first_verification, editable=False)
    verify_requested = models.BooleanField(default=False, editable=False)
    # Why the last check could not tell whether the key is good.
    verify_error = models.CharField(max_length=100, blank=True, editable=False)
    # No reported call has named it lately. Worked out each minute, so that lists need not.
    unused = models.BooleanField(default=False, editable=False)

    objects = ApiKeyQuerySet.as_manager()

    class Meta:
        verbose_name = "API key"
        constraints = (
            models.UniqueConstraint(
                fields=["fingerprint"], condition=~models.Q(fingerprint=""), name="key_listed_once"
            ),
        )

    def __str__(self) -> str:
        return f"{self.label} (…{self.last_four})" if self.last_four else self.label

    def set_secret(self, secret: str, *, store: bool = True) -> None:
        """Take a newly entered secret; with `store` off, only enough to recognise it again."""
        secret = clean_secret(secret)
        self.fingerprint = crypto.fingerprint(secret)
        self.last_four = secret[-4:] if len(secret) >= SHORTEST_HINTED else ""
        self.encrypted_secret = crypto.encrypt(secret) if store else ""
        self.origin = self.account.provider.origin
        self.status, self.rejection, self.verify_error = self.Status.ACTIVE, "", ""
        self.rejected_at = self.retired_at = self.verified_at = None
        self.verify_at = first_verification()

    @property
    def in_service(self) -> bool:
        return self.status in (self.Status.ACTIVE, self.Status.REJECTED)

    @property
    def needs_entering_again(self) -> bool:
        """Its provider has moved, and a key is sent only to where it was entered for."""
        stored = self.in_service and bool(self.encrypted_secret)
        return stored and self.origin != self.account.provider.origin


def clean_secret(secret: str) -> str:
    secret = secret.strip()
    if len(secret) > MAX_KEY_LENGTH:
        raise Refusal(f"The key is longer than {MAX_KEY_LENGTH:,} characters.")
    if not re.fullmatch(r"[!-~]+", secret):
        raise Refusal("A key is one run of ASCII characters, with no space or line break inside.")
    return secret
