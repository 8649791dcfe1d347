"""Secrets at rest. Nothing decrypts by itself, so a secret is in memory only where it is used."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from dashboard.config import load_config
from dashboard.core.refusal import Refusal
from dashboard.runtime.home import Home


def encrypt(secret: str) -> str:
    return encrypter()(secret)


def encrypter() -> Callable[[str], str]:
    """For many secrets in a row: it looks up the newest key only once."""
    cipher = _latest_cipher()
    return lambda secret: cipher.encrypt(secret.encode()).decode()


def decrypt(ciphertext: str) -> str:
    with suppress(InvalidToken):
        return _cipher(*settings.ENCRYPTION_KEYS).decrypt(ciphertext).decode()
    try:
        return _latest_cipher().decrypt(ciphertext).decode()
    except InvalidToken:
        raise Refusal("A stored secret was encrypted with a key that this install lacks.") from None


def fingerprint(secret: str) -> str:
    """Unkeyed, so that an application can work out its own key's fingerprint."""
    return hashlib.sha256(secret.encode()).hexdigest()[:16]


def _latest_cipher() -> MultiFernet:
    """The home's key may have been rotated since this process started."""
    if not _environment_has_keys():
        settings.ENCRYPTION_KEYS = Home(settings.HOME).encryption_keys() or settings.ENCRYPTION_KEYS
    return _cipher(*settings.ENCRYPTION_KEYS)


@cache
def _environment_has_keys() -> bool:
    return bool(load_config().encryption_keys)


@cache
def _cipher(*keys: str) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys])
