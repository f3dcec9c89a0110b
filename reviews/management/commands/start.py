from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from ...batches.batch_files import read_batch
from ...batches.start import Started, check_batch, start_batch
from ...core.lookups import find_agent
from ...domain.errors import Conflict, Invalid
from ...domain.values import Json, parse_json
from .. import base

_TYPES_UNKNOWN = (
    "The input types of “{agent}” are unknown, so no column is checked and each CSV cell is sent as text: "
    "“no” is not false. Use JSON Lines for numbers and booleans."
)


class Command(base.Command):
    help = (
        "Start a thread for each row of a CSV or JSON Lines file. The whole file is checked first, "
        "and running it again starts only rows that have not been started."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("agent", metavar="AGENT")
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="print each row as it was read, and start nothing")
        parser.add_argument(
            "--batch", default="", metavar="LABEL", help="rows count as started only under the same label"
        )
        parser.add_argument(
            "--ignore", action="append", default=[], metavar="COLUMN", help="leave this column out; may be repeated"
        )
        parser.add_argument("--context", metavar="JSON", help="the runtime context of every row, as a JSON object")
        parser.add_argument(
            "--configurable", metavar="JSON", help="the configurable values for every row, as a JSON object"
        )

    def handle(self, *args: Any, agent: str, file: Path, dry_run: bool, batch: str, **options: Any) -> None:
        found = find_agent(agent)
        context = _json_option("context", options["context"])
        configurable = _json_option("configurable", options["configurable"])
        if not found.input_fields:
            self.stderr.write(_TYPES_UNKNOWN.format(agent=found.name), style_func=str)
        rows = read_batch(file, found.input_fields, ignore=options["ignore"])
        requests = check_batch(found, rows, file=file, label=batch, context=context, configurable=configurable)
        if dry_run:
            encoding = getattr(self.stdout, "encoding", None) or "utf-8"
            for request in requests:
                self.stdout.write(request.as_line().encode(encoding, "backslashreplace").decode(encoding))
            return
        started = Started()
        for started in start_batch(found, requests, name=batch or file.name, now=timezone.now()):
            if started.rows < len(requests):
                self.stderr.write(f"{started.rows:,} of {len(requests):,}…", style_func=str)
        self._report(started, len(requests))

    def _report(self, started: Started, total: int) -> None:
        self.stdout.write(f"Started {started.new:,} of {total:,} rows; {started.before:,} had been started before.")
        if started.batch is None:
            return
        # Only the path: this process does not know which port `merehaven up` was given.
        self.stdout.write(f"Follow them on the page {started.batch.get_absolute_url()}")
        if started.batch.cancelled_at:
            raise Conflict(f"A manager cancelled the batch, so the last {total - started.rows:,} rows were left out.")
        if started.batch.paused_at:
            self.stdout.write("A manager has paused the batch. They will run once it is resumed.")
        elif not settings.MEREHAVEN_HOME.is_up():
            self.stdout.write("They will run once Merehaven is up.")


def _json_option(name: str, text: str | None) -> Json:
    try:
        return None if text is None else parse_json(text)
    except ValueError as error:
        example = """'{"user_id": "u1"}'"""
        raise Invalid(f"--{name} is not valid JSON: {error}. Write it like {example}.") from None
