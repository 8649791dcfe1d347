import os
import signal

from dashboard.runtime.queue import QUEUE, ensure_queue
from tests.running import Install, wait_for


def test_a_message_still_wakes_a_worker_after_postgres_has_crashed(tmp_path):
    install = Install(tmp_path)
    with install.database() as before:
        ensure_queue(before)
        os.kill(install.postgres_pid, signal.SIGKILL)
        wait_for(lambda: not install.processes())
        with install.database() as after:
            after.execute(f'LISTEN "pgmq.q_{QUEUE}.INSERT"')
            after.execute("SELECT pgmq.send(%s, '{}')", [QUEUE])
            assert list(after.notifies(timeout=30, stop_after=1))
