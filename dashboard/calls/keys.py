"""Matching the `key` of a report, a label or a fingerprint, with the key inventory."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Max, OuterRef, Q, QuerySet

from accounts.crypto import fingerprint
from accounts.models import ApiKey
from dashboard.calls.models import MonthTally

LONGEST_LABEL = 200
# Twenty letters and digits in a row, with both among them, are no name that a person chose.
_RANDOM = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])(?=[0-9]*+[A-Za-z])[A-Za-z0-9]{20}")


@dataclass(frozen=True, slots=True)
class KeyUse:
    last_at: datetime
    applications: list[str]


def key_uses(keys: Iterable[ApiKey]) -> dict[int, KeyUse]:
    """By the key's id, in one query. A key that no report names is absent."""
    keys = list(keys)
    rows = (
        MonthTally.objects.filter(account__in={key.account_id for key in keys})
        .exclude(key="")
        .values_list("account", "key", "application")
        .annotate(last=Max("last_at"))
    )
    seen = defaultdict(list)
    for account_id, name, application, last in rows:
        seen[account_id, name].append((application, last))
    return {
        key.pk: KeyUse(max(last for _, last in uses), sorted({name for name, _ in uses if name}))
        for key in keys
        if (uses := seen[key.account_id, key.label] + seen[key.account_id, key.fingerprint])
    }


def uses_of_key() -> QuerySet[MonthTally]:
    """For a subquery on ApiKeys."""
    named = Q(key=OuterRef("label")) | Q(key=OuterRef("fingerprint"))
    return MonthTally.objects.filter(named, account=OuterRef("account")).exclude(key="")


def labels(account_ids: Iterable[int]) -> dict[tuple[int, str], str]:
    """The label of each fingerprint in these accounts."""
    keys = ApiKey.objects.filter(account__in=set(account_ids)).exclude(fingerprint="")
    rows = keys.values_list("account", "fingerprint", "label")
    return {(account_id, mark): label for account_id, mark, label in rows}


def aliases(account_id: int, name: str) -> list[str]:
    """Every way in which reports may name this key."""
    return [name, *(mark for (_, mark), label in labels([account_id]).items() if label == name)]


def disguises(names: set[str]) -> dict[str, str]:
    """A fingerprint for each name that is a key itself, or looks like one."""
    if not (marks := {name: fingerprint(name.split()[-1]) for name in names if name.strip()}):
        return {}
    suspects = {name for name in marks if len(name) > LONGEST_LABEL or _RANDOM.search(name)}
    rows = ApiKey.objects.filter(Q(fingerprint__in=marks.values()) | Q(label__in=suspects))
    known = list(rows.values_list("fingerprint", "label"))
    stored = {mark for mark, _ in known}
    suspects -= {label for _, label in known}
    return {name: mark for name, mark in marks.items() if mark in stored or name in suspects}
