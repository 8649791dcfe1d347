from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from dashboard.web.csv import cell, csv_response
from tests.fixtures.pages import downloaded


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", " =1"])
def test_a_name_that_looks_like_a_formula_stays_text(name):
    """S4"""
    assert cell(name) == f"'{name}"


def test_a_formula_after_a_semicolon_stays_text_where_semicolons_part_cells():
    assert cell("a;=1+1") == "a;'=1+1"


def test_numbers_times_and_cyrillic_survive():
    """S4"""
    moment = datetime(2027, 2, 1, 0, 30, tzinfo=ZoneInfo("Europe/Sofia"))
    row = ['Търсене, "ООД"', -2, Decimal("-2.50"), Decimal("1E+3"), None, moment]
    response = csv_response("a.csv", list("abcdef"), [row])
    assert list(downloaded(response)[0].values()) == [
        *('Търсене, "ООД"', "-2", "-2.50", "1000", "", "2027-01-31T22:30:00Z")
    ]


def test_a_download_starts_with_a_bom_before_its_rows_are_all_read():
    rows = iter([["x" * 100]] * 5000)
    first = next(iter(csv_response("a.csv", ["name"], rows)))
    assert first.startswith(b"\xef\xbb\xbfname\r\n")
    assert next(rows, None)


def test_a_file_name_cannot_break_out_of_its_header():
    disposition = csv_response('a"\r\n/b.csv', [], [])["Content-Disposition"]
    assert disposition == 'attachment; filename="a-b.csv"'
