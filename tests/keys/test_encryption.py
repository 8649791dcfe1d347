import pytest
from cryptography.fernet import Fernet

from accounts import crypto
from accounts.models import ApiKey
from dashboard.alerts.models import Channel
from dashboard.core.refusal import Refusal
from dashboard.keys import encryption
from dashboard.runtime.home import Home
from tests.factories import make_account, make_channel

HOOK = "https://hooks.example/secret"


@pytest.fixture
def home(db, settings, tmp_path, monkeypatch):
    """An install that keeps its key in its home, with two API keys and a channel."""
    monkeypatch.delenv("QUOTABOARD_ENCRYPTION_KEYS")
    monkeypatch.setattr(crypto, "_environment_has_keys", lambda: False)
    settings.HOME, settings.ENCRYPTION_KEYS = tmp_path, [Fernet.generate_key().decode()]
    Home(tmp_path).save_encryption_keys(settings.ENCRYPTION_KEYS)
    make_account("a", key="one")
    make_account("b", key="two")
    make_channel("webhook", HOOK)
    return Home(tmp_path)


def secrets(decrypt=crypto.decrypt):
    keys = ApiKey.objects.order_by("pk").values_list("encrypted_secret", flat=True)
    return [decrypt(each) for each in (*keys, Channel.objects.get().encrypted_target)]


def test_keys_and_channels_end_up_under_the_new_key_alone(home):
    [old] = home.encryption_keys()
    encryption.rotate()
    assert encryption.drop_old_keys() == 1
    [new] = home.encryption_keys()
    assert new != old
    assert secrets(Fernet(new).decrypt) == [b"one", b"two", HOOK.encode()]


def test_a_process_that_started_before_the_rotation_reads_and_writes_with_the_new_key(home):
    encryption.rotate()
    assert Fernet(home.encryption_keys()[0]).decrypt(crypto.encrypt("three")) == b"three"
    encryption.rotate()
    assert secrets() == ["one", "two", HOOK]


def test_an_interrupted_rotation_loses_nothing(home, monkeypatch):
    rewrite = encryption._rewrite

    def stop_after_one_batch(*arguments):
        rewrite(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(encryption, "_rewrite", stop_after_one_batch)
        encryption.rotate()
    assert secrets() == ["one", "two", HOOK]
    encryption.drop_old_keys()
    assert secrets(Fernet(*home.encryption_keys()).decrypt) == [b"one", b"two", HOOK.encode()]


def test_no_key_is_dropped_while_a_secret_cannot_be_read(home):
    encryption.rotate()
    stranger = Fernet(Fernet.generate_key()).encrypt(b"x").decode()
    ApiKey.objects.filter(account__name="a").update(encrypted_secret=stranger)
    with pytest.raises(Refusal, match="can read: 1"):
        encryption.drop_old_keys()
    assert len(home.encryption_keys()) == 2
