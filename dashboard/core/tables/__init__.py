"""The one place that reads the tables that people bring."""

from dashboard.core.tables.amounts import AMOUNT, LIMIT
from dashboard.core.tables.cells import NAME, TEXT, Kind, choice
from dashboard.core.tables.lines import Progress, read_lines
from dashboard.core.tables.table import Column, read_table, refusal
from dashboard.core.tables.times import DATE, TIME

__all__ = [
    "AMOUNT",
    "DATE",
    "LIMIT",
    "NAME",
    "TEXT",
    "TIME",
    "Column",
    "Kind",
    "Progress",
    "choice",
    "read_lines",
    "read_table",
    "refusal",
]
