"""A table's rows as values."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from dashboard.core.refusal import Refusal
from dashboard.core.tables.cells import Ambiguous
from dashboard.core.tables.lines import MAX_FILE_BYTES, Progress, read_lines
from dashboard.core.tables.rows import Column, read_rows

__all__ = ["Column", "read_table", "refusal"]


def refusal(line: int, column: str, cause: str) -> Refusal:
    return Refusal(f"Line {line}, column {column}: {cause.removesuffix('.')}.")


def read_table(
    path: Path,
    columns: Sequence[Column],
    progress: Progress | None = None,
    max_bytes: int = MAX_FILE_BYTES,
) -> Iterator[tuple[int, list[Any]]]:
    """Stream each row's line number and its values, in the order of `columns`."""

    @cache
    def settled(convention: Callable[[str], str | None]) -> str | None:
        return _convention_of(path, columns, convention)

    for line, cells in read_rows(read_lines(path, progress, max_bytes), columns):
        values = []
        for column, cell in zip(columns, cells, strict=True):
            if not cell and not (column.optional or column.blank):
                raise refusal(line, column.name, "it is empty")
            try:
                values.append(column.kind.parse(cell) if cell else None)
            except Ambiguous as doubt:
                if (convention := settled(column.kind.convention)) is None:
                    raise refusal(line, column.name, str(doubt)) from None
                values.append(doubt.readings[convention])
            except ValueError as error:
                raise refusal(line, column.name, str(error)) from None
        yield line, values


def _convention_of(
    path: Path, columns: Sequence[Column], convention: Callable[[str], str | None]
) -> str | None:
    """The one convention that the file's cells prove. This costs a second pass over it."""
    if not path.is_file():
        return None
    alike = [place for place, column in enumerate(columns) if column.kind.convention is convention]
    rows = read_rows(read_lines(path), columns)
    proven = {convention(cells[place]) for _, cells in rows for place in alike} - {None}
    return proven.pop() if len(proven) == 1 else None
