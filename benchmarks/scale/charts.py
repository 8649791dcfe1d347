"""How long Chromium takes to draw the account page's charts."""

import shutil
import statistics
import tempfile

from playwright.sync_api import sync_playwright

from benchmarks.rig.meters import milliseconds

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
REPEATS = 5
# Milliseconds since the navigation began, once there are charts and all are drawn.
ALL_DRAWN = """() => document.querySelector(".plot")
    && !document.querySelector(".plot:not([data-drawn])") && performance.now()"""


def measure(fleet):
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    if chromium is None:
        return {"Account page's charts": "not measured: no Chromium on PATH"}
    url = fleet.running.url.rstrip("/")
    with tempfile.TemporaryDirectory() as profile, sync_playwright() as playwright:
        # With a profile, as people's browsers have, compiled scripts are kept between visits.
        # The page's own policy would keep ALL_DRAWN from being evaluated.
        context = playwright.chromium.launch_persistent_context(
            profile, executable_path=chromium, bypass_csp=True
        )
        context.add_cookies([fleet.facts["cookie"] | {"url": url}])
        page, times = context.new_page(), []
        for _ in range(2 + REPEATS):
            page.goto("about:blank")
            page.goto(f"{url}/accounts/{fleet.facts['examples']['account']}/", wait_until="commit")
            times.append(page.wait_for_function(ALL_DRAWN).json_value() / 1000)
            page.wait_for_timeout(1000)
        context.close()
    return {
        "Account page's charts drawn, first visit": milliseconds(times[0]),
        "Account page's charts drawn, second visit": milliseconds(times[1]),
        "Account page's charts drawn, later visits": milliseconds(statistics.median(times[2:])),
    }
