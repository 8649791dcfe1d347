"""A seeded install with default settings, and the stand-ins that it talks to."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from benchmarks.rig.meters import stage
from benchmarks.rig.vendor import running_vendor
from tests.running import Install
from tests.standins.services import Slack

CALL = "import json; from benchmarks.rig import {0}; print(json.dumps({0}.{1}(*{2!r})))"
ROLES = ("web", "worker", "beat")


class Fleet:
    """`accounts` are as the stand-in opens them. They are kept beside the home, for reuse."""

    def __init__(self, folder, count, days, vendor, slack):
        self.install, self.vendor, self.slack = Install(folder / "home"), vendor, slack
        kept = folder / "accounts.json"
        if not kept.exists():
            if self.install.home.exists():
                raise SystemExit(f"The seeding of {folder} did not finish. Remove it.")
            folder.mkdir(parents=True, exist_ok=True)
            with stage(f"Seeding {count:,} accounts"):
                kept.write_text(json.dumps(self._inside("seeding", "seed", count, days)))
        self.accounts = json.loads(kept.read_text())

    def resume(self):
        """Point the install at this run's stand-ins, which carry on from its last readings."""
        self.facts = self._inside("resuming", "resume")
        for account in self.accounts:
            account["used"] = self.facts["used"].get(account["name"], {})
        self.vendor.open(self.accounts)

    @contextmanager
    def up(self):
        """Meanwhile `http` is signed in as an admin, and carries a read token."""
        self.resume()
        headers = {
            "Authorization": f"Bearer {self.facts['token']}",
            "Cookie": "{name}={value}".format_map(self.facts["cookie"]),
        }
        with (
            self.install.up() as self.running,
            httpx.Client(
                base_url=self.running.url, headers=headers, trust_env=False, timeout=300
            ) as self.http,
        ):
            yield

    def get(self, path):
        return self.http.get(path).raise_for_status()

    def processes(self):
        """Every process of the install, with its role."""
        roles = {self.running.pid(role): role for role in ROLES}
        family = psutil.Process(self.running.process.pid).children(recursive=True)
        found = []
        for process in {*self.install.processes(), *family}:
            try:
                other = "postgres" if process.name() == "postgres" else "supervisor"
                found.append((roles.get(process.pid) or roles.get(process.ppid(), other), process))
            except psutil.NoSuchProcess:
                continue
        return found

    def count(self, rows):
        return self.install.query(f"SELECT count(*) FROM {rows}")[0][0]

    def _inside(self, module, function, *arguments):
        script = CALL.format(module, function, (self.vendor.url, self.slack.url, *arguments))
        return json.loads(self.install.run("shell", "--verbosity", 0, "--command", script))


@contextmanager
def seeded_fleet(options, count):
    with (
        tempfile.TemporaryDirectory(prefix="quotaboard-bench-") as scratch,
        running_vendor() as vendor,
        Slack() as slack,
    ):
        folder = Path(options.home or scratch) / f"{count}-accounts-{options.days}-days"
        yield Fleet(folder, count, options.days, vendor, slack)


def add_fleet_options(parser):
    parser.add_argument("--home", metavar="DIR", help="keep seeded homes here, and reuse them")
    parser.add_argument("--days", type=int, default=400, help="of daily history (default: 400)")
    parser.add_argument("--minutes", type=int, default=2, help="of measured polling (default: 2)")
