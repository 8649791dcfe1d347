import json

import pytest
from django.core.management import call_command

from dashboard.core.refusal import Refusal

BODY = {
    "month": "2027-01",
    "search": {"used": 412, "limit": 1000},
    "overage": {"accrued_cents": 763, "cap": 2000, "currency": "eur"},
    "api_key": "sk-marker-123",
    "callers": [{"id": "owner@example.com", "used": 3}],
}


@pytest.fixture
def read_usage(tmp_path, capsys):
    def run(body, *options, encoding="utf-8"):
        (tmp_path / "usage.json").write_text(json.dumps(body), encoding)
        call_command("read_usage", str(tmp_path / "usage.json"), *options)
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_prints_the_reading_and_what_is_left_and_no_secret(read_usage, encoding):
    printed = read_usage(BODY, encoding=encoding)
    result = json.loads(printed)
    assert result["period"] == {"start": "2027-01-01T00:00:00Z", "end": "2027-02-01T00:00:00Z"}
    assert result["quotas"]["search"].items() >= {"used": 412, "limit": 1000}.items()
    assert result["overage"].items() >= {"spend": "7.63", "cap": None, "currency": "EUR"}.items()
    assert "overage.cap" in " ".join(result["questions"])
    assert "marker" not in printed
    assert "owner@" not in printed


def test_its_output_can_be_corrected_and_given_back(read_usage, tmp_path):
    result = json.loads(read_usage(BODY))
    result["mapping"]["overage"]["cap"] = "overage.cap"
    (tmp_path / "mapping.json").write_text(json.dumps(result))
    again = json.loads(read_usage(BODY, "--mapping", str(tmp_path / "mapping.json")))
    assert again["overage"]["cap"] == "20.00"


def test_it_refuses_and_names_the_fields_that_it_could_not_place(read_usage):
    with pytest.raises(Refusal, match=r"search\.total"):
        read_usage({"search": {"used": 1, "total": 5}})
