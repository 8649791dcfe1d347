from decimal import Decimal

import orjson
import pytest

from dashboard.core import document


@pytest.mark.parametrize(
    ("amount", "written"),
    [("7.6", "7.60"), ("0.0050", "0.005"), ("1E+3", "1000.00"), ("1E+30", f"{10**30}.00")],
)
def test_money_has_cents_and_is_never_rounded(amount, written):
    assert document.money(Decimal(amount)) == written


def test_one_absurd_forecast_cannot_fail_everyones_document():
    assert orjson.loads(orjson.dumps(document.amount(Decimal("1E+30")))) == 1e30
