"""The stand-in as a process of its own: `python -m dashboard.demo.standin`. It prints its URL.

POST  /control/accounts        a list of the arguments of StandIn.add
PATCH /control/accounts/NAME   any of used, limits, drift; reply or fail (their arguments); recover
GET   /control/accounts/NAME   its counters, its number of polls and the times of the latest
GET   /control/polls           the number of polls of every account
"""

import argparse
import signal
from functools import partial

from aiohttp import web

from dashboard.demo.standin.server import StandIn

# Few, so that memory stays flat with many accounts.
CALLS_KEPT = 20


async def add_accounts(vendor: StandIn, request: web.Request) -> web.Response:
    added = [vendor.add(calls_kept=CALLS_KEPT, **each) for each in await request.json()]
    return web.json_response({customer.name: customer.key for customer in added})


async def change_account(vendor: StandIn, request: web.Request) -> web.Response:
    customer, changes = vendor.customers[request.match_info["name"]], await request.json()
    for name in ("used", "limits", "drift"):
        getattr(customer, name).update(changes.get(name, {}))
    if changes.get("recover"):
        customer.recover()
    if "reply" in changes:
        customer.reply(**changes["reply"])
    if "fail" in changes:
        customer.fail(**changes["fail"])
    return await show_account(vendor, request)


async def show_account(vendor: StandIn, request: web.Request) -> web.Response:
    customer = vendor.customers[request.match_info["name"]]
    polled_at = [call.at.timestamp() for call in customer.usage_calls]
    return web.json_response(
        {"used": customer.used, "polls": customer.polls, "polled_at": polled_at}
    )


async def count_polls(vendor: StandIn, request: web.Request) -> web.Response:
    return web.json_response({name: each.polls for name, each in vendor.customers.items()})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--latency", type=float, default=0.0, help="seconds before each answer")
    vendor = StandIn(**vars(parser.parse_args()))
    vendor.app.router.add_post("/control/accounts", partial(add_accounts, vendor))
    vendor.app.router.add_patch("/control/accounts/{name}", partial(change_account, vendor))
    vendor.app.router.add_get("/control/accounts/{name}", partial(show_account, vendor))
    vendor.app.router.add_get("/control/polls", partial(count_polls, vendor))
    stops = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    with vendor:
        print(vendor.url, flush=True)
        signal.sigwait(stops)


if __name__ == "__main__":
    main()
