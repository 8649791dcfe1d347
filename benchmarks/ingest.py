"""Events a second through the real endpoint, then the pages' times with those events behind them.

python -m benchmarks.ingest [--events 300000 10000000] [--accounts 10000] [--mixed 10]
"""

import argparse
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import httpx
import orjson
from tqdm import tqdm

from dashboard.core.periods import month_of
from tests.running import Install

BATCH = 5000
# The first two weeks of last month, so that the figures do not depend on the date.
START, SPAN = month_of(datetime.now(UTC), -1).start, timedelta(days=14)
FAILURES = [
    (429, "rate_limit_exceeded"),
    (404, "document_not_found"),
    (422, "invalid_request"),
    (500, "search_failed"),
    (503, "quota_service_unavailable"),
    (None, None),
]
SET_UP = """
from django.test import Client
from accounts.models import Account, Provider, Role, User
provider = Provider.objects.create(name="none", usage_url="http://127.0.0.1:9/v1/usage")
Account.objects.bulk_create(
    Account(name=f"account-{{n}}", provider=provider, paused=True) for n in range({accounts}))
browser = Client()
browser.force_login(
    User.objects.create_user("viewer", role=Role.VIEWER),
    "django.contrib.auth.backends.ModelBackend")
print(*[f"{{name}}={{cookie.value}}" for name, cookie in browser.cookies.items()])
"""


def body(number, total, options):
    """5% errors and one call in five about a job. A tenth of all calls are of one account."""
    chance = random.Random(number)
    accounts = [
        0 if chance.random() < 0.1 else chance.randrange(options.accounts)
        for _ in range(options.mixed)
    ]
    events = []
    for n in range(number * BATCH, (number + 1) * BATCH):
        step, work = n % 10, n // 10
        status, code = chance.choice(FAILURES) if chance.random() < 0.05 else (200, None)
        event = {
            "id": f"{chance.getrandbits(128):032x}",
            "time": START + SPAN * n / (total * BATCH),
            "account": f"account-{accounts[work % options.mixed]}",
            "application": f"app-{work // options.mixed % 3}",
            "key": f"key-{work // options.mixed % 3}",
            "operation": {8: "answer", 9: "job"}.get(step, "search" if step < 4 else "document"),
            "status": status,
            "code": code,
            "retry_after": 5 if status == 429 else None,
            "duration_ms": 0,
            "correlation_id": f"case-{work}",
            "batch": f"run-{number // 100}" if work % 7 == 0 else None,
        }
        if step >= 8 and status == 200:
            outcome = "failed" if work % 50 == 0 else "succeeded"
            event |= {"job_id": f"job-{work}", "job_state": "pending" if step == 8 else outcome}
        events.append(event)
    return orjson.dumps({"events": events})


def cpu_seconds(install):
    return sum(sum(process.cpu_times()[:4]) for process in install.processes())


def send(install, url, numbers, options):
    token = install.run("create_token", f"from-{numbers.start}", "--scope", "ingest").strip()
    headers = {"Authorization": f"Bearer {token}"}
    total = max(options.events) // BATCH

    def post(number):
        content = body(number, total, options)
        answer = http.post("/api/v1/events", content=content).raise_for_status().json()
        assert answer["accepted"] == BATCH, answer

    began, cpu = time.monotonic(), cpu_seconds(install)
    with (
        httpx.Client(base_url=url, headers=headers, timeout=120) as http,
        ThreadPoolExecutor(3) as senders,
    ):
        list(tqdm(senders.map(post, numbers), total=len(numbers), mininterval=5))
    seconds, cpu = time.monotonic() - began, cpu_seconds(install) - cpu
    count, stored = len(numbers) * BATCH, numbers.stop * BATCH
    print(f"{count:,} events in {seconds:.1f} s: {count / seconds:,.0f} a second")
    print(f"The server used {cpu:.1f} CPU-s: {count / cpu:,.0f} events for each")
    [(size,)] = install.query("SELECT pg_database_size(current_database())")
    print(f"{stored:,} are stored, in {size / stored:,.0f} bytes each with indexes and sums")


def time_pages(install, url, cookie):
    [(busiest,)] = install.query("SELECT id FROM accounts_account WHERE name = 'account-0'")
    with httpx.Client(base_url=url, headers={"Cookie": cookie}, timeout=120) as http:
        for path in (
            "/errors/",
            "/errors/?code=search_failed&application=app-1",
            "/errors/?day=1",
            f"/errors/?account={busiest}",
            "/calls/",
            f"/calls/?account={busiest}",
            "/calls/search/?q=case-1000",
        ):
            address = httpx.URL(path).copy_add_param("month", f"{START:%Y-%m}")
            times = [http.get(address).raise_for_status().elapsed for _ in range(9)]
            print(f"{statistics.median(times).total_seconds() * 1000:6.0f} ms  {path}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[300_000], help="measure at each")
    parser.add_argument("--accounts", type=int, default=10_000)
    parser.add_argument("--mixed", type=int, default=10, help="accounts in one request, to 500")
    parser.add_argument("--home", help="an empty folder, to keep the data in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="quotaboard-ingest-") as scratch:
        install = Install(options.home or scratch)
        with install.up() as up:
            script = SET_UP.format(accounts=options.accounts)
            cookie = install.run("shell", "--verbosity", 0, "--command", script).strip()
            for start, stop in pairwise(sorted({0, *(n // BATCH for n in options.events)})):
                send(install, up.url, range(start, stop), options)
                install.query("VACUUM ANALYZE")
                time_pages(install, up.url, cookie)


if __name__ == "__main__":
    main()
