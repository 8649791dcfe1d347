from typing import Any
from urllib.parse import urlsplit

from django.core.validators import RegexValidator
from django.db import models, transaction

from accounts.models.key import ApiKey

REQUEST_FIELDS = ("usage_url", "auth_style", "auth_name", "auth_prefix")


class Provider(models.Model):
    """Where usage is asked for, how the key is sent, and how the answer is read."""

    class AuthStyle(models.TextChoices):
        HEADER = "header"
        QUERY = "query", "Query parameter"

    name = models.CharField(max_length=200, unique=True)
    usage_url = models.CharField("usage URL", max_length=2000)
    origin = models.CharField(max_length=2000, editable=False)
    auth_style = models.CharField(
        "key is sent in", max_length=10, choices=AuthStyle.choices, default=AuthStyle.HEADER
    )
    auth_name = models.CharField(
        "header or parameter name",
        max_length=100,
        default="Authorization",
        validators=[RegexValidator(r"\A[A-Za-z0-9_.-]+\Z", "Use letters, digits, - _ and . only.")],
    )
    auth_prefix = models.CharField(
        "prefix before the key",
        max_length=100,
        blank=True,
        default="Bearer",
        validators=[RegexValidator(r"\A[ -~]*\Z", "Use printable ASCII only.")],
    )
    mapping = models.JSONField(null=True, blank=True)
    # Goes up with every edit, so that what failed under the old settings is tried again.
    revision = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        self.origin = origin_of(self.usage_url)
        if stored := Provider.objects.select_for_update(no_key=True).filter(pk=self.pk).first():
            self.revision = stored.revision + 1
            if any(getattr(stored, name) != getattr(self, name) for name in REQUEST_FIELDS):
                # The vendor may have refused the way a key was sent rather than the key.
                ApiKey.objects.filter(account__provider=self).unpark()
        super().save(*args, **kwargs)


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{parts.hostname}:{port}"
