"""The embedded Postgres: started by the first command that needs it, stopped by the last.

It has no TCP port. Its socket is inside its data folder, which only its owner can enter.
"""

import fcntl
import hashlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from psycopg import pq

from dashboard.core.refusal import Refusal
from dashboard.runtime.binaries import MAJOR_VERSION, program
from dashboard.runtime.locks import is_held, locked

USER = "quotaboard"
UID_UNDER_ROOT = 59_432  # no account has it, so no other service can enter the data folder
LONGEST_SOCKET_FOLDER = 85  # a socket's whole path is limited to about a hundred bytes
START_SECONDS = 300  # room for crash recovery
SERVER_SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "unix_socket_directories": ".",
    "shared_buffers": "64MB",
    "max_wal_size": "1GB",
    "io_method": "sync",
    "max_logical_replication_workers": "0",
    "random_page_cost": "1.1",
    "jit": "off",
    # Polls rewrite rows all the time without changing what the planner needs to know.
    "autovacuum_analyze_scale_factor": "1",
    "timezone": "UTC",
    "log_checkpoints": "off",
    # Statements and their details can hold what users typed.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}


class EmbeddedPostgres:
    def __init__(self, home: Path, *, durable: bool = True) -> None:
        self.home = home
        self.data = home / "postgres"
        self.log = home / "postgres.log"
        self.durable = durable
        self._gate = home / ".postgres-gate.lock"  # one start or stop at a time
        self._users = home / ".postgres-users.lock"  # shared by the commands that use it
        self._alive = home / ".postgres-alive.lock"  # inherited by all of its processes
        self._server: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"postgresql://{USER}@{quote(str(self._socket_folder), safe='')}:5432/postgres"

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with locked(self._users, fcntl.LOCK_SH) as share:
            try:
                self.ensure_running()
                yield
            finally:
                with locked(self._gate):
                    fcntl.flock(share, fcntl.LOCK_UN)  # for any fork that inherited it, too
                    if not is_held(self._users):
                        self._stop()

    def ensure_running(self) -> None:
        with locked(self._gate):
            self._link_socket_folder()
            if self._server and self._server.poll() is not None:
                self._server = None
            self._wait_until_ready()

    def has_died(self) -> bool:
        """Cheap enough to ask all the time, unlike a connection."""
        with locked(self._gate):
            return not is_held(self._alive) or not self._socket_folder.exists()

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while pq.PGconn.ping(f"{self.url}?connect_timeout=5".encode()) != pq.Ping.OK:
            if self._server and self._server.poll() is not None:
                self._server = None
                raise self._failure("stopped as it started")
            if time.monotonic() > deadline:
                raise self._failure("does not answer")
            if not is_held(self._alive):
                with locked(self._alive) as alive:
                    self._start(alive)
            time.sleep(0.01)

    def _start(self, alive: int) -> None:
        if not self.data.exists():
            self._create_cluster(alive)
        if (version := (self.data / "PG_VERSION").read_text().strip()) != MAJOR_VERSION:
            raise Refusal(f"{self.data} is for Postgres {version}; this is {MAJOR_VERSION}.")
        # None of its processes is left, but the pid in these may be another program's by now.
        for stale in ("postmaster.pid", ".s.PGSQL.5432.lock"):
            (self.data / stale).unlink(missing_ok=True)
        owner = self.home.stat().st_uid or UID_UNDER_ROOT
        settings = SERVER_SETTINGS | ({} if self.durable else {"fsync": "off"})
        options = [f"--{name}={value}" for name, value in settings.items()]
        self._server = self._spawn("postgres", options, self.data, owner, alive)

    def _create_cluster(self, alive: int) -> None:
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        options = [f"--username={USER}", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        options += [] if self.durable else ["--no-sync"]
        # Unlike the server, initdb insists on a user with a name.
        owner = os.geteuid() or pwd.getpwnam("nobody").pw_uid
        if self._spawn("initdb", options, draft, owner, alive).wait():
            raise self._failure("could not be created")
        draft.rename(self.data)

    def _spawn(
        self, name: str, options: list[str], data: Path, owner: int, alive: int
    ) -> subprocess.Popen[bytes]:
        as_root = os.geteuid() == 0
        if as_root and data.stat().st_uid != owner:
            for path in (*data.rglob("*"), data):
                os.chown(path, owner, owner, follow_symlinks=False)
        # By way of its working directory, the owner reaches data below a parent closed to it.
        location = "/proc/self/cwd" if as_root and sys.platform == "linux" else data
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".log.1"))
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [program(name), "-D", location, *options],
                cwd=data,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[alive],
                start_new_session=True,  # Ctrl-C in one command must not reach a shared server
                user=owner if as_root else None,
                group=owner if as_root else None,
                extra_groups=[] if as_root else None,
            )

    def _stop(self) -> None:
        while is_held(self._alive):
            if pid := self._postmaster():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGINT)
            time.sleep(0.01)
        if self._server:
            self._server.wait()
            self._server = None
        if self._socket_folder != self.data:
            self._socket_folder.unlink(missing_ok=True)

    def _postmaster(self) -> int | None:
        try:
            return int((self.data / "postmaster.pid").read_text().partition("\n")[0])
        except (FileNotFoundError, ValueError):
            return None

    @property
    def _socket_folder(self) -> Path:
        path = os.fsencode(self.data)
        if len(path) <= LONGEST_SOCKET_FOLDER and b"," not in path:  # libpq splits at commas
            return self.data
        return Path(f"/tmp/quotaboard-{os.geteuid()}", hashlib.sha256(path).hexdigest()[:16])

    def _link_socket_folder(self) -> None:
        link = self._socket_folder
        if link == self.data:
            return
        link.parent.mkdir(mode=0o700, exist_ok=True)
        status = link.parent.lstat()
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise Refusal(f"{link.parent} must be a folder private to this user.")
        if not link.is_symlink():
            link.symlink_to(self.data)

    def _failure(self, what: str) -> Refusal:
        lines = self.log.read_text(errors="replace").splitlines()
        causes = [line for line in lines if any(w in line for w in ("FATAL", "PANIC", "error"))]
        cause = (causes or lines or ["no message"])[-1]
        return Refusal(f"The embedded Postgres {what}: {cause} (see {self.log}).")
