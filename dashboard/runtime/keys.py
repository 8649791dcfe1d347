"""Generating an install's secrets once, and noticing when its encryption key is gone."""

import secrets

from cryptography.fernet import Fernet
from django.conf import settings

from dashboard.config import load_config
from dashboard.core.refusal import Refusal
from dashboard.runtime.home import Home


def settle_keys(*, database_is_new: bool) -> None:
    config, home = load_config(), Home(settings.HOME)
    if not (config.encryption_keys or home.encryption_keys()):
        if not database_is_new:
            raise Refusal(
                f"The encryption key is missing: put {home.encryption_key_file} back, "
                "or set QUOTABOARD_ENCRYPTION_KEYS."
            )
        home.save_encryption_keys([Fernet.generate_key().decode()])
    if not (config.secret_key or home.read("secret.key")):
        home.write("secret.key", secrets.token_urlsafe(50))
    settings.ENCRYPTION_KEYS = config.encryption_keys or home.encryption_keys()
    settings.SECRET_KEY = config.secret_key or home.read("secret.key")
