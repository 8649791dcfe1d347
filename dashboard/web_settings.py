"""Settings for pages: middleware, templates, sign-in and the audit trail."""

from datetime import timedelta
from pathlib import Path

_package = Path(__file__).parent
_in_wheel = _package / "_templates"

WEB_APPS = [
    "django.contrib.admin.apps.SimpleAdminConfig",  # urls.py discovers; commands start quicker
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "auditlog",
    "axes",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "accounts.access.AccessMiddleware",
    "auditlog.middleware.AuditlogMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_in_wheel if _in_wheel.exists() else _package.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dashboard.web.context.banners",
            ],
        },
    },
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "script-src": ["'self'"],
        # Plotly injects its styles, and draws a saved image through a blob.
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

LOGIN_URL = LOGOUT_REDIRECT_URL = "/auth/login/"
LOGIN_REDIRECT_URL = "/"
PASSWORD_RESET_TIMEOUT = 86_400
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]

# By name, not by address: behind a proxy, everyone has the same one.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "auth/locked.html"

# Only the fields listed are recorded, so a new secret cannot reach the trail by being overlooked.
_AUDITED = {
    "accounts.Account": "name provider team paused key_limit overage_enabled cap currency "
    "unit_prices",
    "accounts.ApiKey": "account label owner environment issued_on expires_on status position "
    "fingerprint encrypted_secret",
    "accounts.Provider": "name usage_url auth_style auth_name auth_prefix mapping",
    "accounts.Token": "name scope revoked_at",
    "accounts.User": "username email role is_active sso_subject password",
    "alerts.Channel": "kind name enabled teams account_ids min_severity wants_report "
    "encrypted_target encrypted_secret",
    "alerts.Rule": "kind team account enabled values",
    "alerts.Silence": "kind team account reason starts_at ends_at",
}
AUDITLOG_INCLUDE_TRACKING_MODELS = [
    {
        "model": model,
        "include_fields": fields.split(),
        "mask_fields": ["password", "encrypted_secret", "encrypted_target"],
    }
    for model, fields in _AUDITED.items()
]
AUDITLOG_MASK_CALLABLE = "accounts.audit.hide"
AUDITLOG_CID_GETTER = "accounts.audit.command"
AUDITLOG_DISABLE_REMOTE_ADDR = AUDITLOG_USE_FK_STRING_REPRESENTATION = True
