"""Taking secrets out of text before it is stored, logged or shown."""

import html
import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

MASK = "[redacted]"
# A shorter secret turns up inside other words by chance.
DISTINCTIVE_LENGTH = 8

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|.)")
_JSON_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*+)"?(\s*+:)?|[][{}]', re.DOTALL)
_SECRET_NAME = re.compile(r"key|token|secret|passw|credential|authori[sz]|e.?mail|cookie", re.I)
_EMAIL = re.compile(
    r"(?:(?<![\\\w.+-])|(?<=\\[nrt]))[\w.+-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}+)+"
)
_NUMBER_OR_DATE = re.compile(r"-?\d{0,15}(\.\d+)?|\d{4}-\d\d(-\d\d[\d:.TZ +-]*)?")
_LABEL_NAME = re.compile(r"((metric|meter|quota|feature|resource|operation|plan)_?)?key", re.I)
_PLAIN_WORDS = re.compile(r"[A-Za-z][a-z]{0,14}([_ .][A-Za-z][a-z]{0,14}|[A-Z][a-z]{3,14}){0,2}")


def redact(text: str, secrets: Iterable[str]) -> str:
    """Mask each secret, whether it is written as it is or escaped for JSON, a URL or HTML."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        plain = _ESCAPE.sub(_needless_escape, text)
        masked = _mask(plain, secret)
        text = _mask(text, secret) if masked == plain else masked
    return text


def redact_key(body: str, key: str) -> str:
    """As `redact`, for a body still to be read: a key like "k" or "1" cannot be told from data."""
    if len(key) < DISTINCTIVE_LENGTH and (key.isalpha() or _NUMBER_OR_DATE.fullmatch(key)):
        return body
    return redact(body, [key])


def redact_body(text: str) -> str:
    """Mask email addresses and the strings of fields named like secrets, in any text.

    JSON stays JSON and its numbers stay as written, so that it can still be read as usage.
    """
    text = text.encode(errors="replace").decode().replace("\0", "\ufffd")
    name = ""
    # For each open bracket: the field that it is the value of, and whether that is within a secret.
    enclosing = [("", False)]

    def rewrite(token: re.Match[str]) -> str:
        nonlocal name
        string, colon = token.groups()
        within_secret = enclosing[-1][1]
        if colon:
            name = string
        elif string is not None:
            return f'"{MASK}"' if _is_secret(name, string, within_secret) else token[0]
        elif token[0] in "[{":
            enclosing.append((name, within_secret or bool(_SECRET_NAME.search(name, 0, 200))))
        elif len(enclosing) > 1:
            name = enclosing.pop()[0]
        return token[0]

    text = _EMAIL.sub(MASK, _JSON_TOKEN.sub(rewrite, text))
    return _ESCAPE.sub(lambda escape: "\ufffd" if escape[1] == "0000" else escape[0], text)


def _is_secret(name: str, value: str, within_secret: bool) -> bool:
    """A quota may be called "tokens", and a row may name its quota under "key"."""
    if _NUMBER_OR_DATE.fullmatch(value) or value.lower() == "unlimited":
        return False
    is_label = _LABEL_NAME.fullmatch(name) is not None
    if not is_label and _SECRET_NAME.search(name, 0, 200):
        return True
    return (within_secret or is_label) and not _PLAIN_WORDS.fullmatch(value)


def _needless_escape(escape: re.Match[str]) -> str:
    """Some JSON writers escape ordinary characters, such as / and +."""
    character = chr(int(escape[1], 16)) if escape[1] else escape[0][1]
    ordinary = character == "/" or (escape[1] and " " <= character <= "~")
    return character if ordinary and character not in '"\\' else escape[0]


def _mask(text: str, secret: str) -> str:
    for spelling in _spellings(secret):
        if len(secret) >= DISTINCTIVE_LENGTH:
            text = text.replace(spelling, MASK)
        elif spelling in text:
            text = re.sub(rf"(?<![\w.-]){re.escape(spelling)}(?![\w-]|\.\w)", MASK, text)
    return text


def _spellings(secret: str) -> list[str]:
    raw = secret.encode(errors="replace")
    in_urls = {quote(raw), quote(raw, safe=""), quote_plus(raw)} - {secret}
    spellings = {
        secret,
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        html.escape(secret),
        *in_urls,
        *(re.sub("%..", lambda octet: octet[0].lower(), each) for each in in_urls),
    }
    return sorted(spellings, key=len, reverse=True)
