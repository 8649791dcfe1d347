import os
import sys
from pathlib import Path
from typing import NoReturn

from dashboard.config import PREFIX


def relaunch_in(home: Path, **variables: str) -> NoReturn:
    """Run this command line again as a demo, cut off from the real install's settings."""
    kept = {
        name: value for name, value in os.environ.items() if not name.upper().startswith(PREFIX)
    }
    own = {"HOME": str(home), "DEMO": "1", **variables}
    environment = kept | {PREFIX + name: value for name, value in own.items()}
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)
