"""Who changed what. django-auditlog sees every save and delete; bulk writes call `record`."""

import getpass
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Literal

from auditlog.context import auditlog_value
from auditlog.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import connection, models
from django.utils import timezone

ACTIONS = {"create": LogEntry.Action.CREATE, "update": LogEntry.Action.UPDATE}
HIDDEN = "(hidden)"
# One statement: the ORM would take longer over the entries than over what they record.
INSERT = f"""
    INSERT INTO {LogEntry._meta.db_table} (
        object_id, object_pk, object_repr,
        content_type_id, action, changes_text, actor_id, cid, timestamp)
    SELECT id, id, name, %s, %s, %s, %s, %s, %s
    FROM unnest(%s::bigint[], %s::text[]) AS changed(id, name)"""

_author: ContextVar[str | None] = ContextVar("author", default=None)


def as_command(name: str) -> AbstractContextManager[None]:
    """Its arguments are left out, since they may hold a secret."""
    try:
        who = getpass.getuser()
    except (KeyError, OSError):  # a container's user need not have a name
        who = "an unnamed user"
    return by(f"quotaboard {name}, run by {who}")


@contextmanager
def by(author: str) -> Iterator[None]:
    """Names the author of the changes that no signed-in user makes."""
    token = _author.set(author)
    try:
        yield
    finally:
        _author.reset(token)


def command() -> str | None:
    return _author.get()


def hide(value: str) -> str:
    """Says only whether there is a secret. Django marks "no password" with an exclamation mark."""
    return "" if value in ("", "None") or value.startswith("!") else HIDDEN


def record(
    objects: Iterable[models.Model], action: Literal["create", "update"], note: str = ""
) -> None:
    """The objects are of one model."""
    if not (objects := list(objects)):
        return
    kind = ContentType.objects.get_for_model(objects[0])
    actor = auditlog_value.get({}).get("actor")
    shared = [kind.pk, ACTIONS[action], note, actor and actor.pk, command(), timezone.now()]
    with connection.cursor() as cursor:
        cursor.execute(INSERT, [*shared, [each.pk for each in objects], list(map(str, objects))])
