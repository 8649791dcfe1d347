"""Each pytest process gets a throw-away home, and a real Postgres once a test asks for one."""

import atexit
import os
import pkgutil
import shutil
import tempfile
from pathlib import Path

import django
import pytest
from cryptography.fernet import Fernet
from django.conf import settings
from hypothesis import settings as hypothesis_settings

from dashboard.runtime.postgres import EmbeddedPostgres

HOME = Path(tempfile.mkdtemp(prefix="quotaboard-test-")).resolve()
atexit.register(shutil.rmtree, HOME, ignore_errors=True)

for name in [name for name in os.environ if name.upper().startswith("QUOTABOARD_")]:
    del os.environ[name]
os.environ.update(
    DJANGO_SETTINGS_MODULE="dashboard.settings",
    QUOTABOARD_HOME=str(HOME),
    QUOTABOARD_ENCRYPTION_KEYS=Fernet.generate_key().decode(),
    DJANGO_ALLOW_ASYNC_UNSAFE="1",  # Playwright keeps an event loop in the tests' thread
)

assert HOME == settings.HOME, "settings were loaded too early: unset DJANGO_SETTINGS_MODULE"
settings.BROKER_URL = "memory://"  # no worker listens here; tests/running.py starts real ones
settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
settings.STORAGES = {
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
}
settings.WHITENOISE_USE_FINDERS = settings.WHITENOISE_AUTOREFRESH = True
settings.STATIC_ROOT.mkdir()
django.setup()

hypothesis_settings.register_profile(
    "quick", derandomize=True, max_examples=50, deadline=None, database=None
)
hypothesis_settings.load_profile("quick")

pytest_plugins = [
    f"tests.fixtures.{module.name}"
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "fixtures")])
]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Or each worker would load the settings before this file gave it a home of its own."""
    del os.environ["DJANGO_SETTINGS_MODULE"]


@pytest.fixture(scope="session")
def postgres():
    server = EmbeddedPostgres(HOME, durable=False)
    with server.in_use():
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(postgres):
    """pytest-django asks for this before it creates the test database."""
