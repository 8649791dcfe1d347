"""The backup file: a zip of a manifest and each table's rows in Postgres's COPY text format.

It holds no SQL, so it loads into any supported Postgres, and into later releases' migrations.
"""

import base64
import getpass
import os
import sys
from typing import Literal, Self

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from pydantic import BaseModel

from dashboard.core.refusal import Refusal

MANIFEST = "manifest.json"
PASSPHRASE_VARIABLE = "QUOTABOARD_BACKUP_PASSPHRASE"


class Keys(BaseModel):
    encryption: list[str]
    signing: str


class SealedKeys(BaseModel):
    salt: str
    token: str

    @classmethod
    def seal(cls, keys: Keys, passphrase: str) -> Self:
        salt = os.urandom(16).hex()
        token = _cipher(passphrase, salt).encrypt(keys.model_dump_json().encode())
        return cls(salt=salt, token=token.decode())

    def unseal(self, passphrase: str) -> Keys:
        try:
            return Keys.model_validate_json(_cipher(passphrase, self.salt).decrypt(self.token))
        except InvalidToken:
            raise Refusal("That is not this backup's passphrase.") from None


class Table(BaseModel):
    name: str
    columns: list[str]
    # The highest id ever given. A deleted row's must not return: channels and the trail hold ids.
    last_id: int | None = None

    @property
    def member(self) -> str:
        return f"tables/{self.name}.tsv"


class Manifest(BaseModel):
    format: Literal[1] = 1
    migrations: list[tuple[str, str]]
    tables: list[Table]
    keys: SealedKeys | None  # absent from the copy taken before migrating


def ask_passphrase(*, twice: bool) -> str:
    if passphrase := os.environ.get(PASSPHRASE_VARIABLE):
        return passphrase
    if not sys.stdin.isatty():
        raise Refusal(f"Set {PASSPHRASE_VARIABLE}: there is no terminal to ask for it on.")
    try:
        if not (passphrase := getpass.getpass("Backup passphrase: ")):
            raise EOFError
        if twice and getpass.getpass("Again: ") != passphrase:
            raise Refusal("The two passphrases differ.")
    except EOFError:
        raise Refusal("No passphrase was given.") from None
    return passphrase


def _cipher(passphrase: str, salt: str) -> Fernet:
    stretch = Scrypt(salt=salt.encode(), length=32, n=2**17, r=8, p=1)
    return Fernet(base64.urlsafe_b64encode(stretch.derive(os.fsencode(passphrase))))
