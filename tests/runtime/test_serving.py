"""`up`, as real processes."""

import os
import re
import signal
import socket
from contextlib import ExitStack, suppress

import httpx
import psutil
from cryptography.fernet import Fernet

from tests.fixtures.installs import import_accounts
from tests.running import Install, free_port, wait_for


def get(url):
    """The port is open before gunicorn is ready, so a first answer can be slow."""
    return httpx.get(url, follow_redirects=True, timeout=60)


def is_healthy(up):
    return get(f"{up.url}/healthz").status_code == 200


def wait_for_polls(up, customer, count):
    target = customer.polls + count
    up.wait_for(lambda: customer.polls >= target)


def wait_until_idle(install, up):
    """A kill in the middle of a poll or a send is survived too, but only once its lease ends."""
    leases = """SELECT FROM usage_accountstate WHERE leased_until > now()
        UNION ALL SELECT FROM alerts_channel WHERE leased_until > now()"""
    up.wait_for(lambda: not install.query(leases))


def test_a_counter_that_passes_80_percent_is_stored_and_announced(install, vendor, slack, smtp):
    install.variables["EMAIL_URL"] = smtp.url
    acme = vendor.add("acme", used={"search": 790})
    with install.up() as up:
        import_accounts(install, vendor)
        install.run("add_channel", "slack", slack.url)
        install.run("add_channel", "email", "ops@example.com")
        wait_for_polls(up, acme, 2)
        assert not slack.attempts and not smtp.attempts

        acme.used["search"] = 812
        up.wait_for(lambda: slack.messages and smtp.messages)
        wait_for_polls(up, acme, 2)

        stored = install.query("SELECT counters::jsonb->'search'->>0 FROM usage_snapshot")
        assert set(stored) == {("790",), ("812",)}
        [post], [letter] = slack.messages, smtp.messages
        for text in (post.text, letter.text):
            assert "acme" in text and "812 of 1,000" in text and up.url in text
        assert acme.key not in up.log and slack.path not in up.log
        assert not re.search("WARNING|ERROR|Traceback", up.log)
        assert up.stop(signal.SIGINT) == 0


def names(processes):
    """None if one ends while it is being asked."""
    with suppress(psutil.NoSuchProcess):
        return {process.name() for process in processes}


def test_a_first_start_and_the_start_after_a_kill(install):
    port = free_port()
    with install.up("--port", port) as up:
        assert up.url == f"http://127.0.0.1:{port}"
        assert get(re.search(r"one-time link: (\S+)", up.log)[1]).is_success
        [script] = install.home.glob("static/plotly/plotly.min.*.js")
        served = get(f"{up.url}/static/plotly/{script.name}")
        assert served.headers["Content-Encoding"] == "gzip"
        assert "immutable" in served.headers["Cache-Control"]
        refusal = install.refusal("up", "--port", 0)
        assert f"already running on {install.home}, at {up.url}" in refusal
        up.stop(signal.SIGKILL)
    wait_for(lambda: names(install.processes()) == {"postgres"})

    with install.up("--port", port) as again:
        assert again.url == up.url
        again.wait_for(lambda: is_healthy(again))
        assert again.stop() == 0


def test_signing_in_works_behind_a_proxy_that_ends_https(install):
    site, port = "https://quota.example.com", free_port()
    passed_on = {"Host": "quota.example.com", "X-Forwarded-Proto": "https", "Origin": site}
    admin = "User.objects.create_user('ops', password='a long one')"
    with (
        install.up("--role", "web", "--port", port, URL=site) as up,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=passed_on, timeout=60) as proxy,
    ):
        assert f"{site}/auth/setup/" in up.log
        install.run("shell", "-c", admin)
        token = proxy.get("/auth/login/").cookies["csrftoken"]
        form = {"username": "ops", "password": "a long one", "csrfmiddlewaretoken": token}
        answer = proxy.post("/auth/login/", data=form, headers={"Cookie": f"csrftoken={token}"})
        assert answer.is_redirect, up.log
        [session] = [cookie for cookie in answer.cookies.jar if "session" in cookie.name]
        assert session.secure
        assert proxy.get("/", headers={"Cookie": f"{session.name}={session.value}"}).is_success
        assert (
            proxy.get("/", headers={"X-Forwarded-Proto": "http"}).headers["Location"] == f"{site}/"
        )
        assert proxy.get("/", headers={"Host": "other.example.com"}).status_code == 400


def test_a_busy_port_is_one_line(install):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in install.refusal("up", "--port", port)


def test_polling_and_a_pending_delivery_outlast_the_death_of_any_process(install, vendor, slack):
    """P9"""
    acme = vendor.add("acme", used={"search": 812})
    slack.throttle(1, times=None)
    with install.up() as up:
        install.run("add_channel", "slack", slack.url)
        import_accounts(install, vendor)
        up.wait_for(lambda: "HTTP 429" in up.log)
        wait_until_idle(install, up)

        server = psutil.Process(install.postgres_pid)
        server.kill()
        up.wait_for(lambda: not server.is_running())
        slack.recover()
        up.wait_for(lambda: slack.messages, seconds=120)
        wait_for_polls(up, acme, 2)

        wait_until_idle(install, up)
        for role in ("web", "beat", "worker"):
            os.kill(up.pid(role), signal.SIGKILL)
        up.wait_for(lambda: up.log.count("Started") == 6)
        wait_for_polls(up, acme, 2)
        up.wait_for(lambda: is_healthy(up))


def test_three_workers_and_two_beats_poll_once_and_alert_once(
    tmp_path, external_database, redis_url, vendor, webhook
):
    interval = 2
    shared = {
        "DATABASE_URL": external_database,
        "BROKER_URL": redis_url,
        "ENCRYPTION_KEYS": Fernet.generate_key().decode(),
        "POLL_SECONDS": interval,
    }
    customers = [vendor.add(f"account-{number}") for number in range(20)]
    with ExitStack() as stack:
        for number, role in enumerate(["worker"] * 3 + ["beat"] * 2):
            machine = Install(tmp_path / f"machine-{number}", **shared)
            up = stack.enter_context(machine.up("--role", role))
        machine.run("add_channel", "webhook", webhook.url)
        import_accounts(machine, vendor)
        up.wait_for(lambda: all(each.polls for each in customers))
        for each in customers:
            each.used["search"] = 812
        up.wait_for(lambda: len(webhook.notices) >= len(customers))
        wait_for_polls(up, customers[0], 3)

    assert len(webhook.notices) == len(customers)
    assert machine.query("SELECT count(*), count(DISTINCT account_id) FROM alerts_alert") == [
        (20, 20)
    ]
    for each in customers:
        span = (each.usage_calls[-1].at - each.usage_calls[0].at).total_seconds()
        assert 3 <= each.polls < span / interval + 3  # the first poll comes before its slot
    assert not any(tmp_path.glob("machine-*/postgres"))
