"""The questions that the key list answers."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import compress
from urllib.parse import unquote

from django.db.models import BooleanField, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet

from accounts import crypto
from accounts.models import ApiKey
from dashboard.alerts import key_rules
from dashboard.calls.keys import uses_of_key
from dashboard.calls.models import MonthTally
from dashboard.core.periods import month_of

UNUSED_AFTER = timedelta(days=30)
Status = ApiKey.Status


@dataclass(frozen=True, slots=True)
class Concern:
    label: str
    tone: str
    condition: Q


def concerns(now: datetime) -> dict[str, Concern]:
    """The reasons for which a key may need someone's attention."""
    moved = Q(status__in=(Status.ACTIVE, Status.REJECTED)) & ~Q(encrypted_secret="")
    moved &= ~Q(origin=F("account__provider__origin"))
    unused = Q(status=Status.ACTIVE, unused=True)
    return {
        "rejected": Concern("Rejected", "critical", Q(status=Status.REJECTED)),
        "moved": Concern("To enter again", "critical", moved),
        "expiring": Concern("Expiring or expired", "warning", key_rules.expiring(now.date())),
        "overdue": Concern("Due for rotation", "warning", key_rules.overdue(now.date())),
        "unrevoked": Concern("Retired, to revoke", "warning", Q(status=Status.RETIRED)),
        "unused": Concern(f"No calls in {UNUSED_AFTER.days} days", "unknown", unused),
    }


def concerns_of(keys: list[ApiKey], now: datetime) -> dict[int, dict[str, Concern]]:
    """Those that apply to each key, by its id."""
    found: dict[int, dict[str, Concern]] = {key.pk: {} for key in keys}
    every = concerns(now)
    answers = ApiKey.objects.filter(pk__in=found).values_list(
        "pk", *(ExpressionWrapper(each.condition, BooleanField()) for each in every.values())
    )
    for pk, *applies in answers:
        found[pk] = dict(compress(every.items(), applies))
    return found


def mark_unused(now: datetime) -> None:
    unused = set(ApiKey.objects.filter(_unused(now)).values_list("pk", flat=True))
    marked = set(ApiKey.objects.filter(unused=True).values_list("pk", flat=True))
    ApiKey.objects.filter(pk__in=unused - marked).update(unused=True)
    ApiKey.objects.filter(pk__in=marked - unused).update(unused=False)


def _unused(now: datetime) -> Q:
    """Only where keys were being reported all that time: silence alone proves nothing."""
    since = now - UNUSED_AFTER
    lately = Q(start__gte=month_of(since).start, last_at__gte=since)
    before = Q(start__range=(month_of(since, -1).start, since), first_at__lte=since)
    reports = MonthTally.objects.filter(account=OuterRef("account")).exclude(key="")
    covered = Exists(reports.filter(before)) & Exists(reports.filter(lately))
    old_enough = Q(status=Status.ACTIVE, issued_on__lte=since.date())
    return Q(old_enough, covered, ~Exists(uses_of_key().filter(lately)))


def polling_keys(keys: list[ApiKey]) -> set[int]:
    """The ids of the keys that polling uses now, in these keys' accounts."""
    pollable = ApiKey.objects.pollable().filter(account__in={key.account_id for key in keys})
    first = pollable.order_by("account_id", "position", "pk").distinct("account_id")
    return set(first.values_list("pk", flat=True))


def lagging(old: ApiKey, new: ApiKey) -> list[str]:
    """The applications whose latest reported call, of these two keys, was with the old one."""
    old_names, new_names = ({key.label, key.fingerprint} - {""} for key in (old, new))
    calls = MonthTally.objects.filter(account=old.account_id, key__in=old_names | new_names)
    latest = calls.order_by("application", "-last_at").distinct("application")
    rows = latest.values_list("application", "key")
    return [application or "(unnamed)" for application, name in rows if name in old_names]


def recognise(text: str) -> QuerySet[ApiKey]:
    """The keys that appear, whole or as fingerprints, in text such as a line of a log."""
    words = set()
    for spelling in (text, unquote(text)):
        for pattern in (r"\S+", r"""[^\s"'`,;&<>(){}\[\]\\]+""", r"[\w.+/~-]+=*", r"[\w-]+"):
            words.update(re.findall(pattern, spelling))
    words |= {re.split("[=:]", word, maxsplit=1)[-1] for word in words}
    words |= {word.rstrip(".") for word in words}
    words = {word for word in words if word and word.isascii() and word.isprintable()}
    marks = {crypto.fingerprint(word) for word in words}
    # Only what has a fingerprint's shape goes to the database as it was typed.
    marks |= {word for word in words if re.fullmatch(r"[0-9a-f]{16}", word)}
    return ApiKey.objects.filter(fingerprint__in=marks).select_related("account__provider")
