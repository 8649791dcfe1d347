"""Email, as text and HTML, over a connection of its own."""

import smtplib
import socket
import ssl
from contextlib import closing, suppress
from email.utils import parseaddr

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMultiAlternatives
from django.core.mail.message import sanitize_address
from django.core.validators import validate_email
from django.template.loader import render_to_string

from dashboard.alerts.channels import deadline, web
from dashboard.alerts.channels.digest import Entry, clip, digest
from dashboard.alerts.channels.kind import Destination, Fate, Kind, Message, Undelivered
from dashboard.core.refusal import Refusal

# Characters of HTML. Gmail folds away whatever passes about 100 KB.
ROOM = 80_000
MARKUP_PER_ENTRY = 330


class _Plain(smtplib.SMTP):
    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        connection = socket.create_connection((host, port), timeout)
        deadline.watch(connection)
        return connection


class _Encrypted(smtplib.SMTP_SSL, _Plain):
    """SMTP_SSL wraps the socket that _Plain opens."""


def transmit(destination: Destination, message: Message) -> None:
    if not settings.EMAIL_CONFIGURED:
        # Retried, so that what was missed goes out by itself once the setting is there.
        raise Undelivered("No mail server is set: set QUOTABOARD_EMAIL_URL.", Fate.RETRY)
    letter = _letter(destination.target, message).message().as_bytes().replace(b"\n", b"\r\n")
    sender = sanitize_address(_sender(), "utf-8")
    try:
        with closing(_connect()) as server:
            if settings.EMAIL_USE_TLS:
                server.starttls(context=web.tls())
            if settings.EMAIL_HOST_USER:
                server.login(settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD)
            server.sendmail(sender, [sanitize_address(destination.target, "utf-8")], letter)
            # The letter is accepted. Waiting for a goodbye could only get it sent twice.
            with suppress(OSError):
                server.putcmd("quit")
    except OSError as error:
        raise _failure(error) from None


def check(target: str) -> str:
    address = target.strip().removeprefix("mailto:")
    try:
        validate_email(address)
    except ValidationError:
        raise Refusal("Give one email address, such as ops@example.com.") from None
    return address


def _connect() -> smtplib.SMTP:
    host, port = settings.EMAIL_HOST, settings.EMAIL_PORT
    if settings.EMAIL_USE_SSL:
        return _Encrypted(host, port, timeout=deadline.SECONDS, context=web.tls())
    return _Plain(host, port, timeout=deadline.SECONDS)


def _sender() -> str:
    return parseaddr(settings.DEFAULT_FROM_EMAIL)[1]


def _letter(address: str, message: Message) -> EmailMultiAlternatives:
    shown = digest(message.notices, room=ROOM, size=_size, longest_body=10_000)
    letter = EmailMultiAlternatives(
        subject=f"[Quotaboard] {clip(shown.subject, 200)}",
        body=render_to_string("email/notices.txt", {"digest": shown}),
        to=[address],
        headers={
            # The same over retries, so that a mailbox can drop a repeat.
            "Message-ID": f"<{message.id}@{_sender().rpartition('@')[2]}>",
            "Auto-Submitted": "auto-generated",
        },
    )
    letter.attach_alternative(
        render_to_string("email/notices.html", {"digest": shown}), "text/html"
    )
    return letter


def _size(entry: Entry) -> int:
    return MARKUP_PER_ENTRY + len(entry.title) + len(entry.body) + len(entry.url)


def _failure(error: OSError) -> Exception:
    """Only the reply's code is kept, since its text may echo the password."""
    match error:
        case TimeoutError():
            return error
        case smtplib.SMTPServerDisconnected() if isinstance(error.__context__, TimeoutError):
            return TimeoutError()
        case smtplib.SMTPServerDisconnected():
            return Undelivered("The mail server hung up.", Fate.RETRY)
        case smtplib.SMTPRecipientsRefused():
            return _refused("the address", max(code for code, _ in error.recipients.values()))
        case smtplib.SMTPAuthenticationError():
            return _refused("the user or password in QUOTABOARD_EMAIL_URL", error.smtp_code)
        case smtplib.SMTPSenderRefused():
            return _refused("the sender, or wants a sign-in", error.smtp_code)
        case smtplib.SMTPDataError():
            return _refused("the message", error.smtp_code, Fate.REJECTED)
        case smtplib.SMTPResponseException():
            return _refused("the connection", error.smtp_code)
        case smtplib.SMTPException():
            reason = "The mail server lacks the TLS or sign-in that QUOTABOARD_EMAIL_URL asks for."
            return Undelivered(reason, Fate.BROKEN)
        case ssl.SSLError():
            return Undelivered(f"TLS with the mail server failed ({error.reason}).", Fate.RETRY)
    return Undelivered("Could not reach the mail server.", Fate.RETRY)


def _refused(what: str, code: int, final: Fate = Fate.BROKEN) -> Undelivered:
    fate = final if code >= 500 else Fate.RETRY
    return Undelivered(f"SMTP {code}: the mail server refused {what}.", fate)


KIND = Kind(label="Email", target_label="Email address", check=check, hint=str, transmit=transmit)
