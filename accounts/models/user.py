from django.contrib.auth.models import AbstractUser
from django.db import models


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = 1
    OPERATOR = 2
    ADMIN = 3


class User(AbstractUser):
    role = models.PositiveSmallIntegerField(choices=Role.choices, default=Role.VIEWER)

    @property
    def is_operator(self) -> bool:
        return self.role >= Role.OPERATOR

    @property
    def is_admin(self) -> bool:
        return self.role >= Role.ADMIN
