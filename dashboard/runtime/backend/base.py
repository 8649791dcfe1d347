"""Django's Postgres backend, quicker to read times and to get over a server's restart."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg.pq import Format

TIMESTAMP = psycopg.postgres.types["timestamptz"].oid
# Django's own is in Python, and several times slower. Both give UTC, which every session is in.
COMPILED_LOADER = psycopg.adapters.get_loader(TIMESTAMP, Format.TEXT)


class DatabaseWrapper(base.DatabaseWrapper):
    pool: Any

    def create_cursor(self, name: str | None = None) -> Any:
        cursor = super().create_cursor(name)
        cursor.adapters.register_loader(TIMESTAMP, COMPILED_LOADER)
        return cursor

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """The pool's own check sleeps longer after each dead connection, and five time it out."""
        connection = super().get_new_connection(conn_params)
        if not self.pool:
            return connection
        try:
            self.pool.check_connection(connection)
        except psycopg.OperationalError:
            self.pool.putconn(connection)
            self.pool.drain()
            return super().get_new_connection(conn_params)
        return connection
