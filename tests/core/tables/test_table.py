from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dashboard.core.refusal import Refusal
from dashboard.core.tables import read_lines
from dashboard.core.tables.accounts import read_accounts
from dashboard.core.tables.history import read_history

HEADER = "time,account,quota,used,limit\n"
CLEAN = HEADER + "2027-01-02,Café,search,1234,10000\n2027-01-13,Café,search,2500.5,\n"
EXPECTED = [
    (datetime(2027, 1, 2, tzinfo=UTC), "Café", "search", 1234, 10000),
    (datetime(2027, 1, 13, tzinfo=UTC), "Café", "search", 2500.5, None),
]
KEY = "sk_live_MARKER0123456789"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=~\n" + CLEAN.replace(",", "~"),
        "Usage, by account\n\n" + CLEAN + ",,,,\n  \n" + HEADER,
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("13,Café,search", "13,CAFE\u0301,Search"),
        "Limit;Note;Used;Quota;Account;Time (UTC)\n"
        '10.000;"two\nlines";1.234;search;Café;02.01.2027\n;;2.500,5;search;Café;13.01.2027',
        HEADER + '1/2/2027,Café,search,"1,234","10,000"\n1/13/2027,Café,search,"2,500.5",\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(saved, text):
    assert [row[1:] for row in read_history(saved(text))] == EXPECTED


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "The file is empty"),
        (CLEAN.encode("utf-16"), 'Save it as "CSV UTF-8"'),
        (CLEAN.encode("cp1252"), 'Save it as "CSV UTF-8"'),
        ("time,account,quota,used\n", "Line 1: the file has no limit column"),
        ("time,account,quota,used,Used,limit\n", "2 columns for used"),
        (
            HEADER + "01/02/2027,a,s,1,2\n",
            "Line 2, column time: it may be 1 February 2027 or 2 Jan",
        ),
        (HEADER + "13/1/27,a,s,1,\n1/13/27,a,s,1,\n1/2/27,a,s,1,\n", "Line 4, column time"),
        (HEADER + "2027-01-02,a,s,1.234,5000\n", "Line 2, column used: 1.234 may be 1234"),
        (CLEAN + "2027-01-14,a,s,1,234,5000\n", "Line 4 has 6 cells"),
        (CLEAN + "2027-01-14,a,s,1,234,\n", "Line 4 has 6 cells"),
        (HEADER + "2027-01-14,a,s,1,234,\n2027-01-15,a,s,1,\n", "Line 2 has 6 cells"),
        (CLEAN + "2027-01-14,a,s,81", "Line 4 has 4 cells"),
        (CLEAN + "2027-01-14,a,s,,5\n", "Line 4, column used: it is empty"),
        (CLEAN + '2027-01-14,a,s,1,"5\n' + "2027-01-15,a,s,2,5\n", "Line 4: a quotation mark"),
        (CLEAN + "2027-01-14,a\0,s,1,5\n", "Line 4, column account"),
        pytest.param(CLEAN + "x" * 1_000_000, "Line 4 is longer than 100,000", id="long line"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(saved, content, said):
    with pytest.raises(Refusal, match=said):
        list(read_history(saved(content)))


def test_a_file_past_the_size_limit_is_refused_before_it_is_read(saved):
    with pytest.raises(Refusal, match="larger than 1 MB"):
        next(read_lines(saved("a\n" * 600_000), max_bytes=1_000_000))


@pytest.mark.parametrize(
    "text",
    [
        f"acme,https://a.example,{KEY}\n",
        f"name,base_url,api_key\nacme,{KEY},https://a.example\n",
        f"name,base_url,api_key\nacme,Inc,https://a.example,{KEY}\n",
        f"name,base_url,api_key,expiry\nacme,https://a.example,main,{KEY}\n",
        f"name,base_url,api_key,label\nacme,https://a.example,{KEY},{KEY}\n",
        f"name,base_url,api_key\nacme,https://a.example/?key={KEY},{KEY}\n",
    ],
)
def test_no_refusal_repeats_a_key(saved, text):
    for read in (read_accounts, read_history):
        with pytest.raises(Refusal) as refusal:
            list(read(saved(text)))
        assert "MARKER" not in str(refusal.value)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.text('",;\n\r\0-.1é', max_size=3))))
def test_a_damaged_file_is_read_or_refused_in_one_line(saved, damage):
    text = CLEAN
    for place, noise in damage:
        text = text[:place] + noise + text[place + 1 :]
    try:
        assert all(row.used >= 0 for row in read_history(saved(text)))
    except Refusal as refusal:
        assert str(refusal).isprintable()
