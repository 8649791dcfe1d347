"""Drives the real product, as processes, in a home of its own. For tests and benchmarks."""

import os
import random
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from dashboard.runtime.postgres import EmbeddedPostgres

MANAGE = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]


def free_port():
    """Below those that the system hands out, so that none of its callers takes it meanwhile."""
    while True:
        port = random.SystemRandom().randrange(20_000, 32_768)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_for(condition, seconds=60, explain=lambda: ""):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s\n{explain()}"
        time.sleep(0.05)
    return value


class Install:
    """`Install(home, POLL_SECONDS=1)` sets QUOTABOARD_POLL_SECONDS; so do `run` and `up`."""

    def __init__(self, home, **variables):
        self.home = Path(home).resolve()
        self.variables = {"HOME": self.home, **variables}

    def environment(self, **variables):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("QUOTABOARD_", "DJANGO_"))
        }
        own = self.variables | variables
        return inherited | {f"QUOTABOARD_{name}": str(value) for name, value in own.items()}

    def attempt(self, *arguments, **variables):
        return subprocess.run(
            [*MANAGE, *map(str, arguments)],
            env=self.environment(**variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def run(self, *arguments, **variables):
        """The standard output of a command that must succeed."""
        result = self.attempt(*arguments, **variables)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, *arguments, **variables):
        """The one line with which a command must fail."""
        result = self.attempt(*arguments, **variables)
        assert result.returncode != 0, result.stdout
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr.strip()

    @contextmanager
    def up(self, *arguments, command="up", **variables):
        """`up` on a free port, stopped on the way out. Its log stays beside the home."""
        self.home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.home.parent, suffix=".log", delete=False) as log:
            process = subprocess.Popen(
                [*MANAGE, command, "--port", "0", *map(str, arguments)],
                env=self.environment(**variables),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
            running = Running(process, Path(log.name))
            try:
                running.wait_for(lambda: "Quotaboard is running" in running.log, seconds=180)
                yield running
            finally:
                running.stop()

    @contextmanager
    def database(self):
        """A connection, whether or not `up` runs."""
        if url := self.variables.get("DATABASE_URL"):
            with psycopg.connect(url, autocommit=True) as connection:
                yield connection
        else:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            server = EmbeddedPostgres(self.home)
            with server.in_use(), psycopg.connect(server.url, autocommit=True) as connection:
                yield connection

    def query(self, sql, *parameters):
        with self.database() as connection:
            cursor = connection.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description is not None else None

    @property
    def postgres_pid(self):
        return int((self.home / "postgres/postmaster.pid").read_text().split()[0])

    def processes(self):
        """Every live process of this home, the embedded Postgres included."""
        return [process for process in psutil.process_iter() if self._owns(process)]

    def survivors(self):
        """Those left after a moment: a process that was killed may take one to go."""
        psutil.wait_procs(self.processes(), timeout=10)
        return self.processes()

    def _owns(self, process):
        with suppress(psutil.Error):
            if process.name() == "postgres":
                return Path(process.cwd()) == self.home / "postgres"
            return process.environ().get("QUOTABOARD_HOME") == str(self.home)
        return False


class Running:
    def __init__(self, process, log_path):
        self.process = process
        self._log_path = log_path

    @property
    def log(self):
        """Standard output and error so far."""
        return self._log_path.read_text()

    @property
    def url(self):
        return re.search(r"Quotaboard is running at (\S+)", self.log)[1]

    def pid(self, role):
        """Of the newest web, worker or beat."""
        return int(re.findall(rf"Started {role} \(pid (\d+)\)", self.log)[-1])

    def wait_for(self, condition, seconds=60):
        def holds():
            assert self.process.poll() is None, self.log
            return condition()

        return wait_for(holds, seconds, explain=lambda: self.log)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)
