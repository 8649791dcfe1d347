"""The QUOTABOARD_* environment variables."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import SplitResult, urlsplit

import platformdirs
from cryptography.fernet import Fernet
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from dashboard.core.refusal import Refusal

PREFIX = "QUOTABOARD_"
SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
SCHEMES = {
    "url": ("https", "http"),
    "database_url": ("postgresql", "postgres"),
    "broker_url": ("redis", "rediss", "amqp", "amqps"),
    "email_url": tuple(SMTP_PORTS),
    "heartbeat_url": ("https", "http"),
    "pagerduty_url": ("https", "http"),
    "oidc_issuer": ("https", "http"),
}

Days = Annotated[int, Field(ge=1, le=36_500)]


class Config(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, str_strip_whitespace=True
    )

    home: Path = platformdirs.user_data_path("quotaboard")
    url: str = ""
    database_url: str = Field("", repr=False)
    broker_url: str = Field("", repr=False)
    encryption_keys: Annotated[list[str], NoDecode] = Field([], repr=False)
    secret_key: str = Field("", repr=False)

    poll_seconds: int = Field(60, ge=1, le=86_400)
    remind_minutes: int = Field(240, ge=1, le=525_600)
    snapshot_days: Days = 7
    history_days: Days = 90
    event_days: Days = 14

    email_url: str = Field("", repr=False)
    email_from: str = ""
    heartbeat_url: str = Field("", repr=False)
    pagerduty_url: str = "https://events.pagerduty.com/v2/enqueue"

    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: str = Field("", repr=False)
    oidc_name: str = "single sign-on"

    demo: bool = False

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @field_validator(*SCHEMES)
    @classmethod
    def _well_formed(cls, url: str, info: Any) -> str:
        schemes = SCHEMES[info.field_name]
        if url and not url.startswith(tuple(f"{scheme}://" for scheme in schemes)):
            raise ValueError("must start with " + " or ".join(f"{s}://" for s in schemes))
        # libpq has a grammar of its own, with sockets and lists of hosts.
        if url and info.field_name != "database_url" and not _has_address(url):
            raise ValueError("needs a host and a valid port; percent-encode any password in it")
        return url

    @field_validator("url")
    @classmethod
    def _origin(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.path.strip("/") or parts.query or parts.fragment or parts.username:
            raise ValueError("must be a scheme and a host alone, as in https://quota.example.com")
        return url.rstrip("/").lower()

    @field_validator("encryption_keys", mode="before")
    @classmethod
    def _fernet_keys(cls, value: str | list[str]) -> list[str]:
        return parse_encryption_keys(value) if isinstance(value, str) else value

    @property
    def smtp(self) -> SplitResult:
        return urlsplit(self.email_url)


def _has_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:  # whose text can quote a part of the password
        return False


def parse_encryption_keys(text: str) -> list[str]:
    keys = text.replace(",", " ").split()
    try:
        for key in keys:
            Fernet(key)
    except ValueError:
        raise ValueError("each key must be 32 bytes in URL-safe base64") from None
    return keys


def load_config() -> Config:
    try:
        return Config()
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise Refusal(f"{PREFIX}{str(fault['loc'][0]).upper()}: {cause}.") from None
