import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from dashboard.core import document
from dashboard.core.mapping import Mapping, parse_body, propose, read
from dashboard.core.mapping.body import MAX_BYTES
from dashboard.core.redaction import redact_body
from dashboard.core.refusal import Refusal
from dashboard.core.rollover import stated_period


class Command(BaseCommand):
    help = "Read a saved /v1/usage body as a new account's would be read."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--mapping", type=Path, help="a mapping, or this command's output once corrected"
        )

    def handle(self, file: Path, mapping: Path | None, **options: Any) -> None:
        body = parse_body(redact_body(_json_text(file)))
        chosen, questions = (_stored(mapping), []) if mapping else _proposed(body)
        reading = read(chosen, body)
        result = {
            "mapping": chosen.to_json(),
            "plan": reading.plan,
            "period": document.period(stated_period(reading)),
            "quotas": document.quotas(reading),
            "overage": document.overage(reading),
            "questions": questions,
        }
        self.stdout.write(json.dumps(result, indent=2, ensure_ascii=False))


def _proposed(body: object) -> tuple[Mapping, list[str]]:
    proposal = propose(body)
    if proposal.mapping is None:
        raise Refusal(f"Could not place the fields. {' '.join(proposal.questions)} See --mapping.")
    return proposal.mapping, proposal.questions


def _stored(path: Path) -> Mapping:
    stored = parse_body(_json_text(path))
    return Mapping.from_json(stored.get("mapping", stored) if isinstance(stored, dict) else stored)


def _json_text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        parse_body(data)
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from None
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None
    return data.decode(json.detect_encoding(data), errors="replace")
