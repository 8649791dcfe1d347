"""Shares of calls, where 0.2% and 0.9% are far apart."""

from decimal import ROUND_DOWN, Context, Decimal

from django import template

from dashboard.core import wording
from dashboard.web.templatetags.quotaboard import UNKNOWN

register = template.Library()
_TWO_DIGITS = Context(prec=2, rounding=ROUND_DOWN)


@register.filter
def share(percent: Decimal | None) -> str:
    """0.042%, 1.9% or 12%. Rounded down, so that 100% means every call."""
    return UNKNOWN if percent is None else f"{wording.number(_TWO_DIGITS.plus(percent))}%"
