"""Disk for one account's first year: measured row sizes times the rows that retention keeps."""

from benchmarks.rig.meters import MB
from dashboard.config import Config

SAMPLE_ROWS = 20_000
POLLED_ACCOUNTS = 500
METERS = 4  # three quotas and the overage
SNAPSHOT_DAYS, HISTORY_DAYS = (
    Config.model_fields[name].default for name in ("snapshot_days", "history_days")
)
# A label, a table, which of its rows, and how many of those an account has after a year.
KEPT = [
    ("snapshots, if every poll changes", "usage_snapshot", "true", SNAPSHOT_DAYS * 24 * 60),
    ("days with their hours", "usage_day", "NOT thinned", HISTORY_DAYS * METERS),
    ("older days", "usage_day", "thinned", (365 - HISTORY_DAYS) * METERS),
    ("months", "usage_month", "true", 12 * METERS),
    ("habit", "usage_habit", "true", 1),
    ("state", "usage_accountstate", "true", 1),
    ("poll errors, one a week", "usage_pollerror", "true", 52),
    ("alerts, one a month", "alerts_alert", "true", 12),
    ("deliveries, one a month", "alerts_delivery", "true", 12),
]


def measure(fleet):
    """Nothing else may be polling."""
    fleet.resume()
    with fleet.install.database() as database:
        [size] = database.execute("SELECT pg_database_size(current_database())").fetchone()
        found, total = {"The seeded database": f"{size / MB:,.0f} MB"}, 0
        for label, table, condition, rows in KEPT:
            each = _row_bytes(database, table, condition)
            if each is None:
                found[f"A year of {label}"] = "not measured, nor in the total"
                continue
            found[f"A year of {label}"] = f"{each * rows / 1024:,.0f} kB ({each:,.0f} B a row)"
            total += each * rows
        found["An account's first year, without reported calls"] = f"{total / MB:.2f} MB"
        return found | _poll_bytes(fleet, database)


def _row_bytes(database, table, condition):
    """With indexes and TOAST, in a fresh copy: so without the room that updates leave behind."""
    size = "SELECT pg_total_relation_size('sample')"
    with database.transaction(force_rollback=True):
        database.execute(f"CREATE TEMPORARY TABLE sample (LIKE {table} INCLUDING ALL)")
        [empty] = database.execute(size).fetchone()
        copy = f"INSERT INTO sample SELECT * FROM {table} WHERE {condition} LIMIT {SAMPLE_ROWS}"
        rows = database.execute(copy).rowcount
        [full] = database.execute(size).fetchone()
    return (full - empty) / rows if rows else None


def _poll_bytes(fleet, database):
    accounts = fleet.accounts[:POLLED_ACCOUNTS]
    snapshot = _row_bytes(database, "usage_snapshot", "true")
    totals = "SELECT count(*), pg_current_wal_insert_lsn() - '0/0' FROM usage_snapshot"

    def poll(extra):
        moved = [
            each | {"used": each["used"] | {"search": each["used"].get("search", 0) + extra}}
            for each in accounts
        ]
        fleet.vendor.open(moved, drift={})
        before = database.execute(totals).fetchone()
        fleet.install.run("poll", *(each["name"] for each in accounts))
        after = database.execute(totals).fetchone()
        polls = sum(fleet.vendor.polls().values())
        rows, log = (float(new - old) / polls for old, new in zip(before, after, strict=True))
        return f"{rows * snapshot:,.0f} B kept; {log:,.0f} B of write-ahead log"

    # The first poll after a pause is always stored, and logs whole pages.
    poll(extra=0)
    return {"An unchanged poll": poll(extra=0), "A changed poll": poll(extra=1)}
