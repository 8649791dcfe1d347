"""Streamed CSV downloads that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

BOM = "\ufeff"  # without it Excel does not read UTF-8
CHUNK = 64 * 1024
FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
INNER_FORMULA = re.compile(r'(?<=[;\t\r\n])(?=[ "]*[=+\-@])')


def csv_response(
    filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> StreamingHttpResponse:
    """Pass numbers as numbers: a string that begins with a minus is kept as text."""
    response = StreamingHttpResponse(_chunks(header, rows), content_type="text/csv; charset=utf-8")
    filename = re.sub(r"[^\w.-]+", "-", filename)
    response["Content-Disposition"] = content_disposition_header(True, filename) or ""
    return response


def cell(value: object) -> object:
    match value:
        case str():
            value = INNER_FORMULA.sub("'", value)
            return f"'{value}" if FORMULA.match(value) else value
        case Decimal():
            return f"{value:f}"
        case datetime():
            return f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    return value


def _chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    buffer = io.StringIO()
    buffer.write(BOM)
    writer = csv.writer(buffer)
    writer.writerow(map(cell, header))
    for row in rows:
        writer.writerow(map(cell, row))
        if buffer.tell() > CHUNK:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()
