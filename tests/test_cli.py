"""Commands as processes: on an empty home, at the same time, and when things are wrong."""

import json
from concurrent.futures import ThreadPoolExecutor

from cryptography.fernet import Fernet

from tests.running import free_port


def test_commands_that_need_no_database_leave_the_home_alone(install):
    assert "import_accounts" in install.run("help")
    options = install.run("up", "--help")
    assert "--role" in options and "--pythonpath" not in options
    assert "no command 'stats'" in install.refusal("stats")
    assert "QUOTABOARD_POLL_SECONDS" in install.refusal("status", POLL_SECONDS="soon")
    assert not install.home.exists()


def test_commands_started_together_on_an_empty_home_all_work(install):
    with ThreadPoolExecutor() as pool:
        outputs = pool.map(lambda _: install.run("status", "--json"), range(3))
    assert [json.loads(output)["count"] for output in outputs] == [0, 0, 0]
    assert install.home.stat().st_mode & 0o077 == 0
    assert (install.home / "encryption.key").stat().st_mode & 0o077 == 0


def test_an_unreachable_database_or_broker_is_one_line_without_the_password(install):
    address = f"me:marker@127.0.0.1:{free_port()}"
    database = install.refusal("status", DATABASE_URL=f"postgresql://{address}/quota")
    broker = install.refusal("up", "--role", "worker", BROKER_URL=f"redis://{address}/0")
    assert database.startswith("Cannot reach the database") and "refused" in database
    assert broker.startswith("Cannot reach the broker") and "refused" in broker
    assert "marker" not in database + broker


def test_a_lost_or_wrong_encryption_key_is_reported_and_never_replaced(
    install, external_database, slack
):
    install.variables["DATABASE_URL"] = external_database
    install.run("add_channel", "slack", slack.url)
    key_file = install.home / "encryption.key"

    key_file.unlink()
    assert "encryption key is missing" in install.refusal("status")
    assert not key_file.exists()
    other_key = Fernet.generate_key().decode()
    assert "is not the one" in install.refusal("status", ENCRYPTION_KEYS=other_key)

    assert "erased: 1" in install.run("forget_secrets", "--yes")
    install.run("status")


def test_a_database_that_is_not_ours_to_use_is_refused(install, external_database):
    stranger = external_database.partition("&dbname")[0]
    assert "may not create tables" in install.refusal("status", DATABASE_URL=stranger)
    install.variables["DATABASE_URL"] = external_database
    install.query(
        "CREATE TABLE django_migrations AS "
        "SELECT 1 AS id, 'shop' AS app, '0001_initial' AS name, now() AS applied"
    )
    assert "another program's: it has shop.0001_initial" in install.refusal("status")


def test_behind_https_the_deployment_checks_are_clean(install):
    report = install.run("check", "--deploy", URL="https://quota.example.com")
    assert "no issues" in report
