"""The median time, over loopback HTTP, of each page, route and export that answers a GET."""

import html
import re
from functools import partial

from benchmarks.rig.meters import median_seconds, milliseconds
from dashboard.core.periods import month_of

PAGES = """
    / /?page=10 /?q=account-0000 /?team=team-01 /?state=warning
    /accounts/{account}/ /accounts/{account}/?month={last_month}
    /errors/ /errors/?account={account} /errors/?code=search_failed
    /calls/ /calls/?account={account} /calls/search/?q=case-100 /calls/connect/
    /alerts/ /alerts/?show=all&q=search /alerts/?show=undelivered /alerts/?account={name}
    /alerts/{alert}/ /silences/ /rules/ /rules/?account={name}
    /channels/ /channels/new/ /channels/{channel}/
    /reports/ /reports/?month={last_month}
    /connect/ /connect/{account}/ /connect/{account}/overage/ /providers/ /providers/{provider}/
    /auth/password/ /admin/ /admin/accounts/account/{account}/change/
    /admin/accounts/apikey/?q=account-0000 /admin/accounts/apikey/add/
    /admin/accounts/apikey/{key}/change/ /admin/accounts/apikey/{key}/rotate/
""".split()  # noqa: SIM905
ROUTES = """
    /healthz /metrics /api/v1/accounts?limit=100 /api/v1/accounts?limit=1000
    /api/v1/accounts?state=warning /api/v1/accounts?account={name}
    /api/v1/check?account={name}&quota=search&units=1 /api/v1/alerts /api/v1/alerts?open=true
    /api/v1/errors /api/v1/errors?account={name} /api/v1/history/months
    /api/v1/history/days?account={name} /api/v1/history/snapshots?account={name}
""".split()  # noqa: SIM905
CSV_LINK = re.compile(r'href="([^"]*(?:\.csv|[?&;]csv\b)[^"]*)"')


def measure(fleet, now, match):
    """The addresses in which `match` is found, and the exports that those pages link to."""
    examples = fleet.facts["examples"] | {"last_month": f"{month_of(now, -1).start:%Y-%m}"}
    paths = (each.format_map(examples) for each in (*PAGES, *fleet.facts["admin_lists"], *ROUTES))
    chosen = [path for path in paths if re.search(match, path)]
    exports = dict.fromkeys(link for path in chosen for link in _exports(fleet, path))
    return {f"`{_without_ids(path)}`": _time(fleet, path) for path in (*chosen, *exports)}


def _exports(fleet, path):
    if path.startswith(("/api/", "/metrics")):
        return []
    page = fleet.http.get(path)
    links = (page.url.join(html.unescape(link)) for link in CSV_LINK.findall(page.text))
    return [link.raw_path.decode() for link in links]


def _time(fleet, path):
    answer = fleet.http.get(path)
    if not answer.is_success:
        return f"HTTP {answer.status_code}"
    return milliseconds(median_seconds(partial(fleet.get, path), most=15, budget=1))


def _without_ids(path):
    """Ids differ between homes, whose rows must line up."""
    return re.sub(r"(?<=/)\d+(?=/)|(?<=account=)\d+", "ID", path)
