"""The stand-in vendor, as a process of its own so that it competes with no meter's thread."""

import subprocess
import sys
from contextlib import contextmanager

import httpx

from benchmarks.rig.meters import wait_until

LATENCY = 0.1
# Units a second: just enough for every reading to differ from the one a minute before.
DRIFT = {"search": 0.02}
ACCOUNTS_A_REQUEST = 1000


class Vendor:
    def __init__(self, url):
        self.url = url
        self._control = httpx.Client(base_url=f"{url}/control/", trust_env=False, timeout=60)

    def open(self, accounts, drift=DRIFT):
        """Start these accounts afresh, with no polls counted."""
        for start in range(0, len(accounts), ACCOUNTS_A_REQUEST):
            some = accounts[start : start + ACCOUNTS_A_REQUEST]
            self._ask("POST", "accounts", [each | {"drift": drift} for each in some])

    def set_used(self, name, **used):
        self._ask("PATCH", f"accounts/{name}", {"used": used})

    def polls(self):
        return self._ask("GET", "polls")

    def answered_at(self, name):
        """When the account's latest responses were sent, in Unix time."""
        return [at + LATENCY for at in self._ask("GET", f"accounts/{name}")["polled_at"]]

    def wait_for_a_round(self):
        wait_until(lambda: all(self.polls().values()), "a poll of every account")

    def _ask(self, method, path, body=None):
        return self._control.request(method, path, json=body).raise_for_status().json()


@contextmanager
def running_vendor():
    command = [sys.executable, "-m", "dashboard.demo.standin", "--latency", str(LATENCY)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Vendor(process.stdout.readline().strip())
        finally:
            process.terminate()
