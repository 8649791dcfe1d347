"""`backup` and `restore`, as real processes."""

import shutil
from typing import NamedTuple
from zipfile import ZipFile

import pytest

from dashboard.demo.standin.server import StandIn
from dashboard.runtime.archive import MANIFEST, Manifest
from tests.fixtures.installs import import_accounts
from tests.running import Install
from tests.standins.services import Webhook

PASSPHRASE = "правилен кон battery staple"
AWKWARD_TEXT = "tab\t, line\r\n\\. \\N Търсене"


class Source(NamedTuple):
    install: Install
    file: object
    contents: dict
    customer: object


def contents(install):
    """Every row of every table, as text."""
    with install.database() as connection:
        connection.execute("SET TimeZone = UTC")
        names = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {
            name: sorted(connection.execute(f"SELECT t::text FROM {name} t"))
            for (name,) in names.fetchall()
        }


def next_account_id(install):
    with install.database() as connection:
        return connection.execute("SELECT last_value + 1 FROM accounts_account_id_seq").fetchone()


def rewrite(file, copy, change):
    with ZipFile(file) as old, ZipFile(copy, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return copy


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    install = Install(folder / "home", BACKUP_PASSPHRASE=PASSPHRASE)
    with StandIn() as vendor, Webhook() as webhook, install.database() as connection:
        acme = vendor.add("acme", used={"search": 1200}, overage=True, cap="50.00")
        vendor.add("revoked").revoke()
        import_accounts(install, vendor)
        install.run("add_channel", "webhook", webhook.url)
        install.attempt("poll")
        connection.execute("UPDATE accounts_apikey SET owner = %s", [AWKWARD_TEXT])
        connection.execute("SELECT nextval('accounts_account_id_seq')")  # as if one was deleted
        before = contents(install)
        with connection.transaction(force_rollback=True):  # a writer is at work meanwhile
            connection.execute("DELETE FROM usage_snapshot")
            install.run("backup", folder / "backup")
        yield Source(install, folder / "backup", before, acme)


@pytest.fixture
def target(install, external_database):
    install.variables |= {"DATABASE_URL": external_database, "BACKUP_PASSPHRASE": PASSPHRASE}
    return install


def test_a_move_to_an_external_database_equals_its_source_table_by_table(source, target, slack):
    target.run("status")  # which leaves a schema and a key of its own
    target.run("restore", source.file)
    assert contents(target) == source.contents
    assert next_account_id(target) == next_account_id(source.install)
    assert all(source.contents[name] for name in ("usage_snapshot", "alerts_delivery"))

    polls = source.customer.polls
    target.run("poll", "acme")
    assert source.customer.polls == polls + 1, "the stored key can be decrypted"
    target.run("add_channel", "slack", slack.url)  # new ids follow the restored ones
    assert "already has accounts" in target.refusal("restore", source.file)


def test_the_file_is_private_and_shows_no_secret(source):
    with ZipFile(source.file) as archive:
        text = "".join(archive.read(name).decode() for name in archive.namelist())
    keys = [path.read_text().strip() for path in source.install.home.glob("*.key")]
    assert len(keys) == 2
    assert not [secret for secret in (*keys, source.customer.key, Webhook.path) if secret in text]
    assert source.file.stat().st_mode & 0o077 == 0


def test_a_wrong_passphrase_or_a_damaged_file_changes_nothing(source, target, tmp_path):
    assert "passphrase" in target.refusal("restore", source.file, BACKUP_PASSPHRASE="wrong")
    whole, damaged = source.file.read_bytes(), tmp_path / "damaged"
    middle = whole.index(b"tables/usage_snapshot.tsv") + 60
    for content in (whole[:-100], whole[:middle] + b"flipped" + whole[middle + 7 :]):
        damaged.write_bytes(content)
        assert "is damaged" in target.refusal("restore", damaged)
    assert not target.home.exists()

    rewrite(source.file, damaged, lambda name, data: b"" if "accounts_account" in name else data)
    assert "does not fit" in target.refusal("restore", damaged)
    assert contents(target) == {}
    assert not list(target.home.glob("*.key"))


def test_a_backup_from_a_later_release_is_refused(source, target, tmp_path):
    def later(name, data):
        if name != MANIFEST:
            return data
        manifest = Manifest.model_validate_json(data)
        manifest.migrations.append(("usage", "9999_later"))
        return manifest.model_dump_json()

    file = rewrite(source.file, tmp_path / "later", later)
    assert "later release" in target.refusal("restore", file)


def test_an_upgrade_first_takes_a_copy_which_restores_into_the_new_release(
    source, target, tmp_path
):
    old = Install(tmp_path / "old", BACKUP_PASSPHRASE=PASSPHRASE)
    old.run("restore", source.file)
    old.query("DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'")
    old.run("status")
    [copy] = (old.home / "backups").iterdir()

    assert "encryption.key" in target.refusal("restore", copy)
    target.home.mkdir()
    shutil.copy(old.home / "encryption.key", target.home)
    target.run("restore", copy)
    unstamped = {"django_migrations": None}
    assert contents(target) | unstamped == source.contents | unstamped
