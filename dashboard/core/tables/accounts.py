"""A list of accounts and their keys, one row for each key."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from dashboard.core.origins import check_url
from dashboard.core.redaction import DISTINCTIVE_LENGTH
from dashboard.core.refusal import Refusal
from dashboard.core.tables import DATE, NAME, TEXT, Column, Kind, read_table, refusal
from dashboard.core.tables.cells import fold

MAX_ROWS = 100_000
MAX_BYTES = 100_000_000
USAGE_PATH = "/v1/usage"
_SPREADSHEET_DAMAGE = re.compile(r"\d([.,]\d+)?E\+\d+|#[A-Z/0]+[!?]?|[nN]/[aA]")


class KeyRow(NamedTuple):
    """`usage_url` is whole. An empty cell is None."""

    line: int
    name: str
    usage_url: str
    api_key: str
    label: str | None
    owner: str | None
    environment: str | None
    issued_on: date | None
    expires_on: date | None
    team: str | None
    auth_header: str | None
    auth_prefix: str | None
    auth_parameter: str | None


@lru_cache(maxsize=256)
def _base_url(text: str) -> str:
    try:
        check_url(text)
    except Refusal as fault:
        raise ValueError(f"t{str(fault)[1:]}") from None
    if "?" in text or "#" in text:
        raise ValueError("the URL must not have a ? or # part")
    parts = urlsplit(text)
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def _path(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text) or re.search(r"[\\#]|://", text):
        raise ValueError(f"it must be a path such as {USAGE_PATH}")
    return "/" + text.lstrip("/")


def _key(text: str) -> str:
    if _SPREADSHEET_DAMAGE.fullmatch(text):
        raise ValueError("a spreadsheet has replaced the key. Format the column as text")
    return text


def _expiry(text: str) -> date | None:
    return None if fold(text) in ("never", "none", "na", "") else DATE.parse(text)


COLUMNS = (
    Column("name", NAME, ("account", "account_name")),
    Column("base_url", Kind(_base_url), ("url",)),
    Column("api_key", Kind(_key), ("key",)),
    Column("label", NAME, ("key_label", "key_name"), optional=True),
    Column("owner", NAME, optional=True),
    Column("environment", NAME, ("env",), optional=True),
    Column("issued_on", DATE, ("issued", "issued_at", "created", "created_at"), optional=True),
    Column(
        "expires_on",
        Kind(_expiry, DATE.convention),
        ("expiry", "expiry_date", "expires", "expires_at", "expiration", "expiration_date"),
        optional=True,
    ),
    Column("team", NAME, optional=True),
    Column("auth_header", TEXT, optional=True),
    Column("auth_prefix", TEXT, optional=True),
    Column("auth_parameter", TEXT, optional=True),
    Column("usage_path", Kind(_path), optional=True),
)


def read_accounts(path: Path) -> Iterator[KeyRow]:
    table = read_table(path, COLUMNS, max_bytes=MAX_BYTES)
    for count, (line, values) in enumerate(table, 1):
        if count > MAX_ROWS:
            raise Refusal(f"The file has more than {MAX_ROWS:,} rows. Split it.")
        _check_key_stays_secret(line, values)
        name, base_url, *others, usage_path = values
        if usage_path is None:  # People paste the whole URL, or the API's root.
            base_url, usage_path = re.sub(r"(?<!/)/v1(/usage)?$", "", base_url), USAGE_PATH
        yield KeyRow(line, name, base_url + usage_path, *others)


def _check_key_stays_secret(line: int, values: list[object]) -> None:
    cells = {column.name: value for column, value in zip(COLUMNS, values, strict=True)}
    key = str(cells.pop("api_key"))
    for name, value in cells.items():
        if len(key) >= 2 * DISTINCTIVE_LENGTH and isinstance(value, str) and key in value:
            raise refusal(line, name, "it contains the key, and this column is not kept secret")
