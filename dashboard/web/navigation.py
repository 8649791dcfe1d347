"""The main menu, and the tabs under two of its entries."""

from dataclasses import dataclass

from accounts.models import Role


@dataclass(frozen=True, slots=True)
class Link:
    """It is current on its own path and under those in `covers`; the longest match wins."""

    label: str
    url: str
    role: Role = Role.VIEWER
    covers: tuple[str, ...] = ()

    def match(self, path: str) -> int:
        prefixes = self.covers if self.url == "/" and path != "/" else (self.url, *self.covers)
        return max((len(prefix) for prefix in prefixes if path.startswith(prefix)), default=0)


MENUS = {
    "main": (
        Link("Overview", "/", covers=("/accounts/", "/connect/")),
        Link("Errors", "/errors/"),
        Link("Calls", "/calls/"),
        Link("Alerts", "/alerts/", covers=("/rules/", "/silences/")),
        Link("Reports", "/reports/"),
        Link("Keys", "/admin/accounts/apikey/", Role.ADMIN),
        Link("Settings", "/channels/", Role.ADMIN, covers=("/providers/", "/admin/")),
    ),
    "alerts": (
        Link("Alerts", "/alerts/"),
        Link("Rules", "/rules/"),
        Link("Silences", "/silences/"),
    ),
    "settings": (
        Link("Channels", "/channels/", Role.ADMIN),
        Link("Providers", "/providers/", Role.ADMIN),
        Link("Accounts", "/admin/accounts/account/", Role.ADMIN),
        Link("Users", "/admin/accounts/user/", Role.ADMIN),
        Link("Tokens", "/admin/accounts/token/", Role.ADMIN),
        Link("Audit trail", "/admin/auditlog/logentry/", Role.ADMIN),
    ),
}


def current(links: list[Link], path: str) -> Link | None:
    matching = [link for link in links if link.match(path)]
    return max(matching, key=lambda link: link.match(path), default=None)
