"""The folder that holds an install's secrets, embedded database and collected static files."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from dashboard.config import parse_encryption_keys
from dashboard.core.refusal import Refusal


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def encryption_key_file(self) -> Path:
        return self.path / "encryption.key"

    @property
    def up_lock(self) -> Path:
        """Shared by every `up` that runs on this home."""
        return self.path / ".up.lock"

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(f"Cannot use {self.path} as the home: {error.strerror}.") from None

    def encryption_keys(self) -> list[str]:
        """Newest first; empty before the first start."""
        try:
            return parse_encryption_keys(self.read(self.encryption_key_file.name))
        except ValueError as error:
            raise Refusal(f"{self.encryption_key_file} is damaged: {error}.") from None

    def save_encryption_keys(self, keys: list[str]) -> None:
        self.write(self.encryption_key_file.name, "\n".join(keys))

    def secret_key(self) -> str:
        return self.read("secret.key")

    def save_secret_key(self, key: str) -> None:
        self.write("secret.key", key)

    def read(self, name: str) -> str:
        try:
            return (self.path / name).read_text(encoding="utf-8-sig").strip()
        except (FileNotFoundError, NotADirectoryError):
            return ""

    def write(self, name: str, text: str) -> None:
        self.create()
        with replacing(self.path / name) as file:
            file.write(f"{text}\n".encode())
            if os.geteuid() == 0:  # a command under sudo must not lock the home's owner out
                os.fchown(file.fileno(), self.path.stat().st_uid, -1)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a private file that appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
