"""What goes wrong. Only processes of the soak's own install are ever signalled."""

import signal
import threading
import time
from contextlib import suppress

import psutil

from benchmarks.soak.world import within
from dashboard.runtime.queue import QUEUE

# Longer than the connection pool's patience, and than any lease.
OUTAGE_SECONDS = 30
RECOVERY_SECONDS = 40
# Long enough to be still in force when the product is back.
RETRY_AFTER_SECONDS = OUTAGE_SECONDS + RECOVERY_SECONDS
TRAP_SECONDS = 30


def kill_worker(world):
    _kill(world, lambda process: process.pid == world.up.pid("worker"))
    world.worker_kills.append(time.monotonic())


def kill_beat(world):
    _kill(world, lambda process: process.pid == world.up.pid("beat"))


def kill_web(world):
    web = world.up.pid("web")
    _kill(world, lambda process: web in (process.pid, process.ppid()))


def kill_postmaster(world):
    _kill(world, lambda process: process.pid == world.install.postgres_pid)


def kill_postgres(world):
    _kill(world, lambda process: process.name() == "postgres")


def empty_the_queue(world):
    for _ in range(10):
        world.install.query("SELECT pgmq.purge_queue(%s)", QUEUE)
        time.sleep(0.2)


def drop_the_queue(world):
    world.install.query("SELECT pgmq.drop_queue(%s)", QUEUE)


def kill_worker_as_slack_accepts(world):
    _as_slack_answers(world, lambda: kill_worker(world))


def outage_as_slack_accepts(world):
    _outage(world)


def outage_as_slack_throttles(world):
    _outage(world, throttle=True)


# These leave the worker and the web server running, so that their memory can be followed.
SPARING = [outage_as_slack_accepts, outage_as_slack_throttles, kill_postgres, kill_postmaster]
SPARING += [empty_the_queue]
RESTARTING = [kill_worker, kill_worker_as_slack_accepts, kill_beat, kill_web, drop_the_queue]


def inflict(world, fault):
    """Then wait for the product to get over it, or the next fault could do that for it."""
    fault(world)
    world.faults.append(fault.__name__)
    over = time.monotonic()

    def working():
        polled = max(world.vendor.last_polls(), default=0)
        return min(polled, max(list(world.acknowledged.values()), default=0)) > over + 2

    world.recoveries.append((fault.__name__, within(RECOVERY_SECONDS, working)))


def trouble_the_vendor(world, random, stop):
    while not stop.wait(random.uniform(1, 4)):
        customer = random.choice(list(world.vendor.customers.values()))
        name, reply = random.choice(
            [
                ("hang", {"delay": 60}),
                ("drip", {"drip": 1}),
                ("cut", {"cut": True}),
                ("fail", {"status": 503, "times": 3}),
                ("garble", {"status": 200, "body": "<html>Maintenance</html>"}),
                ("throttle", {"status": 429, "headers": {"Retry-After": "20"}}),
            ]
        )
        customer.reply(**reply)
        world.faults.append(f"vendor {name}")


def trouble_the_channels(world, random, stop):
    """One fault between successes: a run of them would only be waiting out the back-off."""
    slack, smtp = world.channels["Slack"], world.channels["e-mail"]
    menus = {
        slack: {
            "Slack hang": slack.hang,
            "Slack drip": slack.drip,
            "Slack fail": lambda: slack.fail(500, "rollup_error"),
            "Slack throttle": lambda: slack.throttle(8),
            "Slack late answer": lambda: _answer_late(world),
        },
        smtp: {
            "SMTP hang": smtp.hang,
            "SMTP drip": smtp.drip,
            "SMTP fail": smtp.fail,
            "SMTP throttle": lambda: smtp.fail("450 Too many messages", at="RCPT"),
            "SMTP hang-up": smtp.hang_up,
        },
    }
    turns = {channel: random.sample(list(menu), len(menu)) for channel, menu in menus.items()}
    accepted = dict.fromkeys(menus, 0)
    while not stop.wait(random.uniform(5, 15)):
        for channel, names in turns.items():
            if len(channel.messages) > accepted[channel] + 1:
                accepted[channel] = len(channel.messages)
                names.append(name := names.pop(0))
                menus[channel][name]()
                world.faults.append(name)


def _answer_late(world):
    def stall(post):
        world.answered_late.append(post.at)
        time.sleep(12)

    slack = world.channels["Slack"]
    slack.trap = slack.trap or stall


def _outage(world, throttle=False):
    """Postgres dies with Slack's answer and a Retry-After from the vendor on their way."""

    def strike():
        slowed = list(world.vendor.customers.values())[:3]
        polls = [customer.polls for customer in slowed]
        for customer in slowed:
            customer.fail("rate_limit_exceeded", retry_after=RETRY_AFTER_SECONDS, delay=5)
        within(3, lambda: [customer.polls for customer in slowed] != polls)
        world.up.process.send_signal(signal.SIGSTOP)  # or it would restart Postgres at once
        kill_postgres(world)

    try:
        _as_slack_answers(world, strike, throttle=RETRY_AFTER_SECONDS if throttle else 0)
        time.sleep(OUTAGE_SECONDS)
    finally:
        world.up.process.send_signal(signal.SIGCONT)


def _as_slack_answers(world, strike, throttle=0):
    """Strike while the worker waits for Slack's answer, or anyway if nothing is being sent."""
    slack, once, struck = world.channels["Slack"], threading.Lock(), threading.Event()

    def trap(_post):
        if once.acquire(blocking=False):
            strike()
            struck.set()

    slack.recover()
    if throttle:
        slack.throttle(throttle)
    slack.trap = trap
    if not struck.wait(TRAP_SECONDS):
        trap(None)
        struck.wait()


def _kill(world, chosen):
    victims = []
    for process in world.install.processes():
        with suppress(psutil.NoSuchProcess):
            victims += [process] if chosen(process) else []
    assert victims, "nothing to kill"
    for process in victims:
        with suppress(psutil.NoSuchProcess):
            process.kill()
