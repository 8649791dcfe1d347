"""What each error code means for the person who has to deal with it."""

from dataclasses import dataclass

YES, NO, WITH_CARE = "Yes", "No", "With care"


@dataclass(frozen=True, slots=True)
class Advice:
    """`retry` is "Yes", "No" or "With care". `action` is a sentence or two."""

    retry: str
    action: str


_BY_CODE = {
    # The vendor's.
    "invalid_api_key": (NO, "The vendor does not accept this key. Correct it or enter a new one."),
    "key_limit_reached": (
        NO,
        "The account has more keys than its plan allows. Revoke one, or move to a larger plan.",
    ),
    "document_not_found": (NO, "Ask only for documents whose two identifiers a search returned."),
    "invalid_request": (NO, "A field or a combination of filters is wrong. Fix the request."),
    "rate_limit_exceeded": (
        YES,
        "Too many calls in one minute. Wait out Retry-After, add jitter, and pace the calls.",
    ),
    "monthly_quota_exceeded": (
        NO,
        "The quota is used up. Pause the work until the month ends (UTC), "
        "or get more with overage or a larger plan.",
    ),
    "overage_limit_exceeded": (
        NO,
        "Spend has reached the cap. Raise it, or pause the work until the month ends (UTC).",
    ),
    "quota_service_unavailable": (
        YES,
        "The vendor's metering is down. Wait as long as it asks, and longer each time.",
    ),
    "search_failed": (WITH_CARE, "The unit was refunded. Try a few more times, then give up."),
    # Ours.
    "dns_error": (YES, "The host name did not resolve. Check the provider's URL and the DNS."),
    "tls_error": (
        YES,
        "No secure connection could be made. Check the host name and its certificate; "
        "for a private authority, set SSL_CERT_FILE.",
    ),
    "connect_error": (
        YES,
        "The connection was refused or cut. Check the provider's URL, the firewall and any proxy.",
    ),
    "timeout": (YES, "No complete answer came in time. If it lasts, check the vendor's status."),
    "body_too_large": (NO, "The answer was over 1 MB. Check that the URL is the usage endpoint."),
    "redirect": (
        NO,
        "Redirects are not followed, to keep the key safe. "
        "Enter the final URL, and mind a trailing slash.",
    ),
    "unreadable_body": (
        NO,
        "The answer does not fit the mapping. Use Test connection to see it and fix the mapping.",
    ),
    "invalid_url": (NO, "The provider's URL cannot be used. Correct it."),
    "unsendable_key": (NO, "The key has characters that HTTP cannot carry. Enter it again."),
    "no_key": (NO, "The account has no key that can be used. Add one."),
    "internal_error": (YES, "Quotaboard could not handle the answer. The worker's log says why."),
    "job_failed": (
        WITH_CARE,
        "The answer job failed, although checking it returned HTTP 200. "
        "The unit was refunded; submit it again a few times at most.",
    ),
    "no_response": (
        WITH_CARE,
        "The work may have run, so a retry can be charged twice. Give a search at least 60 s.",
    ),
}

_KEY_PLACE = "the key may be sent in the wrong header"
_BY_STATUS = {
    401: (NO, f"The key may be wrong, {_KEY_PLACE}, or a proxy wants a sign-in."),
    403: (NO, f"A proxy or firewall may be blocking the call, or {_KEY_PLACE}."),
    404: (NO, "Nothing is at this path. Check the URL."),
    405: (NO, "This path does not take this method. Check the URL."),
    408: _BY_CODE["timeout"],
    422: (NO, f"A field of the request is missing or wrong, or {_KEY_PLACE}."),
    429: (YES, "Calls are being throttled; this does not mean that a quota is used up. Slow down."),
}
_SERVER = (YES, "The vendor, or a proxy in front of it, is in trouble. Wait longer each time.")
_CLIENT = (NO, "The request was refused. Find out why, and change it before sending it again.")
_UNKNOWN = (WITH_CARE, "This code is not documented. Ask the vendor what it means.")


def advice(code: str, status: int | None = None) -> Advice:
    """For any code: the vendor's, ours, `http_NNN`, or one never seen before."""
    if code in _BY_CODE:
        return Advice(*_BY_CODE[code])
    digits = code.removeprefix("http_")
    if len(digits) == 3 and digits.isdecimal():
        status = int(digits)
        if status in _BY_STATUS:
            return Advice(*_BY_STATUS[status])
    if status is None or status < 300 or status == 429:
        return Advice(*_UNKNOWN)
    if status < 400:
        return Advice(*_BY_CODE["redirect"])
    return Advice(*(_CLIENT if status < 500 else _SERVER))
