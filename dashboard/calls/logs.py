"""Reading events from a log file: JSON Lines, or CSV."""

import json
from collections.abc import Iterator
from pathlib import Path

from dashboard.core.refusal import Refusal
from dashboard.core.tables import (
    AMOUNT,
    NAME,
    TEXT,
    TIME,
    Column,
    Kind,
    Progress,
    read_lines,
    read_table,
)
from dashboard.core.tables.cells import Ambiguous

# As databases, R, pandas and web servers write them. Taken for an id, one would join all calls.
NULLS = frozenset({"null", "none", r"\n", "na", "n/a", "nan", "-"})


def _column(name: str, kind: Kind = TEXT, *aliases: str, required: bool = False) -> Column:
    """A bad cell reads as a Refusal, so that it costs only its own row."""

    def parse(text: str) -> object:
        if text.lower() in NULLS and name != "account":
            return None
        try:
            return kind.parse(text)
        except Ambiguous:  # For the rest of the file to settle.
            raise
        except ValueError as error:
            return Refusal(f"{name}: {error}.")

    return Column(name, Kind(parse, kind.convention), aliases, optional=not required, blank=True)


COLUMNS = (
    _column("id", TEXT, "event_id", required=True),
    _column("time", TIME, "timestamp", "datetime", required=True),
    _column("account", NAME, "account_name", required=True),
    _column("status", AMOUNT, "http_status", "status_code", required=True),
    _column("application", NAME, "app"),
    _column("code", TEXT, "error_code"),
    *(_column(name, AMOUNT) for name in ("retry_after", "duration_ms", "rate_limit")),
    *map(_column, ("key", "operation", "correlation_id", "batch", "job_id", "job_state")),
)


def read_log(path: Path, progress: Progress | None = None) -> Iterator[tuple[int, object]]:
    """Each line's number, with its event or the Refusal of a line that cannot be read."""
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or _starts_like_json(path):
        return _json_lines(path, progress)
    return ((line, _event(values)) for line, values in read_table(path, COLUMNS, progress))


def _event(values: list[object]) -> object:
    event = {column.name: value for column, value in zip(COLUMNS, values, strict=True)}
    return next((value for value in values if isinstance(value, Refusal)), event)


def _starts_like_json(path: Path) -> bool:
    """A pipe cannot be read twice, and is taken to hold JSON Lines."""
    if path.exists() and not path.is_file():
        return True
    return (
        next((line for line in read_lines(path) if line.strip()), "")
        .lstrip()
        .startswith(("{", "["))
    )


def _json_lines(path: Path, progress: Progress | None) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(read_lines(path, progress), 1):
        if line.lstrip().startswith(("[{", '{"events":')) or line.strip() in ("[", "{"):
            raise Refusal(f"Line {number}: this is not JSON Lines. Put each event on one line.")
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError):
                yield number, Refusal("it is not valid JSON.")
