"""The one list of keys: its rows, its filters and its export."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone

from accounts.models import ApiKey
from dashboard.calls.keys import KeyUse, key_uses
from dashboard.keys import inventory
from dashboard.keys.inventory import Concern
from dashboard.web.csv import csv_response

EXPORT_BATCH = 2000
EXPORT_COLUMNS = (
    *("account", "team", "label", "owner", "environment", "status", "needs_attention"),
    *("last_four", "fingerprint", "secret_stored", "used_for_polling", "issued_on", "expires_on"),
    *("verified_at", "last_used_at", "applications"),
)


@dataclass(frozen=True, slots=True)
class Standing:
    """What is known of a key beyond its own row."""

    concerns: dict[str, Concern]
    polls: bool
    use: KeyUse | None


def standings(keys: Iterable[ApiKey]) -> dict[int, Standing]:
    """By the key's id, in a fixed number of queries."""
    keys = list(keys)
    concerns = inventory.concerns_of(keys, timezone.now())
    polling, uses = inventory.polling_keys(keys), key_uses(keys)
    return {key.pk: Standing(concerns[key.pk], key.pk in polling, uses.get(key.pk)) for key in keys}


class KeyList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        found = standings(self.result_list)
        for key in self.result_list:
            key.standing = found[key.pk]

    def tiles(self) -> Iterator[dict[str, Any]]:
        """How many keys of the whole inventory need attention, for each reason."""
        chosen = self.params.get(ConcernFilter.parameter_name)
        for name, concern in inventory.concerns(timezone.now()).items():
            count = ApiKey.objects.filter(concern.condition).count()
            url = "?" if name == chosen else f"?{ConcernFilter.parameter_name}={name}"
            if count or name != "moved":
                yield {"concern": concern, "count": count, "url": url, "chosen": name == chosen}


class ConcernFilter(admin.SimpleListFilter):
    title = "needs"
    parameter_name = "needs"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.concerns = inventory.concerns(timezone.now())
        return [(name, concern.label) for name, concern in self.concerns.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        concern = self.concerns.get(self.value() or "")
        return queryset.filter(concern.condition) if concern else queryset


class SecretFilter(admin.SimpleListFilter):
    title = "secret"
    parameter_name = "stored"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Stored"), ("no", "Not stored")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "yes":
            return queryset.exclude(encrypted_secret="")
        return queryset.filter(encrypted_secret="") if self.value() == "no" else queryset


def export(keys: QuerySet[ApiKey]) -> StreamingHttpResponse:
    return csv_response(f"keys-{timezone.localdate()}.csv", EXPORT_COLUMNS, _export_rows(keys))


def _export_rows(keys: QuerySet[ApiKey]) -> Iterator[tuple[object, ...]]:
    ids = iter(list(keys.values_list("pk", flat=True)))
    while batch := list(islice(ids, EXPORT_BATCH)):
        found = ApiKey.objects.select_related("account").in_bulk(batch)
        known = standings(found.values())
        yield from (_export_row(found[pk], known[pk]) for pk in batch if pk in found)


def _export_row(key: ApiKey, standing: Standing) -> tuple[object, ...]:
    use = standing.use
    return (
        *(key.account.name, key.account.team, key.label, key.owner, key.environment, key.status),
        " ".join(standing.concerns),
        *(key.last_four, key.fingerprint),
        *("yes" if flag else "no" for flag in (key.encrypted_secret, standing.polls)),
        *(key.issued_on, key.expires_on, key.verified_at),
        *((use.last_at, ", ".join(use.applications)) if use else (None, None)),
    )
