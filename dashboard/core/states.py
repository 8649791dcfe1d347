"""How bad things are, for an alert and for an account."""

from enum import IntEnum


class State(IntEnum):
    """Ordered by how urgently someone should look. An alert's severity is one of these too."""

    OK = 0
    UNKNOWN = 1
    WARNING = 2
    STALE = 3
    CRITICAL = 4
    BLOCKED = 5

    @property
    def word(self) -> str:
        return self.name.lower()


SEVERITIES = (State.WARNING, State.CRITICAL, State.BLOCKED)
