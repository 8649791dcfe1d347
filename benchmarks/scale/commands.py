"""Each command's time from start to exit."""

import json
import secrets
import tempfile
from datetime import timedelta
from functools import partial
from pathlib import Path

import httpx

from benchmarks.rig.calls import made_up_calls
from benchmarks.rig.meters import MB, median_seconds, seconds_for
from dashboard.core.periods import month_of
from tests.running import Install

HISTORY_ROWS = 100_000
EVENTS = 50_000


def measure_queries(fleet, now):
    """The commands that leave the install as it was."""
    first = fleet.accounts[0]
    with tempfile.TemporaryDirectory(prefix="quotaboard-files-") as scratch:
        body, history = Path(scratch, "usage.json"), Path(scratch, "history.csv")
        key = {"Authorization": f"Bearer {first['key']}"}
        body.write_text(
            httpx.get(f"{fleet.vendor.url}/v1/usage", headers=key, trust_env=False).text
        )
        rows = _write_history(history, [first["name"]], now)
        commands = {
            "`status`": ["status"],
            "`status --json`": ["status", "--json"],
            "`check_quota`": ["check_quota", first["name"], "search", 1],
            "`poll ACCOUNT`": ["poll", first["name"]],
            "`read_usage`": ["read_usage", body],
            f"`forecast`, {rows:,} rows": ["forecast", history],
        }
        return {
            label: f"{median_seconds(partial(fleet.install.run, *command), most=5):.2f} s"
            for label, command in commands.items()
        }


def measure_files(fleet, now):
    """Once each. The imports go into the restored copy, so that the home can be used again."""
    with tempfile.TemporaryDirectory(prefix="quotaboard-files-") as scratch:
        folder, passphrase = Path(scratch), secrets.token_hex()
        copy, archive = Install(folder / "home"), folder / "backup"
        found = {
            "`backup`": _once(fleet.install, "backup", archive, BACKUP_PASSPHRASE=passphrase),
            "Size of the backup": f"{archive.stat().st_size / MB:,.1f} MB",
            "`restore`": _once(copy, "restore", archive, BACKUP_PASSPHRASE=passphrase),
        }
        with copy.database():
            for label, (command, path) in _imports(fleet, folder, now).items():
                found[f"`{command}`, {label}"] = _once(copy, command, path)
    return found


def _once(install, *command, **variables):
    return f"{seconds_for(partial(install.run, *command, **variables)):.1f} s"


def _imports(fleet, folder, now):
    names = [account["name"] for account in fleet.accounts]
    accounts, history, events = (folder / name for name in ("a.csv", "h.csv", "e.jsonl"))
    lines = (f"new-{name},{fleet.vendor.url},{secrets.token_hex(16)}\n" for name in names)
    accounts.write_text("name,base_url,api_key\n" + "".join(lines))
    _write_history(history, names, now, HISTORY_ROWS)
    events.write_text(
        "".join(f"{json.dumps(each)}\n" for each in made_up_calls(names, EVENTS, now))
    )
    return {
        "as many again": ("import_accounts", accounts),
        f"{HISTORY_ROWS:,} rows": ("import_history", history),
        f"{EVENTS:,} events": ("import_events", events),
    }


def _write_history(path, names, now, rows=90 * 24):
    """An hourly reading of one quota for each account, up to now."""
    moments = [now - timedelta(hours=back) for back in range(rows // len(names), 0, -1)]
    with path.open("w") as file:
        file.write("time,account,quota,used,limit\n")
        for at in moments:
            used = (at - month_of(at).start) // timedelta(minutes=1)
            file.writelines(f"{at.isoformat()},{name},search,{used},1000000\n" for name in names)
    return len(moments) * len(names)
