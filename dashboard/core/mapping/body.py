"""From the text of a response to JSON values, with no digit lost."""

import json
from decimal import Decimal

from dashboard.core.refusal import Refusal

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
MAX_DIGITS = 400  # Any double fits.
TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep."


class Unreadable(Refusal):
    """A body that gives no reading. The message names fields, and never quotes their text."""


def parse_body(text: str | bytes) -> object:
    """Numbers with a fraction come back as Decimal, and whole ones as int."""
    if len(text) > MAX_BYTES:
        raise Unreadable("The JSON is larger than 1 MB.")
    try:
        body = json.loads(text, parse_float=_decimal, parse_constant=Decimal)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise Unreadable(f"This is not JSON: {error.msg} ({place}).") from None
    except UnicodeDecodeError:
        raise Unreadable("This is not JSON: the text is not UTF-8.") from None
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except (ValueError, ArithmeticError):
        raise Unreadable("The JSON holds a number with too many digits.") from None
    _check_depth(body)
    return body


def _decimal(text: str) -> Decimal:
    number = Decimal(text)
    if len(text) > MAX_DIGITS or abs(number.adjusted()) > MAX_DIGITS:
        raise ValueError
    return number


def _check_depth(body: object) -> None:
    level = [body] if isinstance(body, (dict, list)) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise Unreadable(TOO_DEEP)
