from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from ...domain.customers import Customer
from ...domain.errors import Conflict
from ...models import ActorType
from ...operations.erase import erase
from .. import base


class Command(base.Command):
    help = "Erase a customer’s data for good. Their receipts stay without details, so the log still verifies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("customer", metavar="CUSTOMER", help="their id, as reviews give it for their subject")
        parser.add_argument("--name", action="append", default=[], help="more words to look for; may be repeated")
        parser.add_argument("--mentions", action="store_true", help="also erase others’ threads that name them")
        parser.add_argument("--reason", default="", help="kept in the receipt, such as a case number")
        parser.add_argument("--dry-run", action="store_true", help="say what would be erased, and change nothing")

    def handle(self, *args: Any, customer: str, name: list[str], dry_run: bool, **options: Any) -> None:
        done = erase(
            customer=Customer(customer.strip(), tuple(map(str.strip, name))),
            reason=options["reason"],
            with_mentions=options["mentions"],
            dry_run=dry_run,
            by=ActorType.OPERATOR,
            now=timezone.now(),
        )
        verb = "Would erase" if dry_run else "Erased"
        self.stdout.write("Nothing is stored under that id." if done.is_empty else f"{verb} {done.extent}.")
        if done.mentions:
            self.stdout.write(f"They are also named in {done.mentions}, not their own. --mentions erases those too.")
        for thread, subject in done.others if dry_run else ():
            self.stdout.write(f"  Named in {thread}, which is about: {subject}")
        if done.held:
            self.stdout.write(f"Another customer’s legal hold keeps {done.held} in which they are named.")
        for thread in done.remote:
            self.stdout.write(f"Delete this thread on its Agent Server too: {thread}")
        if done.obstacle:
            raise Conflict(done.obstacle)
