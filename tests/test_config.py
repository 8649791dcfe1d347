import pytest
from cryptography.fernet import Fernet

from dashboard.config import load_config
from dashboard.core.refusal import Refusal


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("POLL_SECONDS", "0", "greater than or equal to 1"),
        ("POLL_SECONDS", "a minute", "integer"),
        ("URL", "quota.example.com", "must start with https://"),
        ("URL", "https://example.com/quota", "a scheme and a host alone"),
        ("DATABASE_URL", "mysql://me:marker@db/quota", "must start with postgresql://"),
        ("BROKER_URL", "sqs://marker", "must start with redis://"),
        ("EMAIL_URL", "smtp://me:marker/x@mail:25", "percent-encode"),
        ("ENCRYPTION_KEYS", "marker", "32 bytes"),
    ],
)
def test_a_bad_value_is_named_with_its_cause_and_not_quoted(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"QUOTABOARD_{name}", value)
    with pytest.raises(Refusal, match=f"^QUOTABOARD_{name}: .*{cause}") as refusal:
        load_config()
    assert "marker" not in str(refusal.value)


def test_values_are_read_as_people_type_them(monkeypatch):
    keys = [Fernet.generate_key().decode() for _ in range(2)]
    monkeypatch.setenv("QUOTABOARD_ENCRYPTION_KEYS", ", ".join(keys))
    monkeypatch.setenv("QUOTABOARD_URL", " https://Quota.example.com/ ")
    monkeypatch.setenv("QUOTABOARD_POLL_SECONDS", "")
    monkeypatch.setenv("QUOTABOARD_SECRET_KEY", "$tarts-with-a-dollar")
    config = load_config()
    assert config.encryption_keys == keys
    assert config.url == "https://quota.example.com"
    assert config.poll_seconds == 60
    assert config.secret_key == "$tarts-with-a-dollar"
