"""kombu's pgmq transport, fitted to a queue that lives in the product's own database."""

from typing import Any

from kombu.transport import pgmq
from pgmq import PGMQueue
from psycopg_pool import ConnectionPool


class Channel(pgmq.Channel):
    def _new_queue(self, queue: str, **kwargs: Any) -> None:
        """Start-up made the queue. kombu would make every publisher LISTEN, and never read."""


class Transport(pgmq.Transport):
    """Hands the connection string straight to psycopg.

    pgmq would rebuild it from five of its parts, losing sslmode, sockets and any space.
    """

    Channel = Channel
    client: Any
    _notify_waiter: Any

    @property
    def _conninfo(self) -> str:
        return str(self.client.transport_options["conninfo"])

    def _create_pgmq_client(self) -> Any:
        # Left to keep trying, it would wait twice as long each time, and double an outage.
        pool = ConnectionPool(
            self._conninfo, min_size=1, max_size=2, timeout=3, reconnect_timeout=3, open=True
        )
        client: Any = PGMQueue(pool=pool, init_extension=False)
        client.close = pool.close  # it closes only a pool that it made
        return client

    def _get_notify_waiter(self) -> Any:
        if self._notify_waiter is None:
            self._notify_waiter = pgmq._NotifyWaiter(self._conninfo)
        return self._notify_waiter
