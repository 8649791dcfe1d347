import json
from io import StringIO
from random import Random

import pytest
from django.core.management import call_command

from dashboard.core.refusal import Refusal
from tests.core.forecast.traffic import feb, history, office, steady


@pytest.fixture
def forecast(tmp_path):
    def run(*rows):
        path, out = tmp_path / "history.csv", StringIO()
        path.write_text("\n".join(["time,account,quota,used,limit", *rows]))
        call_command("forecast", path, stdout=out)
        return [json.loads(line) for line in out.getvalue().splitlines()]

    return run


def rows(subject, points, limit=""):
    return [f"{point.at.isoformat()},{subject},{round(point.used)},{limit}" for point in points]


def test_each_quota_is_forecast_as_of_its_own_last_row_in_any_order(forecast):
    """F3"""
    lines = rows("b,search", history(steady, feb(15)), 2050)
    lines += rows("a,answers", history(office, feb(8)))
    Random(1).shuffle(lines)
    answers, search = forecast(*lines, lines[0])
    assert (answers["account"], answers["quota"], answers["limit"]) == ("a", "answers", None)
    assert answers["projected"] == pytest.approx(16_000, rel=0.01)
    assert search["low"] < search["projected"] == 2800 < search["high"]
    assert search["runs_out_at"].startswith("2027-02-21")


def test_too_early_is_null(forecast):
    """F1"""
    [line] = forecast("2027-02-01T00:05Z,acme,search,20,1000")
    assert (line["projected"], line["low"], line["high"]) == (None, None, None)


def test_a_total_stamped_at_the_months_last_midnight_belongs_to_that_month(forecast):
    [line] = forecast(*rows("acme,search", history(steady, feb(1))))
    assert line["projected"] == line["high"] == 3100


def test_rows_that_disagree_are_refused(forecast):
    with pytest.raises(Refusal, match="Lines 2 and 3 give different values"):
        forecast("2027-02-03,acme,search,20,1000", "2027-02-03,acme,search,30,1000")


def test_a_file_without_readings_is_refused(forecast):
    with pytest.raises(Refusal, match="no readings"):
        forecast()
