"""Made-up calls, as applications would report them."""

import random
from datetime import timedelta

from dashboard.core.periods import month_of

FAILURES = [(429, "rate_limit_exceeded"), (404, "document_not_found"), (500, "search_failed")]


def made_up_calls(names, count, now):
    """Over this month's last week. One in twenty fails; one in ten is the first account's."""
    chance = random.Random(now.timestamp())
    start = max(month_of(now).start, now - timedelta(days=7))
    for n in range(count):
        status, code = chance.choice(FAILURES) if chance.random() < 0.05 else (200, None)
        yield {
            "id": f"{chance.getrandbits(128):032x}",
            "time": (start + (now - start) * n / count).isoformat(),
            "account": names[0] if n % 10 == 0 else chance.choice(names),
            "application": f"app-{n % 3}",
            "key": "main",
            "operation": chance.choice(("search", "document")),
            "status": status,
            "code": code,
            "retry_after": 5 if status == 429 else None,
            "correlation_id": f"case-{n}",
            "batch": f"run-{n // 1000}" if n % 7 == 0 else None,
        }
