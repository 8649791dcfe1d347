import logging
import re
import time

# A one-time link carries its token as a long run of the path or query.
TOKEN_IN_URL = re.compile(r"(?<=[/=])[\w:.~-]{32,}")
REQUEST_LOGGERS = ("django.request", "django.security", "gunicorn")
# While the broker is away, these add pages of their own stack to each attempt.
BROKER_LOGGERS = ("celery.beat", "celery.worker.consumer")


class Formatter(logging.Formatter):
    """UTC lines, with no one-time link in those that quote a request."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%SZ")
        self.converter = time.gmtime

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        return text.partition("\n")[0] if record.name.startswith(BROKER_LOGGERS) else text

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = super().formatMessage(record)
        return TOKEN_IN_URL.sub("…", line) if record.name.startswith(REQUEST_LOGGERS) else line
