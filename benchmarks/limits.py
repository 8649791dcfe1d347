"""Each stated limit at ten times its size, through the real command or endpoint.

Every process runs under a memory cap. Exits 1 unless each case ends in a quick, clear refusal.
"""

import argparse
import gzip
import json
import resource
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path

import httpx

from dashboard.demo.standin.server import StandIn
from tests.running import Install

MB = 2**20
# Of each process's own writable memory, which counts every thread's whole stack.
MEMORY_CAP = 768 * MB
SLOWEST_SECONDS = 30

ACCOUNTS = "name,base_url,api_key\n"
HISTORY = "time,account,quota,used,limit\n"
TIME = "2025-01-01T00:00:00Z"
EVENT = {"id": "1", "time": TIME, "account": "acme", "status": 200}
QUOTA = {"used": 1, "limit": 10}


def bodies():
    """What the vendor might send: (limit, body, a word of the refusal)."""
    yield "body, 1 MB", json.dumps({"padding": "x" * 10 * MB}), "1 MB"
    yield "nesting, 32", '{"a":' * 320 + "1" + "}" * 320, "nested"
    yield "fields, 2,000", json.dumps({f"f{n}": n for n in range(20_000)}), "2,000 fields"
    yield "quotas, 50", json.dumps({"quotas": {f"q{n}": QUOTA for n in range(500)}}), "too many"
    rows = [{"name": f"q{n}", **QUOTA} for n in range(2000)]
    yield "list rows, 200", json.dumps({"quotas": rows}), "rows"
    yield "digits, 400", '{"search": {"limit": 1, "used": ' + "9" * 4000 + "}}", "holds the use"


def mappings():
    def quota(name="search", used="used"):
        return {"name": name, "used": used, "limit": "limit"}

    yield "quotas, 50", [quota(f"q{n}") for n in range(500)], "50 quotas"
    yield "name, 64", [quota("q" * 640)], "64"
    yield "expression, 300", [quota(used="a." * 1500 + "b")], "300"


def files(url):
    """(command, limit, the file's text or its size, a word of the refusal)."""
    many = "".join(f"a{n},{url},k{n}\n" for n in range(1_000_000))
    yield "import_accounts", "rows, 100,000", ACCOUNTS + many, "100,000 rows"
    yield "import_accounts", "file, 100 MB", 10**9, "100 MB"
    yield "import_accounts", "name, 200", f"{ACCOUNTS}{'n' * 2000},{url},k", "200"
    yield "import_accounts", "key, 4,096", f"{ACCOUNTS}a,{url},{'k' * 40_960}", "4,096"
    yield "import_history", "digits, 18", f"{HISTORY}{TIME},acme,search,{'9' * 180},1", "used"
    yield "import_history", "name, 200", f"{HISTORY}{TIME},acme,{'q' * 2000},1,1", "200"
    yield "import_events", "id, 200", json.dumps(EVENT | {"id": "i" * 2000}), "200"
    for command in ("import_accounts", "import_history", "import_events", "forecast"):
        yield command, "line, 100,000", "x" * 1_000_000, "100,000 characters"
    for command in ("import_history", "import_events", "forecast"):
        yield command, "file, 2 GB", 20 * 10**9, "2,000 MB"


def arguments(url):
    yield "name, 100", ("create_token", "n" * 1000, "--scope", "read"), "100"
    yield "URL, 4,000", ("add_channel", "webhook", f"{url}/{'u' * 40_000}"), "4,000"
    yield "name, 300", ("add_channel", "webhook", url, "--name", "n" * 3000), "300"


def event_posts():
    def post(*events):
        return json.dumps({"events": events})

    yield "events, 5,000", post(*[EVENT] * 50_000), "5,000"
    yield "request, 5 MB", post("x" * 50 * MB), "5 MB"
    yield "nesting", '{"events":' + "[" * 100_000, "JSON"
    for field, most in ("id", 200), ("application", 100), ("code", 100), ("key", 4096):
        yield f"{field}, {most:,}", post(EVENT | {field: "x" * 10 * most}), str(most)


def queries():
    yield "page, 10,000", "accounts?limit=100000", "10000"
    yield "page, 10,000", "alerts?limit=100000", "10000"
    yield "page, 1,000", "history/months?limit=10000", "1000"
    yield "months, 36", "history/months?months=360", "36"
    yield "offset, 10⁹", f"accounts?offset={10**10}", "offset"
    yield "name, 200", f"errors?account={'n' * 2000}", "200"
    yield "request line, 8,190", f"errors?account={'n' * 60_000}", "too large"


