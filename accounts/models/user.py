from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = 1
    OPERATOR = 2
    ADMIN = 3


class User(AbstractUser):
    role = models.PositiveSmallIntegerField(choices=Role.choices, default=Role.VIEWER)
    sso_subject = models.CharField(
        "single sign-on subject",
        max_length=255,
        blank=True,
        help_text="Filled in at the first single sign-on, which is matched by verified email.",
    )

    class Meta:
        constraints = (
            models.UniqueConstraint(
                Lower("email"),
                condition=~models.Q(email=""),
                name="user_email_unique",
                violation_error_message="Another user has this email address.",
            ),
            models.UniqueConstraint(
                fields=["sso_subject"],
                condition=~models.Q(sso_subject=""),
                name="subject_unique",
                violation_error_message="Another user has this single sign-on subject.",
            ),
        )

    def save(self, *args: Any, **kwargs: Any) -> None:
        """The role alone decides what Django's own flags allow."""
        if self._state.adding and self.is_superuser:
            self.role = Role.ADMIN
        self.is_staff = self.is_superuser = self.is_admin
        super().save(*args, **kwargs)

    @property
    def is_operator(self) -> bool:
        return self.role >= Role.OPERATOR

    @property
    def is_admin(self) -> bool:
        return self.role >= Role.ADMIN
