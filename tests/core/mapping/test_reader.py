from decimal import Decimal

import pytest

from dashboard.core.mapping import Mapping, Unreadable, drift, parse_body, read
from dashboard.core.readings import Meter, Overage
from dashboard.core.refusal import Refusal

SEARCH = {"name": "search", "used": "search.used", "limit": "search.limit"}
OVERAGE = {"enabled": "overage.on", "spend": "overage.cents", "cap": "overage.cap", "unit": "minor"}
PLAIN = Mapping.from_json({"quotas": [SEARCH]})
BILLED = Mapping.from_json({"quotas": [SEARCH], "overage": OVERAGE})
BODY = {"search": {"used": 900, "limit": 1000}}


def unmapped(mapping, body):
    return list(drift(mapping, body).unmapped)


def with_overage(mapping, body):
    return drift(mapping, body).completed


def used(expression, body):
    quota = {"name": "x", "used": expression, "limit": "`null`"}
    return read(Mapping.from_json({"quotas": [quota]}), body).quotas["x"].used


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{}", "search.used .* is missing"),
        ("<html>", "not JSON"),
        ("", "not JSON"),
        (b"\xff{}", "not UTF-8"),
        ('{"search": {"used": 1}}', "search.limit .* is missing"),
        ('{"search": null}', "is missing"),
        ('{"search": {"used": "n/a"}}', "is text"),
        ('{"search": {"used": "1,234"}}', "is text"),
        ('{"search": {"used": null}}', "is null"),
        ('{"search": {"used": true}}', "is true or false"),
        ('{"search": {"used": -1}}', "is negative"),
        ('{"search": {"used": NaN}}', "not a finite"),
        ('{"search": {"used": 1e15}}', "too large"),
        ('{"search": {"used": 1, "limit": -2}}', "is negative"),
        ("1e999999999999999999999", "too many digits"),
        pytest.param("9" * 5000, "too many digits", id="digits"),
        pytest.param("[" * 33 + "]" * 33, "nested", id="deep"),
        pytest.param("[" * 100_000, "nested", id="deeper"),
        pytest.param(" " * 2**20 + "{}", "1 MB", id="large"),
    ],
)
def test_a_body_without_a_sound_count_is_unreadable_and_the_cause_is_named(text, cause):
    """R1"""
    with pytest.raises(Unreadable, match=cause):
        read(PLAIN, parse_body(text))


@pytest.mark.parametrize("extra", [{"new": 1}, {"overage": None}, {"overage": {}}])
def test_an_absent_overage_block_is_not_reported(extra):
    """R2"""
    reading = read(BILLED, BODY | extra)
    assert (reading.quotas, reading.overage) == ({"search": Meter(900, 1000)}, Overage())


@pytest.mark.parametrize("absent", [{}, {"answers": None}, {"answers": {"used": None}}])
def test_a_quota_may_be_wholly_absent_only_where_it_is_not_expected(absent):
    answers = {"name": "answers", "used": "answers.used", "limit": "answers.limit"}
    both = Mapping.from_json({"quotas": [SEARCH, answers]})
    assert list(read(both, BODY | absent, expected=["search"]).quotas) == ["search"]
    for body, expected in (
        (BODY | absent, ["answers"]),
        (BODY | absent, None),
        (BODY | {"answers": {"limit": 5}}, ()),
        (absent, ()),
    ):
        with pytest.raises(Unreadable):
            read(both, body, expected)


def test_a_null_object_holds_no_cap_and_no_plan():
    overage = OVERAGE | {"cap": "overage.cap.cents"}
    mapping = Mapping.from_json({"quotas": [SEARCH], "overage": overage, "plan": "deal.plan"})
    reading = read(mapping, BODY | {"overage": {"on": True, "cents": 5, "cap": None}, "deal": None})
    assert (reading.overage, reading.plan) == (Overage(True, Decimal("0.05")), None)


def test_overage_fields_may_be_absent_only_while_it_is_off():
    assert read(BILLED, BODY | {"overage": {"on": False}}).overage == Overage(enabled=False)
    with pytest.raises(Unreadable, match=r"overage\.cap .* is missing"):
        read(BILLED, BODY | {"overage": {"on": True, "cents": 5}})


@pytest.mark.parametrize(
    ("stated", "limit"), [(None, None), (-1, None), ("Unlimited", None), (0, 0)]
)
def test_no_limit_is_told_from_a_limit_of_zero(stated, limit):
    """R3"""
    meter = read(PLAIN, {"search": {"used": 5000, "limit": stated}}).quotas["search"]
    assert (meter.used, meter.limit, meter.percent) == (5000, limit, None)


@pytest.mark.parametrize("cap", ["999.99", "1000.00", "25000.00"])
def test_a_cap_comes_back_unchanged(cap):
    """R4"""
    mapping = Mapping.from_json({"quotas": [SEARCH], "overage": {"cap": "cap", "unit": "major"}})
    assert str(read(mapping, BODY | {"cap": parse_body(cap)}).overage.cap) == cap


