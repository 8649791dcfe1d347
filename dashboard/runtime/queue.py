"""The table that serves as Celery's queue when no broker is set."""

from typing import Any

import psycopg

QUEUE = "quotaboard"


def ensure_queue(direct: psycopg.Connection[Any]) -> None:
    found = direct.execute("SELECT to_regclass('pgmq.meta'), to_regclass(%s)", [f"pgmq.q_{QUEUE}"])
    [(installed, queue)] = found.fetchall()
    if queue:
        return
    from pgmq.install import get_embedded_install_sql  # slow to import, and needed once

    with direct.transaction():
        if not installed:
            direct.execute(get_embedded_install_sql())
            # Or a crash would empty it, and no message would wake a worker ever after.
            direct.execute("ALTER TABLE pgmq.notify_insert_throttle SET LOGGED")
        # Unlogged: a message is only a nudge, and need not outlast a crash.
        direct.execute("SELECT pgmq.create_unlogged(%s)", [QUEUE])
        direct.execute("SELECT pgmq.enable_notify_insert(%s, 0)", [QUEUE])
