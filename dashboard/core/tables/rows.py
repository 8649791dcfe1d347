"""From lines to rows: finding the header and the separator, and catching shifted cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from dashboard.core.refusal import Refusal
from dashboard.core.tables.cells import TEXT, Kind, fold
from dashboard.core.tables.lines import SAVE_AS

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])', re.IGNORECASE)
_NOTE_IN_BRACKETS = re.compile(r"\((?:utc|optional|required)\)|\[utc]", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """An empty cell reads as None. It is refused unless the column is `optional` or `blank`."""

    name: str
    kind: Kind = TEXT
    aliases: Sequence[str] = ()
    optional: bool = False  # The file may lack the column.
    blank: bool = False


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    cells: list[str]
    # Where each column is, or None for one that the file lacks.
    places: list[int | None]


def find_header(lines: Iterator[str], columns: Sequence[Column]) -> Header:
    """Consume `lines` up to the header. No refusal quotes them: they may be data, with keys."""
    required = [column.name for column in columns if not column.optional]
    separators, fewest_missing, nearest, empty = SEPARATORS, required, 0, True
    for number, line in enumerate(islice(lines, HEADER_WITHIN), 1):
        empty = empty and not line.strip()
        if "\0" in line:
            raise Refusal(f"The file is not UTF-8 text. {SAVE_AS}")
        if stated := _SEPARATOR_LINE.match(line):
            separators = stated[1] + SEPARATORS
        for separator in separators:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            headings = [fold(_NOTE_IN_BRACKETS.sub("", cell)) for cell in cells]
            found = {column.name: _places(column, headings) for column in columns}
            missing = [name for name in required if not found[name]]
            if not missing:
                places = [_one(number, name, places) for name, places in found.items()]
                return Header(number, separator, cells, places)
            if len(missing) < len(fewest_missing):
                fewest_missing, nearest = missing, number
    needed = f"It needs a header row with the columns {', '.join(required)}."
    if nearest:
        raise Refusal(
            f"Line {nearest}: the file has no {' or '.join(fewest_missing)} column. {needed}"
        )
    raise Refusal(f"The file {'is empty' if empty else 'has no header'}. {needed}")


def _places(column: Column, headings: list[str]) -> list[int]:
    for name in map(fold, (column.name, *column.aliases)):
        if name in headings:
            return [place for place, heading in enumerate(headings) if heading == name]
    return []


def _one(line: int, name: str, places: list[int]) -> int | None:
    if len(places) > 1:
        raise Refusal(f"Line {line}: there are {len(places)} columns for {name}. Keep one.")
    return places[0] if places else None


def read_rows(lines: Iterator[str], columns: Sequence[Column]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number, and its trimmed cells in the order of `columns`."""
    header = find_header(lines, columns)
    width = len(header.cells)
    needed = max(p or 0 for p, c in zip(header.places, columns, strict=True) if not c.optional) + 1
    headings = [cell.strip() for cell in header.cells]
    first: tuple[int, int] | None = None
    for line, cells in _records(lines, header):
        count = len(cells)
        if not any(cells) or (count == 1 and cells[0].startswith(("#", "```"))):
            continue
        if cells[0].removeprefix("\ufeff") == headings[0] and cells[1:] == headings[1:]:
            continue  # Exports joined end to end.
        first = first or (line, count)
        if count < needed or any(cells[width:]):
            raise _misshapen(line, count, header)
        # A spare separator is harmless on every row; on some only, it split a value in two.
        if count != first[1] and max(count, first[1]) > width:
            raise _misshapen(*((line, count) if count > first[1] else first), header)
        yield line, ["" if p is None or p >= count else cells[p] for p in header.places]


def _records(lines: Iterator[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines
        ended = True

    reader = csv.reader(watched(), delimiter=header.separator, skipinitialspace=True)
    line = header.line + 1
    try:
        for cells in reader:
            if ended:
                raise csv.Error
            yield line, [cell.strip() for cell in cells]
            line = header.line + reader.line_num + 1
    except csv.Error:
        raise Refusal(f"Line {line}: a quotation mark is opened and never closed.") from None


def _misshapen(line: int, count: int, header: Header) -> Refusal:
    width = len(header.cells)
    advice = (
        f"Put quotes around any value that contains {header.separator!r}."
        if count > width
        else "Give every column a cell, even an empty one, and remove notes and totals."
    )
    cells = "1 cell" if count == 1 else f"{count} cells"
    return Refusal(f"Line {line} has {cells}, but the header has {width}. {advice}")
