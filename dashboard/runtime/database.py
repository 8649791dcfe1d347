"""From a Postgres URL to Django's description of it."""

from typing import Any

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from dashboard.core.refusal import Refusal

# Without these, a server that vanishes from the network would hold a connection for hours.
PATIENCE = {
    "connect_timeout": 5,
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
# Reconnecting backs off without bound, so the pool gives up early and starts anew when asked.
POOL = {"min_size": 1, "max_size": 8, "timeout": 10, "max_idle": 60, "reconnect_timeout": 3}


def django_database(url: str) -> dict[str, Any]:
    try:
        parameters = conninfo_to_dict(url)
    except ProgrammingError:  # whose text can quote the password
        raise Refusal(
            "QUOTABOARD_DATABASE_URL: not a Postgres URL; percent-encode any password in it."
        ) from None
    if "dbname" not in parameters:
        raise Refusal("QUOTABOARD_DATABASE_URL: must end with the name of a database.")
    named = {"NAME": "dbname", "USER": "user", "PASSWORD": "password", "HOST": "host"}
    return {
        "ENGINE": "django.db.backends.postgresql",
        **{setting: parameters.pop(name, "") for setting, name in named.items()},
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {**PATIENCE, **parameters, "pool": POOL},
    }
