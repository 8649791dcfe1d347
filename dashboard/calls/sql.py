"""Set-based writes, which the ORM would make row by row."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from django.db import connection, models

_WRITER_LOCK = 0x63616C6C73


def take_turn() -> None:
    """Be the only writer of calls until the transaction ends: no deadlock, no double count."""
    # Compiling a statement takes longer than running any of ours.
    run("SELECT pg_advisory_xact_lock(%s), set_config('jit', 'off', true)", _WRITER_LOCK)


def run(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


def as_json(rows: Iterable[object]) -> str:
    return orjson.dumps(list(rows)).decode()


def copy(model: type[models.Model], columns: str, rows: Iterable[Sequence[object]]) -> None:
    statement = f"COPY {model._meta.db_table} ({columns}) FROM STDIN"
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(statement) as stream,
    ):
        for row in rows:
            stream.write_row(row)


def upsert(model: type[models.Model], rows: Iterable[object], **merges: str) -> None:
    """`merges` says what a column becomes, from its `old` value and its `new` one."""
    table = model._meta.db_table
    run(
        f"INSERT INTO {table} AS kept SELECT * FROM json_populate_recordset(NULL::{table}, %s) "
        + on_conflict(model, **merges),
        as_json(rows),
    )


def on_conflict(model: type[models.Model], **merges: str) -> str:
    changes = ", ".join(
        f"{name} = " + merge.format(old=f"kept.{name}", new=f"excluded.{name}")
        for name, merge in merges.items()
    )
    return f"ON CONFLICT ON CONSTRAINT {model._meta.db_table}_pkey DO UPDATE SET {changes}"


ADD, REPLACE = "{old} + {new}", "{new}"
LEAST, GREATEST = "least({old}, {new})", "greatest({old}, {new})"
