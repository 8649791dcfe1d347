"""Whatever its cells hold, a file is imported or refused, and a second import adds nothing."""

import json
from contextlib import suppress
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dashboard.calls.models import Call, MonthTally
from dashboard.core.refusal import Refusal
from dashboard.usage.models import Day, Month
from tests.factories import make_account

TIME = "2027-01-17T08:00:00Z"
READING = {"time": TIME, "account": "acme", "quota": "search", "used": "5", "limit": "10"}
EVENT = {"id": "1", "time": TIME, "account": "acme", "status": "429", "code": "x", "key": "k"}
EVENT |= {"operation": "answer", "retry_after": "1", "job_id": "j", "job_state": "failed"}
NUMBERS = ["0", "-1", "200", "1,000", "1.5", "1e400", "1e-400", "NaN", "9" * 18, "unlimited"]
TIMES = ["0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00", "1/2/26", "1970-01-01", "2026-12-31"]
CELLS = st.sampled_from([*NUMBERS, *TIMES, "", "overage", "\0", "İ" * 200]) | st.text(max_size=5)
VALUES = CELLS | st.sampled_from([None, True, [], {}, "\ud800"]) | st.integers() | st.floats()

reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def rows(clean, cells):
    changes = st.dictionaries(st.sampled_from(sorted(clean)), cells, max_size=2)
    return st.lists(changes.map(clean.__or__), min_size=1, max_size=3)


def as_csv(table):
    lines = [table[0].keys(), *(row.values() for row in table)]
    return "\n".join(",".join(f'"{cell}"' for cell in line) for line in lines)


@pytest.fixture
def import_twice(db, clock, tmp_path):
    make_account("acme")

    def import_twice(command, text, models):
        path, stored = tmp_path / "file", []
        path.write_text(text, encoding="utf-8")
        with transaction.atomic():
            for _ in range(2):
                with suppress(Refusal):
                    call_command(command, path, stdout=StringIO(), stderr=StringIO())
                stored.append([sorted(map(repr, m.objects.values_list())) for m in models])
            transaction.set_rollback(True)
        assert stored[0] == stored[1]

    return import_twice


@reusing_fixtures
@given(rows(READING, CELLS).map(as_csv))
def test_any_history_is_imported_once_or_refused(import_twice, text):
    import_twice("import_history", text, [Day, Month])


@reusing_fixtures
@given(
    rows(EVENT, CELLS).map(as_csv)
    | rows(EVENT, VALUES).map(lambda events: "\n".join(map(json.dumps, events)))
)
def test_any_log_of_calls_is_imported_once_or_refused(import_twice, text):
    import_twice("import_events", text, [Call, MonthTally])
