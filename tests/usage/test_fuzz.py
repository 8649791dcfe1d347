"""Any numbers that the mapping accepts, at any time of the month, through the whole pipeline."""

from io import StringIO

import pytest
from django.core.management import call_command
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dashboard import pipeline
from tests.factories import poll_all, watch

AMOUNTS = st.sampled_from([0, 0.000001, 1, 900, 1000, 10**15 - 1])
GAPS = st.sampled_from([1, 119, 3600, 86_400, 4 * 86_400, 30 * 86_400])
BODIES = st.fixed_dictionaries(
    {
        "search": st.fixed_dictionaries({"used": AMOUNTS, "limit": AMOUNTS | st.none()}),
        "overage": st.fixed_dictionaries(
            {"enabled": st.booleans(), "spend": AMOUNTS, "cap": AMOUNTS | st.none()}
        ),
    },
    optional={"period_start": st.sampled_from(["2027-01-01", "2027-01-15", "2027-02-01"])},
)
MAPPING = {
    "quotas": [{"name": "search", "used": "search.used", "limit": "search.limit"}],
    "overage": {name: f"overage.{name}" for name in ("enabled", "spend", "cap")}
    | {"unit": "major"},
    "period": {"start": "period_start || `null`"},
}


@pytest.mark.django_db
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    start=st.sampled_from(["2027-01-01", "2027-01-18", "2027-01-31 23:58"]),
    script=st.lists(st.tuples(GAPS, BODIES), min_size=1, max_size=5),
)
def test_no_run_of_readings_causes_a_fault(vendor, clock, caplog, start, script):
    clock(start)
    caplog.clear()
    vendor.customers.clear()
    with transaction.atomic():
        acme = watch(vendor)
        acme.row.provider.mapping = MAPPING
        acme.row.provider.save()
        for seconds, body in script:
            clock(seconds=seconds)
            acme.reply(200, body)
            poll_all()
            pipeline.learn()
            call_command("status", stdout=StringIO())
            call_command("status", "--json", stdout=StringIO())
        transaction.set_rollback(True)
    assert [record for record in caplog.records if record.exc_info] == []
