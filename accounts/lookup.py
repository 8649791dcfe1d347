import re

from django.db.models import Value
from django.db.models.functions import Lower

from accounts.models import Account
from dashboard.core.refusal import Refusal

# A NUL, or a byte of an argument that was not UTF-8.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def account_named(name: str) -> Account:
    """In any letter case."""
    folded = Account.objects.alias(folded=Lower("name"))
    named = folded.filter(folded=Lower(Value(name.strip())))
    if UNSTORABLE.search(name) or not (account := named.first()):
        raise Refusal(f"There is no account named {name[:200]!r}.")
    return account
