"""Where a key may be sent."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from dashboard.core.refusal import Refusal


def check_url(url: str) -> None:
    """Refuse a URL that is malformed, or that would carry a key unencrypted off this host."""
    if not url.isprintable() or " " in url or "\\" in url:
        raise Refusal("The URL must not contain spaces, backslashes or control characters.")
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        raise Refusal("The URL's host or port is not valid.") from None
    if parts.scheme not in ("http", "https") or not host:
        raise Refusal("The URL must start with https:// and a host name.")
    if "@" in parts.netloc:
        raise Refusal("The URL must not contain a user name or password.")
    if parts.scheme == "http" and not is_loopback(host):
        raise Refusal("The URL must use https://, or the key would travel unencrypted.")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
