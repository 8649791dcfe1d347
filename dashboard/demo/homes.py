"""Each demo has a new home, named after its process and removed when it ends."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs

from dashboard.runtime.home import Home
from dashboard.runtime.locks import is_held
from dashboard.runtime.postgres import EmbeddedPostgres


def own_home() -> Path:
    return (platformdirs.user_cache_path("quotaboard-demo") / str(os.getpid())).resolve()


def remove(home: Path) -> None:
    server = EmbeddedPostgres(home)
    if not server.has_died():
        # Its last user stops it on leaving.
        with server.in_use():
            pass
    shutil.rmtree(home, ignore_errors=True)


def remove_abandoned() -> None:
    """A demo that was killed leaves its home behind, and its Postgres running."""
    for home in own_home().parent.glob("[0-9]*"):
        with suppress(FileNotFoundError):  # another demo got there first
            if home.name.isdecimal() and not _in_use(home):
                remove(home)


def _in_use(home: Path) -> bool:
    if home == own_home():
        return False
    try:
        os.kill(int(home.name), 0)
    except (ProcessLookupError, PermissionError):
        # It may be running in another container.
        return is_held(Home(home).up_lock)
    return True
