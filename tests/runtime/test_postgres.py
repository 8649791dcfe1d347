import os
import signal

import psycopg
import pytest

from dashboard.core.refusal import Refusal
from dashboard.runtime.postgres import EmbeddedPostgres
from tests.running import Install


def ask(server, sql):
    with psycopg.connect(server.url) as connection:
        return connection.execute(sql).fetchone()[0]


def test_it_has_no_port_and_knows_cyrillic_case(postgres):
    assert ask(postgres, "SHOW listen_addresses") == ""
    assert ask(postgres, "SELECT upper('търсене')") == "ТЪРСЕНЕ"
    assert postgres.data.stat().st_mode & 0o077 == 0


def test_the_last_user_stops_it_and_its_data_moves_with_the_home(tmp_path):
    home = tmp_path / "private" / ("a long, дълъг name " * 5)
    home.mkdir(parents=True)
    home.parent.chmod(0o700)
    with EmbeddedPostgres(home, durable=False).in_use():
        with Install(home).database() as second_user:
            second_user.execute("CREATE TABLE kept AS SELECT 7 AS n")
        assert Install(home).processes()
    assert not Install(home).survivors()
    assert home.parent.stat().st_mode & 0o777 == 0o700

    moved = Install(home.rename(tmp_path / "moved"))
    assert moved.query("SELECT n FROM kept") == [(7,)]


def test_it_recovers_from_a_kill_and_names_what_it_cannot_recover_from(install):
    install.home.mkdir()
    server = EmbeddedPostgres(install.home, durable=False)
    with server.in_use():
        install.query("CREATE TABLE kept AS SELECT 7 AS n")
        os.kill(install.postgres_pid, signal.SIGKILL)
        assert install.query("SELECT n FROM kept") == [(7,)]

    (server.data / "global/pg_control").write_bytes(b"damaged")
    with pytest.raises(Refusal, match=r"stopped as it started.*pg_control"), server.in_use():
        pass
