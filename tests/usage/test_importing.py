from datetime import date
from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import call_command

from dashboard.alerts.models import Alert
from dashboard.core.periods import Period
from dashboard.core.readings import Meter
from dashboard.core.refusal import Refusal
from dashboard.core.timeline import Timeline
from dashboard.usage import importing
from dashboard.usage.models import Day, Habit, Month, Snapshot
from tests.factories import at, make_account, record

ROWS = (
    "2027-01-17 23:00,ACME,search,990,1000",
    "2026-11-30 22:00,acme,search,700,1000",
    "2027-01-17 08:00,acme,search,995,1000",
    "2027-01-16 08:00,acme,search,100,",
    "2027-01-16 08:00,acme,search,100,",
)


@pytest.fixture
def acme(db, time_machine):
    time_machine.move_to(at("2027-01-18 09:30"), tick=False)
    return make_account("acme", currency="EUR")


@pytest.fixture
def run(acme, tmp_path):
    def run(*rows):
        path, out = tmp_path / "history.csv", StringIO()
        path.write_text("\n".join(["time,account,quota,used,limit", *rows]), encoding="utf-8")
        call_command("import_history", str(path), stdout=out, stderr=out)
        return out.getvalue()

    return run


def stored():
    return [list(model.objects.order_by("pk").values()) for model in (Snapshot, Day, Month)]


def months():
    return {(f"{row.period_start:%b}", row.meter): row.used for row in Month.objects.all()}


def test_rows_in_any_order_become_days_and_months_and_raise_no_alert(run):
    assert run(*ROWS) == "Imported 5 readings for 1 account.\n"
    assert months() == {("Nov", "search"): 700, ("Jan", "search"): 990}
    assert list(Day.objects.order_by("day").values_list("day", "used", "limit")) == [
        (date(2026, 11, 30), 700, 1000),
        (date(2027, 1, 16), 100, None),
        (date(2027, 1, 17), 990, 1000),
    ]
    assert Habit.objects.exists()
    assert not Alert.objects.exists()


def test_importing_twice_changes_nothing_however_it_is_batched(run, monkeypatch):
    run(*ROWS)
    before = stored()
    monkeypatch.setattr(importing, "BATCH", 1)
    run(*ROWS)
    assert stored() == before


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("2027-01-10,beta,search,1,2", 'Line 7, column account: there is no account "beta"'),
        ("2027-01-18 11:30,acme,search,1,2", "Line 7, column time: .* is in the future"),
        ("2027-01-17T10:00+02:00,acme,Search,996,1000", "Lines 4 and 7 give different values"),
        (f"2027-01-10,acme,{'q' * 65},1,2", "Line 7, column quota"),
    ],
)
def test_one_bad_row_stops_the_whole_file(run, row, said):
    with pytest.raises(Refusal, match=said):
        run(*ROWS, row)
    assert stored() == [[], [], []]


def test_an_older_row_does_not_replace_what_was_polled_and_joins_its_quota(run, acme):
    record(acme, at("2027-01-18 09:00"), Search=(500, 1000))
    said = run("2027-01-18 08:00,acme,SEARCH,400,1000", "2027-01-18 08:00,acme,serch,1,1000")
    assert months() == {("Jan", "Search"): 500, ("Jan", "serch"): 1}
    assert "new quotas, beside those already known: serch." in said


def test_a_quota_is_known_in_the_singular_and_minus_one_is_no_limit(run, acme):
    record(acme, at("2027-01-18 09:00"), searches=(500, 1000))
    run("2026-12-18,acme,search,400,-1")
    assert months() == {("Jan", "searches"): 500, ("Dec", "searches"): 400}
    assert Month.objects.get(used=400).limit is None


def test_overage_is_money_in_the_accounts_currency(run):
    run("2027-01-10,acme,Overage,7.63,20.00")
    row = Month.objects.get()
    assert (row.meter, row.used, row.limit, row.currency) == ("overage", Decimal("7.63"), 20, "EUR")


def test_a_reading_at_midnight_on_the_first_goes_where_its_counter_says(run):
    run(
        "2026-12-31,acme,search,900,1000",
        "2027-01-01,acme,search,930,1000",
        "2026-12-31,acme,answers,90,100",
        "2027-01-01,acme,answers,0,100",
    )
    assert months() == {("Dec", "search"): 930, ("Dec", "answers"): 90, ("Jan", "answers"): 0}


def test_an_account_billed_from_mid_month_keeps_its_periods():
    placed = Timeline(at("2027-01-15")).place(at("2026-11-03"), {"search": Meter(1, 2)})
    assert list(placed) == [Period(at("2026-10-15"), at("2026-11-15"))]
