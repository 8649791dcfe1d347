from contextlib import ExitStack

import psycopg
import pytest
from django.db import connection
from psycopg.conninfo import conninfo_to_dict

from dashboard.core.refusal import Refusal
from dashboard.runtime.database import conninfo, django_database


def test_django_and_the_queue_both_get_the_whole_url():
    url = "postgresql://me:p%40ss%20word@db:6543/quota?sslmode=verify-full"
    django, queue = django_database(url), conninfo_to_dict(conninfo(url))
    assert django["PASSWORD"] == queue["password"] == "p@ss word"
    assert django["OPTIONS"]["sslmode"] == queue["sslmode"] == "verify-full"
    assert django["OPTIONS"]["port"] == queue["port"] == "6543"


@pytest.mark.parametrize("password", ["a@marker", "marker/a", "marker%zz", "12/marker"])
def test_a_password_that_is_not_encoded_is_refused_and_not_quoted(password):
    with pytest.raises(Refusal, match="percent-encode") as refusal:
        django_database(f"postgresql://me:{password}@db/quota")
    assert "marker" not in str(refusal.value)


def test_a_query_works_after_every_pooled_connection_was_cut(transactional_db, postgres):
    connection.close()
    with ExitStack() as stack:
        pooled = [stack.enter_context(connection.pool.connection()) for _ in range(8)]
        pids = [each.info.backend_pid for each in pooled]
    with psycopg.connect(postgres.url) as admin:
        admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM unnest(%s::int[]) pid", [pids])
    with connection.cursor() as cursor:
        assert cursor.execute("SELECT 7").fetchone() == (7,)
