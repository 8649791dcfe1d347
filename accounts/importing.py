"""Adding a list of accounts and keys: all of it or none, and nothing the second time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import IntegrityError, models, transaction

from accounts import audit, crypto
from accounts.models import Account, ApiKey, Provider
from accounts.models.key import clean_secret
from accounts.models.provider import origin_of
from dashboard.core.refusal import Refusal
from dashboard.core.tables import refusal
from dashboard.core.tables.accounts import KeyRow
from dashboard.core.tables.cells import name_identity

KEY_DETAILS = ("label", "owner", "environment", "issued_on", "expires_on")
BATCH = 1000


@dataclass(frozen=True, slots=True)
class Summary:
    accounts_added: int
    keys_added: int
    updated: int


def import_accounts(rows: Iterable[KeyRow]) -> Summary:
    rows = list(rows)  # a file that is too long is refused before the slow part
    try:
        with transaction.atomic():
            plan = _Plan()
            for row in rows:
                plan.take(row)
            if not plan.lines:
                raise Refusal("The file has a header but no accounts.")
            return plan.save()
    except IntegrityError:
        raise Refusal("Accounts or keys were changed during the import. Run it again.") from None


class _Plan:
    """The inventory as it will be, built in memory so that a refusal leaves nothing behind."""

    def __init__(self) -> None:
        providers = Provider.objects.in_bulk()
        accounts = Account.objects.in_bulk()
        self.providers = {each.usage_url: each for each in providers.values()}
        self.accounts = {name_identity(each.name): each for each in accounts.values()}
        self.keys: dict[str, ApiKey] = {}
        self.keys_of: dict[str, list[ApiKey]] = defaultdict(list)
        for account in accounts.values():
            account.provider = providers[account.provider_id]
        for key in ApiKey.objects.filter(account_id__in=accounts).order_by("position"):
            key.account = accounts[key.account_id]
            self.keys[key.fingerprint] = key
            self.keys_of[key.account.name].append(key)
        self.spellings: dict[tuple[str, str], str] = {}
        for account in accounts.values():
            self._usual("team", account.team)
        for key in self.keys.values():
            self._usual("environment", key.environment)
        self.encrypt = crypto.encrypter()
        self.provider_names = {each.name for each in providers.values()}
        self.added: dict[type[models.Model], list[Any]] = {Provider: [], Account: [], ApiKey: []}
        self.updated: dict[models.Model, set[str]] = defaultdict(set)
        # The line that first gave each thing, and each of its details.
        self.lines: dict[tuple[int, str], int] = {}

    def take(self, row: KeyRow) -> None:
        row = row._replace(
            team=self._usual("team", row.team),
            environment=self._usual("environment", row.environment),
        )
        account = self._account(row)
        self._describe(account, {"team": row.team}, row)
        if sending := _way_of_sending(row):
            self._set_sending(account.provider, sending, row)
        self._describe(self._key(account, row), {n: getattr(row, n) for n in KEY_DETAILS}, row)

    def _usual(self, column: str, name: str | None) -> str | None:
        """One spelling for each, since alerts are routed by team and keys filtered by both."""
        return name and self.spellings.setdefault((column, name_identity(name).rstrip(".")), name)

    def _account(self, row: KeyRow) -> Account:
        if (account := self.accounts.get(name_identity(row.name))) is None:
            account = Account(name=row.name, provider=self._provider(row))
            self.accounts[name_identity(row.name)] = account
            self.added[Account].append(account)
        first = self.lines.setdefault((id(account), ""), row.line)
        if account.provider.usage_url != row.usage_url:
            where = "stored. Change it on its provider's page" if account.pk else f"on line {first}"
            raise refusal(row.line, "base_url", f"this account has another URL {where}")
        return account

    def _provider(self, row: KeyRow) -> Provider:
        if (provider := self.providers.get(row.usage_url)) is None:
            _check(Provider, "usage_url", row.usage_url, row, "base_url")
            name = host = urlsplit(row.usage_url).netloc[:150]
            if name in self.provider_names:
                name = f"{host} ({crypto.fingerprint(row.usage_url)[:8]})"
            self.provider_names.add(name)
            provider = Provider(name=name, usage_url=row.usage_url, origin=origin_of(row.usage_url))
            self.providers[row.usage_url] = provider
            self.added[Provider].append(provider)
        return provider

    def _set_sending(self, provider: Provider, sending: dict[str, str], row: KeyRow) -> None:
        column = "auth_parameter" if row.auth_parameter else "auth_header"
        first = self.lines.setdefault((id(provider), ""), row.line)
        for name, value in sending.items():
            _check(Provider, name, value, row, name if name == "auth_prefix" else column)
            if not provider.pk and first == row.line:
                setattr(provider, name, value)
            elif getattr(provider, name).lower() != value.lower():
                where = "its provider's page" if provider.pk else f"line {first}"
                raise refusal(row.line, column, f"{where} sends keys to this URL in another way")

    def _key(self, account: Account, row: KeyRow) -> ApiKey:
        try:
            secret = clean_secret(row.api_key)
        except Refusal as fault:
            raise refusal(row.line, "api_key", str(fault)) from None
        if (key := self.keys.get(crypto.fingerprint(secret))) is None:
            others = self.keys_of[account.name]
            position = others[-1].position + 1 if others else 0
            key = ApiKey(account=account, label=f"key {len(others) + 1}", position=position)
            key.set_secret(secret, store=False)
            key.encrypted_secret = self.encrypt(secret)
            others.append(key)
            self.keys[key.fingerprint] = key
            self.added[ApiKey].append(key)
        first = self.lines.setdefault((id(key), ""), row.line)
        if key.account is not account:
            where = 'stored. "Whose key is this?" tells which' if key.pk else f"on line {first}"
            raise refusal(row.line, "api_key", f"another account has this key {where}")
        if key.needs_entering_again or (key.in_service and not key.encrypted_secret):
            key.encrypted_secret, key.origin = self.encrypt(secret), account.provider.origin
            self.updated[key] |= {"encrypted_secret", "origin"}
        return key

    def _describe(self, thing: models.Model, details: Mapping[str, Any], row: KeyRow) -> None:
        """An empty cell leaves a detail as it is."""
        for name, value in details.items():
            if value is None:
                continue
            first = self.lines.setdefault((id(thing), name), row.line)
            if getattr(thing, name) == value:
                continue
            if first != row.line:
                cause = f"line {first} gives this {thing._meta.verbose_name} another {name}"
                raise refusal(row.line, name, cause)
            _check(type(thing), name, value, row, name)
            setattr(thing, name, value)
            if thing.pk:
                self.updated[thing].add(name)

    def save(self) -> Summary:
        for model, things in self.added.items():
            model._default_manager.bulk_create(things, batch_size=BATCH)
            audit.record(things, "create", note="Imported")
        alike = defaultdict(list)
        for thing, names in self.updated.items():
            alike[type(thing), tuple(sorted(names))].append(thing)
        for (model, fields), things in alike.items():
            # An upsert, since bulk_update takes twenty times as long.
            model._default_manager.bulk_create(
                things, BATCH, update_conflicts=True, update_fields=fields, unique_fields=["pk"]
            )
            audit.record(things, "update", note=f"Imported: {_in_words(fields)}")
        return Summary(len(self.added[Account]), len(self.added[ApiKey]), len(self.updated))


def _in_words(fields: Iterable[str]) -> str:
    named = (name.removeprefix("encrypted_") for name in fields if name != "origin")
    return ", ".join(named).replace("_", " ")


def _way_of_sending(row: KeyRow) -> dict[str, str] | None:
    if row.auth_parameter and (row.auth_header or row.auth_prefix):
        raise refusal(row.line, "auth_parameter", "a key goes in a header or a parameter, not both")
    if row.auth_parameter:
        return {"auth_style": "query", "auth_name": row.auth_parameter, "auth_prefix": ""}
    if not (row.auth_header or row.auth_prefix):
        return None
    name = row.auth_header or "Authorization"
    prefix = row.auth_prefix or ("Bearer" if name.lower() == "authorization" else "")
    prefix = "" if prefix.lower() == "none" else prefix
    return {"auth_style": "header", "auth_name": name, "auth_prefix": prefix}


def _check(model: type[models.Model], name: str, value: Any, row: KeyRow, column: str) -> None:
    try:
        model._meta.get_field(name).run_validators(value)  # type: ignore[union-attr]
    except ValidationError as fault:
        raise refusal(row.line, column, fault.messages[0]) from None
