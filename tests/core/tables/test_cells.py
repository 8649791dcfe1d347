from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.core.tables.amounts import parse_amount, parse_limit
from dashboard.core.tables.cells import Ambiguous
from dashboard.core.tables.times import parse_date, parse_time


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-18T21:30:00Z",
        "2027-01-18t21:30:00z",
        "2027-01-18 21:30",
        "2027-01-18T23:30:00+02:00",
        "2027-01-18 16:30:00 -0500",
        "2027-01-18 21:30:00 UTC",
        "2027-01-18 23:30:00 +0200 EET",
        "2027-01-18 23:30 UTC+2",
        "2027/01/18 9:30 PM",
        "20270118T213000Z",
        "1/18/2027 9:30:00\u202fPM",
        "1/18/27 21:30",
        "18.01.2027 г. 21:30:00 ч.",
        "18-Jan-27 21:30",
        "January 18th, 2027 at 9:30 p.m.",
        "Mon, 18 Jan 2027 21:30:00 GMT",
        "Mon Jan 18 21:30:00 UTC 2027",
        "Mon Jan 18 2027 23:30:00 GMT+0200 (Eastern European Standard Time)",
        "1800307800",
        "1800307800000",
        "46405.8958333333",
    ],
)
def test_a_time_is_read_however_it_is_written(text):
    assert parse_time(text) == datetime(2027, 1, 18, 21, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    ["21:30", "January 2027", "18 Jan", "2027-02-30", "27-01-18", "1.8E+09", "812", "0001-01-01"],
)
def test_a_time_that_is_partial_or_impossible_is_not_completed(text):
    with pytest.raises(ValueError, match="not a date"):
        parse_time(text)


def test_a_zone_given_by_its_letters_is_refused_not_ignored():
    with pytest.raises(ValueError, match="offset"):
        parse_time("2027-01-18 21:30 CST")


def test_twelve_am_is_midnight():
    assert parse_time("1/18/2027 12:05 AM").hour == 0


def test_a_date_is_the_one_written_whatever_its_zone():
    assert parse_date("2027-03-01T00:00:00+02:00") == date(2027, 3, 1)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234.5", "1234.5"),
        ("1.234,5", "1234.5"),
        ("1\xa0234,5", "1234.5"),
        ("1'234.50", "1234.50"),
        ("1,234,567", "1234567"),
        ("12,34,567", "1234567"),
        ("0.125", "0.125"),
        ("0,125", "0.125"),
        ("1234.567", "1234.567"),
        ("1.234E+3", "1234"),
        ("12.0", "12"),
        ("８１２", "812"),
    ],
)
def test_an_amount_is_read_however_it_is_written(text, value):
    assert str(parse_amount(text)) == value


@pytest.mark.parametrize("text", ["-5", "NaN", "inf", "1,2,3", "12 5", "10k", "80%", "1e99", "."])
def test_what_is_no_amount_is_refused(text):
    with pytest.raises(ValueError, match=r"^it "):
        parse_amount(text)


def test_a_limit_may_say_unlimited():
    assert [parse_limit("Unlimited"), parse_limit("0")] == [None, 0]


@given(st.integers(0, 10**14), st.sampled_from([",.", ".,", " ,", "'."]))
def test_money_survives_any_pair_of_separators(cents, separators):
    amount = Decimal(cents) / 100
    assert parse_amount(f"{amount:,.2f}".translate(str.maketrans(",.", separators))) == amount


@given(st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)), st.booleans())  # noqa: DTZ001
def test_a_written_date_is_read_right_or_found_ambiguous(moment, day_first):
    moment = moment.replace(microsecond=0, tzinfo=UTC)
    text = f"{moment:%d/%m/%Y %H:%M:%S}" if day_first else f"{moment:%m/%d/%Y %I:%M:%S %p}"
    try:
        read = parse_time(text)
    except Ambiguous as doubt:
        read = doubt.readings["day first" if day_first else "month first"]
    assert read == moment


@given(st.text("0123456789-+:./, TZeE²٣janpm"))
def test_no_cell_raises_anything_but_a_value_error(text):
    for parse, kind in ((parse_time, datetime), (parse_date, date), (parse_amount, Decimal)):
        with suppress(ValueError):
            assert isinstance(parse(text), kind)