def test_the_yen_has_no_hundredths():
    mapping = Mapping.from_json({"quotas": [SEARCH], "overage": OVERAGE | {"currency": "'jpy'"}})
    overage = read(mapping, BODY | {"overage": {"on": True, "cents": 763, "cap": None}}).overage
    assert overage == Overage(True, 763, None, "JPY")


def test_use_is_worked_out_from_what_remains_unless_that_cannot_tell():
    mapping = Mapping.from_json({"quotas": [{"name": "x", "remaining": "left", "limit": "max"}]})
    assert read(mapping, {"left": -5, "max": 100}).quotas["x"].used == 105
    for limit in (None, 10):
        with pytest.raises(Unreadable, match="does not tell the use"):
            read(mapping, {"left": 20, "max": limit})


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("rows[?k=='b'].n", "0.2"),
        ("rows[?k!='b' && k!='c'] | [0].n", "0.1"),
        ("rows[-1].n", "0.2"),
        ("sum(rows[].n)", "0.3"),
        ("sum(map.*)", "3"),
        ("sum([map.a, rows[?k=='b'].n])", "1.2"),
        ("gone || map.a", "1"),
        ("noisy", "0.3"),
    ],
)
def test_expressions_pick_filter_and_sum(expression, value):
    body = """{"rows": [{"k": "a", "n": 0.10}, {"k": "b", "n": 0.20}], "map": {"a": 1, "b": "2"},
               "noisy": 0.30000000000000004}"""
    assert used(expression, parse_body(body)) == Decimal(value)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("rows[?k=='b'].n", "is missing"),
        ("rows[?k=='a'].n", "gives 2 values"),
        ("sum([rows[0].n, typo])", "is missing"),
        ("sum(rows[].typo)", "is missing"),
        ("sum(rows[?k=='typo'].n)", "is missing"),
    ],
)
def test_a_row_that_is_gone_or_doubled_is_an_error(expression, cause):
    with pytest.raises(Unreadable, match=cause):
        used(expression, {"rows": [{"k": "a", "n": 1}, {"k": "a", "n": 2}]})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"used": "a..b"}, r"used 'a\.\.b' is not a JMESPath"),
        ({"used": "[@, @]"}, "may use only"),
        ({"used": "a\0"}, "control character"),
        ({"remaining": "left"}, "either used or remaining"),
        ({"limit": None}, "needs a limit"),
        ({"limit": 5}, "must be text"),
        ({"name": "Overage"}, "cannot be called"),
        ({"name": "a\0"}, "printable"),
        ({"name": "a" * 65}, "1 to 64"),
        ({"usde": "a"}, "no field 'usde'"),
    ],
)
def test_a_faulty_mapping_is_refused_by_name(change, cause):
    with pytest.raises(Refusal, match=cause):
        Mapping.from_json({"quotas": [SEARCH | change]})


def test_money_needs_a_stated_unit():
    with pytest.raises(Refusal, match="needs a unit"):
        Mapping.from_json({"quotas": [SEARCH], "overage": {"spend": "spend"}})


def test_a_new_quota_is_pointed_out_even_if_doubtful():
    assert unmapped(PLAIN, BODY) == []
    more = {"exports": {"used": 1, "limit": 5}, "scans": {"used": 1, "total": 5}}
    assert unmapped(PLAIN, BODY | more) == ["exports", "scans"]


def test_a_row_that_changes_its_name_is_noticed_though_the_keys_are_the_same():
    def body(name):
        return BODY | {"items": [{"metric": name, "used": 1, "limit": 5}]}

    assert [unmapped(PLAIN, body(name)) for name in ("new_a", "new_b")] == [["new_a"], ["new_b"]]


def test_overage_is_added_once_a_body_makes_it_certain():
    assert with_overage(PLAIN, BODY | {"overage": {"amount": 0}}) == PLAIN
    body = BODY | {"overage": {"amount": Decimal("7.63"), "cap_cents": 2000}}
    assert read(with_overage(PLAIN, body), body).overage == Overage(None, Decimal("7.63"), 20)


def test_money_in_no_known_unit_is_pointed_out_until_a_fraction_tells():
    whole = BODY | parse_body('{"overage": {"amount": 7.0, "cap": 20.0}}')
    later = BODY | parse_body('{"overage": {"amount": 7.5, "cap": 20.0}}')
    assert with_overage(PLAIN, whole) == PLAIN
    assert unmapped(PLAIN, whole) == ["overage spend", "overage cap"]
    learned = with_overage(PLAIN, later)
    assert read(learned, whole).overage == Overage(None, 7, 20)
    assert unmapped(learned, whole) == []


def test_overage_fields_that_were_written_are_left_alone():
    chosen = {"spend": "overage.mine", "cap": "`null`", "unit": "minor"}
    mapping = Mapping.from_json({"quotas": [SEARCH], "overage": chosen})
    body = BODY | {"overage": {"mine": 5, "amount_cents": 763, "cap_cents": 2000}}
    assert with_overage(mapping, body) == mapping
