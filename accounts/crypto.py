"""Secrets at rest. Nothing decrypts by itself, so a secret is in memory only where it is used."""

import hashlib
from functools import cache

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from dashboard.core.refusal import Refusal


def encrypt(secret: str) -> str:
    return _cipher(*settings.ENCRYPTION_KEYS).encrypt(secret.encode()).decode()


def decrypt(ciphertext: str) -> str:
    try:
        return _cipher(*settings.ENCRYPTION_KEYS).decrypt(ciphertext).decode()
    except InvalidToken:
        raise Refusal("A stored secret was encrypted with a key that this install lacks.") from None


def fingerprint(secret: str) -> str:
    """Unkeyed, so that an application can work out its own key's fingerprint."""
    return hashlib.sha256(secret.encode()).hexdigest()[:16]


@cache
def _cipher(*keys: str) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys])
