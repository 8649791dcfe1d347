"""Connections to Postgres: Django's pooled ones, and a direct one for start-up."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from dashboard.core.refusal import Refusal

OLDEST_POSTGRES = 14
SETUP_LOCK = 0x51554F5441
# Without these, a server that vanishes from the network would hold a connection for hours.
PATIENCE = {
    "connect_timeout": 5,
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
# Reconnecting backs off without bound, so the pool gives up early and starts anew when asked.
POOL = {"min_size": 1, "max_size": 8, "timeout": 10, "max_idle": 300, "reconnect_timeout": 3}


def django_database(url: str) -> dict[str, Any]:
    parameters = _parameters(url)
    named = {"NAME": "dbname", "USER": "user", "PASSWORD": "password", "HOST": "host"}
    return {
        "ENGINE": "dashboard.runtime.backend",
        **{setting: parameters.pop(name, "") for setting, name in named.items()},
        "OPTIONS": {**parameters, "pool": POOL},
    }


def conninfo(url: str) -> str:
    return make_conninfo(**_parameters(url))


@contextmanager
def setup_lock(url: str) -> Iterator[psycopg.Connection[Any]]:
    """Let one process at a time, on any machine, change the schema or generate keys.

    The connection is direct because a pool reports any failure to connect as a time-out.
    """
    try:
        direct = psycopg.connect(conninfo(url), autocommit=True)
    except psycopg.OperationalError as error:
        raise Refusal(f"Cannot reach the database: {str(error).splitlines()[0]}") from None
    with direct:
        if direct.info.server_version < OLDEST_POSTGRES * 10_000:
            raise Refusal(f"The database must be Postgres {OLDEST_POSTGRES} or later.")
        if direct.info.parameter_status("server_encoding") != "UTF8":
            raise Refusal("The database must be created with ENCODING 'UTF8'.")
        allowed = direct.execute("SELECT has_schema_privilege(current_schema(), 'CREATE')")
        if allowed.fetchone() != (True,):
            raise Refusal("The database's user may not create tables; make it the owner.")
        direct.execute("SELECT pg_advisory_lock(%s)", [SETUP_LOCK])
        yield direct


def _parameters(url: str) -> dict[str, Any]:
    try:
        parameters = conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # whose text can quote the password
        parameters = None
    # A bare @ or / in the password moves a part of it to the host or port, which errors quote.
    if (
        parameters is None
        or re.match(r"[^/]*@", str(parameters.get("host")))
        or "@" in str(parameters.get("dbname"))
        or str(parameters.get("port", "")).strip("0123456789,")
    ):
        raise Refusal(
            "QUOTABOARD_DATABASE_URL: not a Postgres URL; percent-encode any password in it."
        )
    if "dbname" not in parameters:
        raise Refusal("QUOTABOARD_DATABASE_URL: must end with the name of a database.")
    return PATIENCE | parameters
