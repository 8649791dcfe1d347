"""A limit on a whole send. Socket time-outs are per read, so a dripping server outlasts them."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

SECONDS = 10.0


class _Attempt(threading.Thread):
    """On a thread of its own, because nothing can interrupt a name look-up."""

    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self.work = work
        self.error: Exception | None = None
        self.connections: list[socket.socket] = []
        self.over = False

    def run(self) -> None:
        try:
            self.work()
        except Exception as error:
            self.error = error

    def hang_up(self) -> None:
        self.over = True
        for connection in self.connections:
            with connection, suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def run(work: Callable[[], None]) -> None:
    """Does the work, or cuts its connections and raises TimeoutError."""
    attempt = _Attempt(work)
    attempt.start()
    attempt.join(SECONDS)
    late = attempt.is_alive()
    attempt.hang_up()
    if late:
        raise TimeoutError
    if attempt.error:
        raise attempt.error


def watch(connection: socket.socket) -> None:
    """Called by the work with each socket that it opens, before it sends anything."""
    attempt = threading.current_thread()
    if isinstance(attempt, _Attempt):
        # A duplicate, because starting TLS detaches the original.
        attempt.connections.append(connection.dup())
        if attempt.over:
            attempt.hang_up()
