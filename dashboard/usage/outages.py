"""Keeping what the vendor or a channel answered while the database is away.

Forgetting it would break a Retry-After, or send an accepted message again.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

logger = logging.getLogger(__name__)
T = TypeVar("T")

PATIENCE_SECONDS = 15 * 60
RETRY_SECONDS = 0.5


def outlast(write: Callable[[], T]) -> T:
    """Repeat `write` until the database is back. It must be harmless to commit it twice."""
    deadline, warned = time.monotonic() + PATIENCE_SECONDS, False
    while True:
        try:
            return write()
        except Exception as error:
            if connection.in_atomic_block or not is_outage(error) or time.monotonic() > deadline:
                raise
        if not warned:
            logger.warning("The database does not answer; keeping a result until it does.")
            warned = True
        connection.close()
        time.sleep(RETRY_SECONDS)


class InHand:
    """The rows that this process has yet to write back, even if an outage ran their leases out."""

    def __init__(self) -> None:
        self._held: dict[int, set[int]] = {}

    def ids(self) -> list[int]:
        return list(set[int]().union(*self._held.copy().values()))

    @contextmanager
    def holding(self, ids: Iterable[int]) -> Iterator[set[int]]:
        """Remove an id from the set to let go of it early."""
        held = set(ids)
        self._held[id(held)] = held
        try:
            yield held
        finally:
            del self._held[id(held)]


def is_outage(error: Exception) -> bool:
    """No word from the server, a broken connection (08), or a shutdown or start-up (57P)."""
    if not isinstance(error, (InterfaceError, OperationalError)):
        return False
    sqlstate: str | None = getattr(error.__cause__, "sqlstate", None)
    return sqlstate is None or sqlstate.startswith(("08", "57P"))
