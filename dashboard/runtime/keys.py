"""Generating an install's secrets once, and noticing when its encryption key is gone."""

import secrets
from collections.abc import Iterator
from typing import Any

from cryptography.fernet import Fernet
from django.apps import apps
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from accounts import audit, crypto
from dashboard.config import load_config
from dashboard.core.refusal import Refusal
from dashboard.runtime.home import Home

LAST_RESORT = "If it is lost for good, run `quotaboard forget_secrets`."


def current_encryption_keys() -> list[str]:
    return load_config().encryption_keys or Home(settings.HOME).encryption_keys()


def settle_keys(*, database_is_new: bool) -> None:
    config, home = load_config(), Home(settings.HOME)
    if not current_encryption_keys():
        if not database_is_new:
            raise Refusal(
                f"The encryption key is missing: put {home.encryption_key_file} back, "
                f"or set QUOTABOARD_ENCRYPTION_KEYS. {LAST_RESORT}"
            )
        home.save_encryption_keys([Fernet.generate_key().decode()])
    if not (config.secret_key or home.secret_key()):
        home.save_secret_key(secrets.token_urlsafe(50))
    settings.ENCRYPTION_KEYS = current_encryption_keys()
    settings.SECRET_KEY = config.secret_key or home.secret_key()


def check_keys_fit() -> None:
    """Try the oldest and the newest secret of each kind, which a half-done rotation tells apart."""
    for rows, column in stored_secrets():
        values = rows.order_by("pk").values_list(column, flat=True)
        if not all(_is_readable(value) for value in (values.first(), values.last()) if value):
            from_file = not load_config().encryption_keys
            source = (
                Home(settings.HOME).encryption_key_file
                if from_file
                else "QUOTABOARD_ENCRYPTION_KEYS"
            )
            raise Refusal(
                f"The encryption key in {source} is not the one that this database's secrets "
                f"were stored with. {LAST_RESORT}"
            )


@transaction.atomic
def forget_unreadable_secrets() -> int:
    forgotten = 0
    for rows, column in stored_secrets():
        lost = [pk for pk, value in rows.values_list("pk", column) if not _is_readable(value)]
        audit.record(rows.filter(pk__in=lost), "update", "Erased a secret that no key could read")
        forgotten += rows.filter(pk__in=lost).update(**{column: ""})
    return forgotten


def stored_secrets() -> Iterator[tuple[QuerySet[Any], str]]:
    """Each column named `encrypted_*`, after the rows that have a value in it."""
    for model in apps.get_models():
        for field in model._meta.local_concrete_fields:
            if field.name.startswith("encrypted_"):
                yield model._base_manager.exclude(**{field.name: ""}), field.name


def _is_readable(ciphertext: str) -> bool:
    try:
        crypto.decrypt(ciphertext)
    except Refusal:
        return False
    return True
