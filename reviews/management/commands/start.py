from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from ...core.lookups import find_agent
from ...threads.batch import check_batch, start_batch
from ...threads.batch_files import read_batch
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

    def handle(self, *args: Any, agent: str, file: Path, dry_run: bool, batch: str, **options: Any) -> None:
        found = find_agent(agent)
        if not found.input_fields:
            self.stderr.write(_TYPES_UNKNOWN.format(agent=found.name), style_func=str)
        rows = read_batch(file, found.input_fields, ignore=options["ignore"])
        requests = check_batch(found, rows, file=file, label=batch)
        if dry_run:
            encoding = getattr(self.stdout, "encoding", None) or "utf-8"
            for request in requests:
                self.stdout.write(request.as_line().encode(encoding, "backslashreplace").decode(encoding))
            return
        started = 0
        for count, is_new in enumerate(start_batch(found, requests, now=timezone.now()), 1):
            if is_new:
                started += 1
            if count % 500 == 0:
                self.stderr.write(f"{count:,} of {len(requests):,}…", style_func=str)
        self.stdout.write(
            f"Started {started:,} of {len(requests):,} rows; {len(requests) - started:,} had been started before."
        )
        if not settings.MEREHAVEN_HOME.is_up():
            self.stdout.write("They will run once Merehaven is up.")
