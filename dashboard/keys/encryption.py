"""Replacing the key that encrypts stored secrets.

The new key is saved beside the old ones before any row changes, so that every row can be read at
every moment, by this process and by any other.
"""

from dataclasses import dataclass
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from dashboard.config import load_config
from dashboard.core.refusal import Refusal
from dashboard.runtime.home import Home
from dashboard.runtime.keys import stored_secrets
from dashboard.runtime.locks import locked
from dashboard.usage import sql

BATCH = 500


@dataclass(slots=True)
class Tally:
    rewritten: int = 0
    unreadable: int = 0


def rotate() -> int:
    """Returns how many secrets were rewritten. Keys from the environment are used as they are."""
    home = Home(settings.HOME)
    with locked(home.path / ".rotation.lock"):
        if not (keys := load_config().encryption_keys):
            keys = [Fernet.generate_key().decode(), *home.encryption_keys()]
            home.save_encryption_keys(keys)
        return _rewrite_all(keys)


def drop_old_keys() -> int:
    """Keep only the newest key, once nothing needs another. Returns how many were dropped."""
    if load_config().encryption_keys:
        raise Refusal("The keys come from QUOTABOARD_ENCRYPTION_KEYS. Remove the old ones there.")
    home = Home(settings.HOME)
    with locked(home.path / ".rotation.lock"):
        keys = home.encryption_keys()
        _rewrite_all(keys)
        home.save_encryption_keys(keys[:1])
        return len(keys) - 1


def _rewrite_all(keys: list[str]) -> int:
    ciphers, tally = [Fernet(key) for key in keys], Tally()
    for rows, column in stored_secrets():
        ids = list(rows.values_list("pk", flat=True))
        for start in range(0, len(ids), BATCH):
            _rewrite(rows.filter(pk__in=ids[start : start + BATCH]), column, ciphers, tally)
    if tally.unreadable:
        raise Refusal(
            f"Stored secrets that no key of this install can read: {tally.unreadable:,}. The rest "
            "now use the newest key. Put the missing key back, or enter those secrets again."
        )
    return tally.rewritten


@transaction.atomic
def _rewrite(rows: QuerySet[Any], column: str, ciphers: list[Fernet], tally: Tally) -> None:
    changed = []
    for row in rows.only(column).order_by("pk").select_for_update(no_key=True):
        ciphertext = getattr(row, column)
        if _opens(ciphers[0], ciphertext):
            continue
        try:
            setattr(row, column, MultiFernet(ciphers).rotate(ciphertext).decode())
            changed.append(row)
        except InvalidToken:
            tally.unreadable += 1
    sql.update(changed, [column])
    tally.rewritten += len(changed)


def _opens(cipher: Fernet, ciphertext: str) -> bool:
    try:
        cipher.decrypt(ciphertext)
    except InvalidToken:
        return False
    return True
