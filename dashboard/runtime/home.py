"""The folder that holds an install's secrets, embedded database and collected static files."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from dashboard.config import parse_encryption_keys
from dashboard.core.refusal import Refusal


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def encryption_key_file(self) -> Path:
        return self.path / "encryption.key"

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

    def read(self, name: str) -> str:
        try:
            return (self.path / name).read_text(encoding="utf-8-sig").strip()
        except (FileNotFoundError, NotADirectoryError):
            return ""

    def write(self, name: str, text: str) -> None:
        """Replace a private file in one step, so that a crash leaves the old or the new."""
        self.create()
        with tempfile.NamedTemporaryFile("w", dir=self.path, delete=False) as draft:
            draft.write(text + "\n")
            draft.flush()
            os.fsync(draft.fileno())
        if os.geteuid() == 0:  # a command under sudo must not lock the home's owner out
            os.chown(draft.name, self.path.stat().st_uid, -1)
        Path(draft.name).replace(self.path / name)
