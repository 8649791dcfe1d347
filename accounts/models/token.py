import hashlib
import secrets
from typing import Self

from django.db import models
from django.utils import timezone


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Token(models.Model):
    """Lets a program read the API or report calls, never both. Only its hash is kept."""

    class Scope(models.TextChoices):
        READ = "read"
        INGEST = "ingest"

    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=10, choices=Scope.choices)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)

    def __str__(self) -> str:
        return self.name

    def issue(self) -> str:
        """Save the token under a new secret, and return that secret."""
        secret = f"qb_{self.scope}_{secrets.token_urlsafe(32)}"
        self.digest = _digest(secret)
        self.save()
        return secret

    @classmethod
    def find(cls, secret: str, scope: Scope) -> Self | None:
        return cls.objects.filter(digest=_digest(secret), scope=scope, revoked_at=None).first()
