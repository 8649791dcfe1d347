"""The admin: keys and accounts, and the people and tokens that may see them."""

from dashboard.web.admin import accounts, keys

__all__ = ["accounts", "keys"]
