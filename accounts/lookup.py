from django.db.models import Value
from django.db.models.functions import Lower

from accounts.models import Account
from dashboard.core.refusal import Refusal


def account_named(name: str) -> Account:
    """In any letter case."""
    folded = Account.objects.alias(folded=Lower("name"))
    account = None if "\0" in name else folded.filter(folded=Lower(Value(name.strip()))).first()
    if account is None:
        raise Refusal(f"There is no account named {name[:200]!r}.")
    return account
