import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from ...audit.check_log import check_log
from ...audit.log.tree import keyring
from ...audit.log.verifier_input import read_head
from ...audit.seal import hand_out_head
from ...domain.errors import Conflict, Invalid
from ...models import ActorType
from .. import base


class Command(base.Command):
    help = "`head` seals the log and prints its tree head, to keep elsewhere. `check` runs the self-check now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["head", "check"])
        parser.add_argument("--head", type=Path, metavar="FILE", help="for check: a head that the log must follow from")

    def handle(self, *args: Any, action: str, head: Path | None, **options: Any) -> None:
        if action == "head":
            if head:
                raise Invalid("--head goes with “merehaven log check”.")
            self.stdout.write(hand_out_head(by=ActorType.OPERATOR, now=timezone.now()).note)
            return
        heads = {head: read_head(head, keyring().public).note} if head else {}
        check = check_log(clock=timezone.now, heads=heads, on_step=_show_progress)
        for fault in check.faults:
            self.stdout.write(fault)
        if check.fault_count:
            raise Conflict(f"The log failed its self-check. Faults: {check.fault_count:,}.")
        self.stdout.write(f"The log is sound. Receipts checked: {check.size:,}.")


def _show_progress(done: int, size: int) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{done:,} of {size:,}" if done < size else "\r\033[K", end="", file=sys.stderr, flush=True)
