"""Reading a usage body whose field names are not known in advance."""

from dashboard.core.mapping.body import Unreadable, parse_body
from dashboard.core.mapping.changes import drift
from dashboard.core.mapping.proposal import Proposal, propose
from dashboard.core.mapping.reader import read
from dashboard.core.mapping.schema import Mapping

__all__ = [
    "Mapping",
    "Proposal",
    "Unreadable",
    "drift",
    "parse_body",
    "propose",
    "read",
]
