"""The web role's port, and the address that links use when QUOTABOARD_URL is unset."""

import os
import socket
from ipaddress import ip_address

from django.conf import settings

from dashboard.config import load_config
from dashboard.core.refusal import Refusal
from dashboard.runtime.home import Home


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise Refusal(f"There is no port {port}: the highest is 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such host"
        raise Refusal(f"Cannot listen on {host} port {port}: {cause}.") from None


def adopt_address(host: str, listener: socket.socket) -> None:
    """Remember where we listen, so that other commands on this home link to it too."""
    bound, port = listener.getsockname()[:2]
    everywhere = ip_address(bound).is_unspecified
    name = socket.gethostname() if everywhere else f"[{bound}]" if ":" in host else host
    address = f"http://{name}:{port}"
    Home(settings.HOME).write("address", address)
    if not load_config().url:
        settings.SITE_URL = address
        # No link is built from the Host header, so any name that reaches the port will do.
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, "*" if everywhere else name]
