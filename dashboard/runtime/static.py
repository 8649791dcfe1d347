"""Hashed, compressed copies of the static files, kept in the home."""

import hashlib
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.management import call_command

from dashboard.runtime.home import Home

UNUSED_PARTS_OF_PLOTLY = ["datasets", "templates", "widgetbundle.js"]


def collect_if_changed() -> None:
    home, stamp = Home(settings.HOME), _stamp_of_sources()
    if home.read("static/.stamp") != stamp:
        call_command(
            "collectstatic",
            clear=True,
            interactive=False,
            ignore_patterns=UNUSED_PARTS_OF_PLOTLY.copy(),
            verbosity=0,
        )
        home.write("static/.stamp", stamp)


def _stamp_of_sources() -> str:
    sources = sorted(
        Path(storage.path(name))
        for finder in get_finders()
        for name, storage in finder.list(UNUSED_PARTS_OF_PLOTLY)
    )
    listing = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in sources]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()
