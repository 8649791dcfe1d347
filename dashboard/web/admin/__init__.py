"""The admin: keys and accounts, and the people and tokens that may see them."""

# These register the stock pages that `people` and `trail` replace, so they must come first.
import auditlog.admin  # noqa: F401
import django.contrib.auth.admin  # noqa: F401

from dashboard.web.admin import accounts, keys, people, trail

__all__ = ["accounts", "keys", "people", "trail"]
