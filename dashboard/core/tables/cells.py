"""Kinds of cell. A parser's ValueError names the cause and never quotes the cell."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

MAX_NAME = 200
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_INVISIBLE = re.compile(r"[\u200b\u2060\ufeff]")


class Ambiguous(ValueError):
    """The cell reads two ways, each under a convention that the rest of the file may show."""

    def __init__(self, cause: str, readings: Mapping[str, Any]) -> None:
        super().__init__(cause)
        self.readings = readings


@dataclass(frozen=True)
class Kind:
    """`convention` names the one that a cell proves its writer used, if it proves any."""

    parse: Callable[[str], Any]
    convention: Callable[[str], str | None] | None = None


@lru_cache(maxsize=1024)
def fold(text: str) -> str:
    """What is left of a heading or keyword without its case, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


@lru_cache(maxsize=32_768)
def name_identity(name: str) -> str:
    """The same for names that differ only in case, spacing or how accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", name).lower().split())


def choice(meanings: Mapping[str, Any]) -> Kind:
    folded = {fold(word): meaning for word, meaning in meanings.items()}

    def parse(text: str) -> Any:
        if fold(text) not in folded:
            raise ValueError(f"it must be one of: {', '.join(meanings)}")
        return folded[fold(text)]

    return Kind(parse)


@lru_cache(maxsize=32_768)
def parse_name(text: str) -> str:
    if _CONTROL.search(text):
        raise ValueError("it has a line break, a tab or another control character inside")
    name = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\xa0", " ").strip()
    if not name:
        raise ValueError("it has only invisible characters")
    if len(name) > MAX_NAME:
        raise ValueError(f"it is longer than {MAX_NAME} characters")
    return name


TEXT = Kind(str)
NAME = Kind(parse_name)
