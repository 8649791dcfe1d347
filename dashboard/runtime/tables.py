"""Whole tables in and out of Postgres, through Django's connection."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.apps import apps
from django.db import connection
from psycopg.sql import SQL, Composed, Identifier

from dashboard.runtime.archive import Table

CHUNK_BYTES = 1 << 18


def own_tables() -> list[Table]:
    """Those of the installed apps as they are in the database, which may be behind the models."""
    labels = "|".join(app.label for app in apps.get_app_configs())
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT relname, array_agg(attname::text ORDER BY attnum), max((
                SELECT last_value FROM pg_sequences
                WHERE format('%%I.%%I', schemaname, sequencename)
                    = pg_get_serial_sequence(quote_ident(relname), attname)))
            FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
            WHERE relnamespace = to_regnamespace(quote_ident(current_schema()))
              AND relkind IN ('r', 'p') AND NOT relispartition
              AND (relname ~ %s OR relname = ANY(%s))
              AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
            GROUP BY relname ORDER BY relname
            """,
            [f"^(django|{labels})_", connection.introspection.django_table_names()],
        )
        return [Table(name=name, columns=columns, last_id=last) for name, columns, last in cursor]


def copy_out(table: Table, file: IO[bytes]) -> None:
    statement = SQL("COPY (SELECT {} FROM {}) TO STDOUT")
    pending = bytearray()  # Postgres sends a row at a time, and compression likes more
    with (
        connection.cursor() as cursor,
        cursor.copy(statement.format(_columns(table), Identifier(table.name))) as rows,
    ):
        for row in rows:
            pending += row
            if len(pending) > CHUNK_BYTES:
                file.write(pending)
                pending.clear()
    file.write(pending)


def copy_in(table: Table, file: IO[bytes]) -> None:
    """Replace the table's rows, and have new ids go on from where they were."""
    name = Identifier(table.name)
    with connection.cursor() as cursor:
        cursor.execute(SQL("TRUNCATE {}").format(name))
        with cursor.copy(SQL("COPY {} ({}) FROM STDIN").format(name, _columns(table))) as rows:
            while chunk := file.read(CHUNK_BYTES):
                rows.write(chunk)
        if table.last_id:
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(quote_ident(%s), 'id'), %s)",
                [table.name, table.last_id],
            )
        cursor.execute(SQL("ANALYZE {}").format(name))


def drop(tables: list[Table]) -> None:
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(SQL("DROP TABLE {} CASCADE").format(Identifier(table.name)))


@contextmanager
def foreign_keys_checked_after(tables: list[Table]) -> Iterator[None]:
    """Inside a transaction. One check of a whole table is far quicker than one for each row."""
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        cursor.execute(
            """
            SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
                   format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s',
                          conrelid::regclass, conname, pg_get_constraintdef(oid))
            FROM pg_constraint
            WHERE contype = 'f' AND conparentid = 0 AND conrelid::regclass::text = ANY(%s)
            """,
            [[table.name for table in tables]],
        )
        statements = cursor.fetchall()
        for remove, _ in statements:
            cursor.execute(remove)
        yield
        for _, add in statements:
            cursor.execute(add)


def _columns(table: Table) -> Composed:
    return SQL(", ").join(map(Identifier, table.columns))
