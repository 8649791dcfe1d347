import json

import pytest
from django.core.management import call_command

from accounts.models import Token
from dashboard import pipeline
from dashboard.alerts.models import Alert
from dashboard.calls.models import Call
from dashboard.core.refusal import Refusal
from tests.calls.reports import error_counts, event


@pytest.fixture
def load(acme, tmp_path, capsys):
    def load(text, name="calls.log"):
        (tmp_path / name).write_text(text, newline="")
        call_command("import_events", tmp_path / name)
        return capsys.readouterr().out

    return load


def test_a_token_is_printed_alone_and_kept_as_a_hash(db, capsys):
    call_command("create_token", "intake", "--scope", "ingest")
    [secret] = capsys.readouterr().out.splitlines()
    assert Token.find(secret, "ingest").name == "intake"
    assert secret not in repr(list(Token.objects.values()))


def test_importing_json_lines_twice_changes_nothing_and_raises_no_alert(load):
    events = [event(429, "monthly_quota_exceeded"), *(event(503) for _ in range(60))]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, events))
    assert load(text) == "Events: 61 imported, 0 seen before, 0 refused.\n"
    assert load(text) == "Events: 0 imported, 61 seen before, 0 refused.\n"
    pipeline.sweep()
    assert not Alert.objects.exists()


def test_a_csv_as_a_spreadsheet_saves_it_is_read_and_an_empty_status_is_no_response(load):
    load(
        "ID;Time;Account;Status;Code;Duration ms\r\n"
        "1;18.01.2027 09:00;acme;429;rate_limit_exceeded;84,5\r\n"
        "2;18.01.2027 09:01;acme;;;\r\n"
        "3;18.01.2027 09:02;acme;null;NULL;\r\n"
    )
    assert error_counts() == {(429, "rate_limit_exceeded"): 1, (None, "no_response"): 2}
    assert Call.objects.get(event_id="1").duration_ms == 84.5


@pytest.mark.parametrize("nothing", ["-", "NA", "N/A", "NaN", "NULL"])
def test_a_placeholder_in_a_csv_is_no_id_and_no_number(load, nothing):
    header = "id,time,account,status,correlation_id,duration_ms"
    load(f"{header}\n1,2027-01-18,acme,200,{nothing},{nothing}")
    assert Call.objects.values_list("correlation_id", "duration_ms").get() == ("", None)


def test_bad_lines_are_named_and_the_rest_is_kept(load):
    lines = [json.dumps(event()), '{"id": ', json.dumps(event(account="x")), json.dumps(event())]
    with pytest.raises(Refusal, match=r"Line 2: it is not valid JSON.\nLine 3: account is not"):
        load("\n".join(lines))
    assert Call.objects.count() == 2


def test_a_bad_cell_costs_only_its_own_row(load):
    rows = ["id,time,account,status", "1,soon,acme,200", "2,2027-01-18T09:00:00Z,acme,200"]
    with pytest.raises(Refusal, match="Line 2: time: it is not a date"):
        load("\n".join(rows))
    assert Call.objects.get().event_id == "2"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,time,account\n1,2027-01-18,acme", "status"),
        ('[\n{"id": 1}\n]', "not JSON Lines"),
        ('{"events": [{"id": 1}]}', "not JSON Lines"),
    ],
)
def test_a_file_of_another_shape_is_refused_with_the_cause(load, text, cause):
    with pytest.raises(Refusal, match=cause):
        load(text)
