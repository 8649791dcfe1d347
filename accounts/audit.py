"""Who changed what. django-auditlog sees every save and delete; bulk writes call `record`."""

import getpass
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from auditlog.context import auditlog_value
from auditlog.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import models

ACTIONS = {"create": LogEntry.Action.CREATE, "update": LogEntry.Action.UPDATE}

_command: ContextVar[str | None] = ContextVar("command", default=None)


@contextmanager
def as_command(name: str) -> Iterator[None]:
    """Its arguments are left out, since they may hold a secret."""
    try:
        who = getpass.getuser()
    except (KeyError, OSError):  # a container's user need not have a name
        who = "an unnamed user"
    token = _command.set(f"quotaboard {name}, run by {who}")
    try:
        yield
    finally:
        _command.reset(token)


def command() -> str | None:
    return _command.get()


def hide(value: str) -> str:
    return "(hidden)"


def record(
    objects: Iterable[models.Model], action: Literal["create", "update"], note: str = ""
) -> None:
    actor = auditlog_value.get({}).get("actor")
    entries = (
        LogEntry(
            content_type=ContentType.objects.get_for_model(each),
            object_pk=str(each.pk),
            object_id=each.pk,
            object_repr=str(each),
            action=ACTIONS[action],
            changes_text=note,
            actor=actor,
            cid=command(),
        )
        for each in objects
    )
    LogEntry.objects.bulk_create(entries, batch_size=2000)
