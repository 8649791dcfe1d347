"""The ordinary words for the things in a usage body, in the singular."""

import re
from functools import lru_cache

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")


@lru_cache(maxsize=4096)
def split(name: str) -> tuple[str, ...]:
    """searchesUsed and SEARCHES_USED both give ("searches", "used")."""
    return tuple(word.lower() for word in WORD.findall(name))


def singular(word: str) -> str:
    if word == "minutes":
        return word  # Minutes are counted, where a minute is a window.
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "xes", "sses")):
        return word[:-2]
    return word if word.endswith(("ss", "us")) or len(word) < 4 else word.removesuffix("s")


def meaning(word: str) -> str:
    word = singular(word)
    return "document" if word in ("doc", "retrieval") else word


def _words(text: str) -> frozenset[str]:
    return frozenset(map(singular, text.split()))


USED, LIMIT, REMAINING, VAGUE = "used", "limit", "remaining", "vague"

# Where a name has several of these, the earlier tier decides: quota_used, usage_limit.
ROLE_TIERS = (
    dict.fromkeys(_words("remaining remain left unused"), REMAINING),
    dict.fromkeys(_words("used consumed spent made performed"), USED),
    dict.fromkeys(_words("available balance"), VAGUE),
    dict.fromkeys(_words("limit max maximum included allowance allowed cap ceiling"), LIMIT),
    dict.fromkeys(_words("allotted allotment allocated allocation entitlement granted"), LIMIT),
    {"usage": USED, "use": USED, "consumption": USED, "quota": LIMIT},
    dict.fromkeys(_words("count counter current"), USED),
    {"total": VAGUE},
)
ROLES = frozenset().union(*ROLE_TIERS)

MONTHLY = _words("month monthly mtd")
PERIOD = MONTHLY | _words("period cycle billing window")
ENVELOPE = _words(
    """data result response payload body attributes details info summary stats items rows entries
    meters metered metrics resources features products services categories operations breakdown
    account organization org team individual subscription plan tier settings config"""
)
PLAN = _words("plan tier")
# Words that do not say what is counted.
NOISE = PERIOD | ENVELOPE | _words("this per of in by to date so far num number calendar utc")
NOISE |= _words("active effective")
# Words that say it only when no other does.
FILLER = _words("units requests calls amount value quantity")
# An answer and an answer job are one thing.
ACTS = _words("fetches jobs queries")
# What the vendor is known to meter by the month.
METERED = _words("search document answer")

LONG_WINDOW = _words("hour hourly day daily today week weekly 24h 1h 1d")
WINDOW = LONG_WINDOW | _words("second sec minute min minutely rpm rps qps 1m 60s")
OTHER_TIME = _words(
    "previous prev prior last yesterday history lifetime alltime ever year yearly annual ytd next"
)
NOT_A_QUOTA = _words(
    """rate ratelimit burst throttle concurrent concurrency key apikey seat member slot
    percent percentage pct ratio fraction utilization price pricing projected forecast
    refunded failed id version"""
)

GAUGES = _words("active pending running queued inflight parallel size length timeout retention")

# Keys whose text names a row of a list, best first; and keys whose text names a time window.
ROW_NAMES = split(
    """metric meter resource quota feature operation name slug code kind category
    service product sku endpoint action type key id label unit"""
)
WINDOW_KEYS = _words("window period interval per reset frequency granularity scope type kind unit")

OVERAGE = _words("overage overuse overusage excess payg ondemand overrun overflow")
SPEND = _words(
    """amount accrued accumulated incurred spend spending spent cost charge charged fee billed due
    owed sum used usage consumed"""
)
CAP = _words("cap limit max maximum budget ceiling")
ENABLED = _words("enabled enable on allow allowed active opt opted")
MONEY_UNITS: dict[str, str | None] = {
    **dict.fromkeys(_words("cent minor stotinki stotinka pence eurocent"), "minor"),
    **dict.fromkeys(_words("micro"), "micro"),
    **dict.fromkeys(_words("major"), "major"),
    **dict.fromkeys(_words("mill milli millicent nano"), None),
}
CURRENCIES = {
    **{code: code.upper() for code in _words("eur usd gbp bgn chf cad aud pln ron czk sek jpy")},
    **dict.fromkeys(_words("euro eurocent"), "EUR"),
    **dict.fromkeys(_words("lev leva stotinki stotinka"), "BGN"),
}
MONEY = frozenset(MONEY_UNITS) | frozenset(CURRENCIES)

START = _words("start started starting from begin beginning since")
END = _words("end ending to until through reset")
TIME = _words("at on date time timestamp ts unix epoch ms iso utc current next usage quota")
