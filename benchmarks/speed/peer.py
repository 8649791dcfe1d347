"""Prometheus and Alertmanager on loopback, scraping the stand-in and alerting on levels."""

import json
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.rig.meters import pss_megabytes, wait_until
from benchmarks.speed import figures
from benchmarks.speed.crossings import watch_polling
from tests.running import free_port
from tests.standins.receiver import Answer, Receiver

PROMETHEUS, PROMTOOL = shutil.which("prometheus"), shutil.which("promtool")
ALERTMANAGER = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")
INSTALLED = bool(PROMETHEUS and PROMTOOL and ALERTMANAGER)

# Prometheus's global settings, and Alertmanager's route.
CONFIGURATIONS = {
    "default": ({}, {}),
    "tuned": ({"evaluation_interval": "1s"}, {"group_wait": "0s"}),
}
RULES = [
    {"alert": f"Quota{level}", "expr": f"100 * vendor_quota_used / vendor_quota_limit >= {level}"}
    for level in (80, 95, 100)
]


class PatientSlack(Receiver):
    """Takes any message at any pace, so that Alertmanager's bursts cost it nothing."""

    def judge(self, post):
        return Answer(200, "ok")


def measure(vendor, accounts, configuration, minutes):
    settings, route = CONFIGURATIONS[configuration]
    vendor.open(accounts)
    with tempfile.TemporaryDirectory(prefix="quotaboard-peer-") as name, PatientSlack() as slack:
        folder = Path(name)
        with _alertmanager(folder, route, slack) as (alertmanager, address):
            config = {
                "global": settings,
                "rule_files": [
                    _write(folder / "rules.yml", groups=[{"name": "q", "rules": RULES}])
                ],
                "alerting": {"alertmanagers": [{"static_configs": [{"targets": [address]}]}]},
                "scrape_configs": [_job(vendor, account) for account in accounts],
            }
            with running_prometheus(folder, config) as (prometheus, _):
                processes = [("prometheus", prometheus), ("alertmanager", alertmanager)]
                vendor.wait_for_a_round()
                watched = watch_polling(vendor, slack, accounts, lambda: processes, minutes)
                memory = figures.memory_figures(pss_megabytes(processes))
    return figures.polling_figures(*watched) | memory


def running_prometheus(folder, config, *flags):
    path = _write(folder / "prometheus.yml", **config)
    storage = f"--storage.tsdb.path={folder / 'data'}"
    return _serving(folder, PROMETHEUS, f"--config.file={path}", storage, *flags)


def _alertmanager(folder, route, slack):
    path = _write(
        folder / "alertmanager.yml",
        # In one group for all, an account's alert would wait five minutes behind another's.
        route={"receiver": "slack", "group_by": ["account"], **route},
        receivers=[{"name": "slack", "slack_configs": [{"api_url": slack.url}]}],
    )
    flags = f"--config.file={path}", f"--storage.path={folder / 'alerts'}"
    return _serving(folder, ALERTMANAGER, *flags, "--cluster.listen-address=")


def _job(vendor, account):
    """A job for each account, because credentials belong to a job."""
    target = vendor.url.removeprefix("http://")
    return {
        "job_name": account["name"],
        "metrics_path": "/v1/usage",
        "params": {"format": ["prometheus"]},
        "authorization": {"credentials": account["key"]},
        "static_configs": [{"targets": [target], "labels": {"account": account["name"]}}],
    }


def _write(path, **document):
    """JSON is YAML too."""
    path.write_text(json.dumps(document))
    return str(path)


@contextmanager
def _serving(folder, program, *flags):
    address, log = f"127.0.0.1:{free_port()}", folder / f"{Path(program).name}.log"
    command = [program, *flags, f"--web.listen-address={address}"]

    def is_ready():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/-/ready", trust_env=False).is_success

    # An empty environment, so that no proxy setting applies.
    with log.open("w") as output, subprocess.Popen(command, stderr=output, env={}) as process:
        try:
            wait_until(is_ready, program)
            yield psutil.Process(process.pid), address
        finally:
            process.terminate()
