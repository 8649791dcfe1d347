"""Many rows in one statement. The ORM's bulk writes cost more than the rest of a poll."""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson
from django.db import connection, models

from dashboard.usage.fields import ValueField

Row = Mapping[str, Any]


def write(model: type[models.Model], statement: str, rows: Iterable[Row]) -> None:
    """Run `statement`, in which {table} is the model's table and {rows} a table of `rows`."""
    if rows := list(rows):
        table = model._meta.db_table
        source = f"json_populate_recordset(NULL::{table}, %s::json)"
        with connection.cursor() as cursor:
            payload = orjson.dumps(rows, default=str).decode()
            cursor.execute(statement.format(table=table, rows=source), [payload])


def update(objects: Iterable[models.Model], field_names: Iterable[str]) -> None:
    """As `bulk_update`, for objects of one model."""
    if not (objects := list(objects)):
        return
    meta = objects[0]._meta
    key = meta.pk.attname
    fields = [field for field in meta.concrete_fields if field.name in field_names]
    changes = ", ".join(f'"{field.attname}" = new."{field.attname}"' for field in fields)
    columns = [key, *(field.attname for field in fields)]
    rows = [{column: vars(each)[column] for column in columns} for each in objects]
    for field in fields:
        if isinstance(field, ValueField):
            for row in rows:
                row[field.attname] = field.get_prep_value(row[field.attname])
    statement = f"UPDATE {{table}} old SET {changes} FROM {{rows}} new WHERE old.{key} = new.{key}"
    write(type(objects[0]), statement, rows)


def release_connection() -> None:
    """Back to the pool before a wait: there are more threads than connections."""
    if not connection.in_atomic_block:
        connection.close()
