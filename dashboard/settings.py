"""Django's settings, derived from the environment and the home. Importing them writes nothing."""

import secrets
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

import django_stubs_ext

from dashboard.config import SMTP_PORTS, load_config
from dashboard.runtime.database import django_database
from dashboard.runtime.home import Home
from dashboard.runtime.postgres import EmbeddedPostgres
from dashboard.web_settings import *  # noqa: F403
from dashboard.web_settings import WEB_APPS

django_stubs_ext.monkeypatch()

_config = load_config()
_home = Home(_config.home)

HOME = _config.home
DEMO = _config.demo
POLL_SECONDS = _config.poll_seconds
SWEEP_SECONDS = min(30, 2 * POLL_SECONDS)
REMIND_MINUTES = _config.remind_minutes
SNAPSHOT_DAYS = _config.snapshot_days
HISTORY_DAYS = _config.history_days
EVENT_DAYS = _config.event_days
HEARTBEAT_URL = _config.heartbeat_url
PAGERDUTY_URL = _config.pagerduty_url
OIDC_ISSUER = _config.oidc_issuer
OIDC_CLIENT_ID = _config.oidc_client_id
OIDC_CLIENT_SECRET = _config.oidc_client_secret
OIDC_NAME = _config.oidc_name

# The first command to open the database generates these; see runtime/keys.py.
ENCRYPTION_KEYS = _config.encryption_keys or _home.encryption_keys()
SECRET_KEY = _config.secret_key or _home.secret_key() or secrets.token_urlsafe(50)

DEBUG = False
INSTALLED_APPS = [
    "dashboard",
    "dashboard.web",
    "dashboard.alerts",
    "dashboard.calls",
    "dashboard.usage",
    "accounts",
    *WEB_APPS,
]
AUTH_USER_MODEL = "accounts.User"
ROOT_URLCONF = "dashboard.urls"
TIME_ZONE = "UTC"
USE_I18N = False

DATABASE_IS_EMBEDDED = not _config.database_url
DATABASE_URL = _config.database_url or EmbeddedPostgres(HOME).url
DATABASES = {"default": django_database(DATABASE_URL)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
BROKER_URL = _config.broker_url

SITE_URL = _config.url or _home.read("address") or "http://127.0.0.1:8000"
ALLOWED_HOSTS = [urlsplit(SITE_URL).hostname or "", "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [_config.url] if _config.url else []
# Browsers share cookies between ports, so a demo would otherwise sign its visitor out of the rest.
SESSION_COOKIE_NAME = "quotaboard_demo_session" if DEMO else "quotaboard_session"
SILENCED_SYSTEM_CHECKS = ["axes.W006"]  # sign-in is throttled by name on purpose
if SITE_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
    # HSTS for subdomains, and preloading, are for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS += ["security.W005", "security.W021"]

STATIC_URL = "/static/"
STATIC_ROOT = HOME / "static"
STATICFILES_DIRS = [
    ("plotly", Path(str(distribution("plotly").locate_file("plotly/package_data"))))
]
STORAGES = {"staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"}}
WHITENOISE_KEEP_ONLY_HASHED_FILES = True

EMAIL_CONFIGURED = bool(_config.email_url)
EMAIL_HOST = _config.smtp.hostname or ""
EMAIL_PORT = _config.smtp.port or SMTP_PORTS.get(_config.smtp.scheme, 25)
EMAIL_HOST_USER = unquote(_config.smtp.username or "")
EMAIL_HOST_PASSWORD = unquote(_config.smtp.password or "")
EMAIL_USE_TLS = _config.smtp.scheme == "smtp+tls"
EMAIL_USE_SSL = _config.smtp.scheme == "smtp+ssl"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = _config.email_from or (
    EMAIL_HOST_USER if "@" in EMAIL_HOST_USER else "Quotaboard <quotaboard@localhost>"
)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "dashboard.runtime.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    # Below WARNING, httpx and aiohttp log URLs, and a webhook's URL is its secret.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "accounts": {"level": "INFO"},
        "dashboard": {"level": "INFO"},
        "axes": {"level": "ERROR"},  # its warnings quote names, where passwords get typed too
        "django": {"handlers": [], "level": "ERROR"},  # its warnings quote every refused path
        "django.server": {"handlers": [], "propagate": True},
        "psycopg.pool": {"level": "ERROR"},
    },
}
