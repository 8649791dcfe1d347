"""The demo's accounts, each in a situation of its own. Everything here is made up."""

from dataclasses import dataclass, field
from datetime import timedelta

# Searches, documents and answers a month.
Sizes = tuple[int, int, int | None]


@dataclass(frozen=True, slots=True)
class Key:
    label: str
    age_days: int = 60
    expires_in_days: int | None = None
    retired: bool = False


@dataclass(frozen=True, slots=True)
class Part:
    """One account. Its first key is the one that is polled."""

    name: str
    team: str
    plan: str
    limits: Sizes
    keys: tuple[Key, ...]
    # A usual month's use, as a share of each limit.
    load: tuple[float, float, float] = (0.55, 0.45, 0.35)
    # The share of a limit that has been asked for by now, whatever the date.
    standing: dict[str, float] = field(default_factory=dict)
    # Overage is on if there is a cap.
    cap: str | None = None
    per_minute: int = 300
    # Those that report their calls, the busiest first. Each uses the key of its own name.
    applications: tuple[str, ...] = ()
    # The share of use that no application reports.
    unreported: float = 0.0
    nightly_batch: bool = False
    # The error that every poll has met for this long.
    trouble: tuple[str, timedelta] | None = None
    months_tracked: int = 12


CAST = (
    Part(
        "search-prod",
        "Search",
        "scale",
        (500_000, 250_000, 10_000),
        (Key("search-api", 45), Key("search-api-previous", 226, retired=True)),
        load=(0.62, 0.5, 0.4),
        cap="750",
        per_minute=1200,
    ),
    Part(
        "citations-prod",
        "Search",
        "scale",
        (200_000, 400_000, None),
        (Key("citation-graph", 120),),
        per_minute=1200,
        months_tracked=5,
    ),
    Part(
        "intake-prod",
        "Casework",
        "launch",
        (10_000, 5_000, 500),
        (Key("intake-web", 30), Key("intake-worker", 214)),
        load=(0.5, 0.4, 0.3),
        cap="50",
        per_minute=120,
        applications=("intake-web", "intake-worker"),
    ),
    Part(
        "partner-portal",
        "Casework",
        "launch",
        (5_000, 2_000, 200),
        (Key("portal", 75, expires_in_days=9),),
        per_minute=120,
        applications=("portal",),
        unreported=0.38,
    ),
    Part(
        "archive-indexer",
        "Data",
        "launch",
        (2_000, 10_000, 500),
        (Key("indexer", 98),),
        load=(0.3, 0.08, 0.1),
        per_minute=60,
        applications=("indexer",),
        nightly_batch=True,
    ),
    Part(
        "research-assistant",
        "Research",
        "launch",
        (5_000, 2_000, 500),
        (Key("assistant", 21), Key("evaluations", 140)),
        load=(0.35, 0.4, 0.8),
        standing={"answers": 0.84},
        per_minute=120,
        applications=("assistant", "evaluations"),
    ),
    Part(
        "news-monitor",
        "Research",
        "launch",
        (50_000, 20_000, 1_000),
        (Key("monitor", 160),),
        load=(0.88, 0.5, 0.2),
        standing={"search": 0.96174},
    ),
    Part(
        "contract-review",
        "Casework",
        "scale",
        (100_000, 50_000, 2_000),
        (Key("review-api", 52), Key("review-batch", 52)),
        load=(0.5, 1.17, 0.6),
        standing={"documents": 1.12346},
        cap="400",
        per_minute=600,
    ),
    Part(
        "bulk-export",
        "Data",
        "launch",
        (2_000, 2_000, 100),
        (Key("exporter", 88),),
        load=(0.25, 1.08, 0.1),
        standing={"documents": 1.29},
        cap="10",
        per_minute=60,
        applications=("exporter",),
    ),
    Part(
        "trial-sandbox",
        "Research",
        "free",
        (1_000, 500, 0),
        (Key("sandbox", 12),),
        load=(0.3, 0.2, 0),
        per_minute=30,
        months_tracked=2,
    ),
    Part(
        "legacy-reports",
        "Data",
        "launch",
        (20_000, 10_000, 200),
        (Key("reports", 170),),
        trouble=("invalid_api_key", timedelta(hours=7)),
    ),
    Part(
        "mobile-staging",
        "Search",
        "launch",
        (10_000, 5_000, 500),
        (Key("mobile-staging", 34),),
        load=(0.3, 0.2, 0.2),
        trouble=("quota_service_unavailable", timedelta(hours=2)),
    ),
)
