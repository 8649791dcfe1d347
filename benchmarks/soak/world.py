"""An install, the stand-ins around it, and the record of what was done to them."""

import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import httpx

from benchmarks.soak.witnesses import WatchedSlack, WatchedVendor
from tests.running import Install, Running
from tests.standins.mail import Smtp
from tests.standins.services import Webhook

ACCOUNTS = 40
POLL_SECONDS = 2


@dataclass
class World:
    install: Install
    up: Running
    vendor: WatchedVendor
    channels: dict
    tokens: dict

    crossings: list = field(default_factory=list)  # (account, quota, used)
    reported: list = field(default_factory=list)  # event ids
    acknowledged: dict = field(default_factory=dict)  # event id: when
    worker_kills: list = field(default_factory=list)
    answered_late: list = field(default_factory=list)  # when Slack accepted those posts
    faults: list = field(default_factory=list)  # names
    recoveries: list = field(default_factory=list)  # (fault, seconds or None)
    memory: list = field(default_factory=list)  # samples of {pid: resident bytes}

    def __post_init__(self):
        self.url = self.up.url
        self.http = httpx.Client(trust_env=False, timeout=30)

    def ask(self, method, path, scope="read", **options):
        """The product's response, or None if there was none."""
        headers = {"Authorization": f"Bearer {self.tokens[scope]}"}
        try:
            return self.http.request(method, self.url + path, headers=headers, **options)
        except httpx.TransportError:
            return None


@contextmanager
def set_up(folder):
    with ExitStack() as stack:
        vendor = stack.enter_context(WatchedVendor())
        slack, smtp, webhook = (stack.enter_context(k()) for k in (WatchedSlack, Smtp, Webhook))
        install = Install(folder / "home", POLL_SECONDS=POLL_SECONDS, EMAIL_URL=smtp.url)
        up = stack.enter_context(install.up())
        install.run("import_accounts", _open_accounts(vendor, folder / "accounts.csv"))
        for kind, target in ("slack", slack.url), ("webhook", webhook.url), ("email", "o@x.test"):
            install.run("add_channel", kind, target)
        tokens = {
            scope: install.run("create_token", scope, "--scope", scope).strip()
            for scope in ("read", "ingest")
        }
        channels = {"Slack": slack, "e-mail": smtp, "webhook": webhook}
        yield World(install, up, vendor, channels, tokens)


def within(seconds, condition, step=0.1):
    """How long it took for the condition to hold, or None if it never did."""
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > seconds:
            return None
        time.sleep(step)
    return time.monotonic() - start


def _open_accounts(vendor, path):
    lines = ["name,base_url,api_key"]
    for number in range(ACCOUNTS):
        terms = {"overage": True, "cap": "500"} if number % 2 == 0 else {}
        customer = vendor.add(f"soak-{number:02}", limits={"documents": 10**6}, **terms)
        lines.append(f"{customer.name},{vendor.url},{customer.key}")
    path.write_text("\n".join(lines))
    return path