class Trial:
    """Each way in gives back the refusal's text, and raises AssertionError if there is none."""

    def __init__(self, install, vendor, url):
        self.install, self.vendor, self.url = install, vendor, url
        self._numbers = count()
        self.tokens = {
            scope: install.run("create_token", scope, "--scope", scope).strip()
            for scope in ("read", "ingest")
        }
        self.enrol("acme")

    def cases(self):
        for limit, body, word in bodies():
            yield "read_usage", limit, partial(self.refuse, "read_usage", self.save(body)), word
            yield "poll", limit, partial(self.poll, body), word
        bomb = gzip.compress(b" " * 100 * MB)
        yield "poll", "body, 100 MB unzipped", partial(self.poll, bomb, "gzip"), "1 MB"
        for limit, quotas, word in mappings():
            given = self.save(json.dumps(QUOTA)), self.save(json.dumps({"quotas": quotas}))
            run = partial(self.refuse, "read_usage", given[0], "--mapping", given[1])
            yield "read_usage --mapping", limit, run, word
        for command, limit, content, word in files(self.vendor.url):
            yield command, limit, partial(self.refuse, command, self.save(content)), word
        for limit, line, word in arguments(self.vendor.url):
            yield line[0], limit, partial(self.refuse, *line), word
        for limit, body, word in event_posts():
            yield "POST events", limit, partial(self.request, "events", body), word
        for limit, query, word in queries():
            yield f"GET {query.partition('?')[0]}", limit, partial(self.request, query), word

    def save(self, content):
        path = self.install.home.parent / f"file-{next(self._numbers)}"
        with path.open("w") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)
        return path

    def enrol(self, name):
        customer = self.vendor.add(name)
        self.install.run(
            "import_accounts", self.save(f"{ACCOUNTS}{name},{self.vendor.url},{customer.key}")
        )

    def refuse(self, *line):
        result = self.install.attempt(*line)
        assert result.returncode == 1, f"exit code {result.returncode}"
        return result.stderr

    def poll(self, body, encoding="identity"):
        acme = self.vendor.customers["acme"]
        acme.reply(200, body, headers={"Content-Encoding": encoding})
        result = self.install.attempt("poll")
        assert result.returncode == 0, f"exit code {result.returncode}"
        return result.stdout + result.stderr

    def request(self, route, body=None):
        method, scope = ("POST", "ingest") if body else ("GET", "read")
        response = httpx.request(
            method,
            f"{self.url}/api/v1/{route}",
            content=body,
            headers={"Authorization": f"Bearer {self.tokens[scope]}"},
            timeout=SLOWEST_SECONDS,
            trust_env=False,
        )
        assert response.is_client_error, f"HTTP {response.status_code}"
        return response.text


def judge(run, word):
    """What was wrong, if anything; the seconds that it took; and what was said."""
    start = time.monotonic()
    try:
        said = " ".join(run().split())
    except (AssertionError, httpx.TransportError) as error:
        return "NO REFUSAL", time.monotonic() - start, repr(error)
    seconds = time.monotonic() - start
    faults = {
        "TRACEBACK": "Traceback" in said,
        "SLOW": seconds > SLOWEST_SECONDS,
        "UNCLEAR": word not in said or len(said) > 1000,
    }
    return next((name for name, found in faults.items() if found), ""), seconds, said


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.limits", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a part of a command's or route's name")
    only, faults = parser.parse_args().only, []
    with tempfile.TemporaryDirectory(prefix="quotaboard-limits-") as folder, StandIn() as vendor:
        install = Install(Path(folder, "home"))
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))  # children inherit it
        with install.up("--role", "web") as up:
            for way, limit, run, word in Trial(install, vendor, up.url).cases():
                if only in way:
                    fault, seconds, said = judge(run, word)
                    faults.append(fault)
                    print(
                        f"{way:21}{limit:25}{fault or 'refused':11}{seconds:5.1f} s  {said[:110]}"
                    )
            if "Traceback" in up.log:
                sys.exit(up.log)
    print(f"{faults.count('')} of {len(faults)} were refused as they should be.")
    sys.exit(any(faults))


if __name__ == "__main__":
    main()
