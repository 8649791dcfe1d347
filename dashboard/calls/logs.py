"""Reading events from a log file: JSON Lines, or CSV."""

import json
from collections.abc import Iterator
from pathlib import Path

from dashboard.core.refusal import Refusal
from dashboard.core.tables import AMOUNT, NAME, TEXT, TIME, Column, Progress, read_lines, read_table

COLUMNS = (
    Column("id", TEXT, ("event_id",), blank=True),
    Column("time", TIME, ("timestamp", "datetime"), blank=True),
    Column("account", NAME, ("account_name",), blank=True),
    Column("status", AMOUNT, ("http_status", "status_code"), blank=True),
    Column("application", NAME, ("app",), optional=True),
    Column("code", TEXT, ("error_code",), optional=True),
    *(Column(name, AMOUNT, optional=True) for name in ("retry_after", "duration_ms", "rate_limit")),
    *(
        Column(name, TEXT, optional=True)
        for name in ("key", "operation", "correlation_id", "batch", "job_id", "job_state")
    ),
)


def read_log(path: Path, progress: Progress | None = None) -> Iterator[tuple[int, object]]:
    """Each line's number, with its event or the Refusal of a line that is not JSON."""
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or _starts_like_json(path):
        return _json_lines(path, progress)
    names = [column.name for column in COLUMNS]
    rows = read_table(path, COLUMNS, progress)
    return ((line, dict(zip(names, values, strict=True))) for line, values in rows)


def _starts_like_json(path: Path) -> bool:
    """A pipe cannot be read twice, and is taken to hold JSON Lines."""
    if path.exists() and not path.is_file():
        return True
    return next((line for line in read_lines(path) if line.strip()), "").lstrip().startswith("{")


def _json_lines(path: Path, progress: Progress | None) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(read_lines(path, progress), 1):
        if line.strip() in ("[", "{"):
            raise Refusal(f"Line {number}: this is not JSON Lines. Put each event on one line.")
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError):
                yield number, Refusal("it is not valid JSON.")
