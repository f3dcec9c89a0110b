import shlex
from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from ...domain.errors import Conflict
from ...domain.words import counted
from ...erasure.customers import Customer
from ...erasure.delete_remote import delete_remote, undeleted
from ...erasure.dry_run import plan_erasure
from ...erasure.erase import check_reason, erase, recent_dry_runs, remember_dry_run
from ...erasure.plans import LEAVES, ErasureRequest, FoundItem, Plan, PlanChanged, Tie
from ...models import ActorType
from .. import base


class Command(base.Command):
    help = (
        "Erase a customer’s data for good, as a dry run in the last 24 hours showed it. "
        "Their receipts stay without details, so the log still verifies."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("customer", metavar="CUSTOMER", help="their id, as reviews give it for their subject")
        parser.add_argument("--name", action="append", default=[], help="more words to look for; may be repeated")
        parser.add_argument("--mentions", action="store_true", help="also erase what is not theirs but names them")
        parser.add_argument(
            "--key-in",
            action="append",
            default=[],
            metavar="NAMESPACE",
            help="also erase the store item in this namespace whose key is their id; may be repeated",
        )
        parser.add_argument("--reason", default="", help="kept in the receipt, such as a case number")
        parser.add_argument("--dry-run", action="store_true", help="list what would be erased, and erase nothing")
        parser.add_argument("--plan", metavar="CODE", help="erase only the plan that was shown with this code")

    def handle(self, *args: Any, customer: str, name: list[str], reason: str, dry_run: bool, **options: Any) -> None:
        request = ErasureRequest(
            customer=Customer(customer.strip(), tuple(map(str.strip, name))),
            with_mentions=options["mentions"],
            key_namespaces=frozenset(options["key_in"]),
        )
        if dry_run:
            check_reason(reason, request.customer)
            self._dry_run(request)
        else:
            self._erase(request, reason, options["plan"])

    def _dry_run(self, request: ErasureRequest) -> None:
        plan = self._show_plan(request)
        self._list_undeleted()
        if plan.obstacle:
            raise Conflict(plan.obstacle)
        if plan.erased:
            remember_dry_run(plan, now=timezone.now())
            self._say(f"To erase this, repeat the command without --dry-run, or with --plan {plan.code} in its place.")

    def _erase(self, request: ErasureRequest, reason: str, code: str | None) -> None:
        now = timezone.now()
        shown = {code} if code else recent_dry_runs(now=now)
        try:
            plan = erase(request=request, reason=reason, shown=shown, by=ActorType.OPERATOR, now=now)
        except PlanChanged:
            plan = self._show_plan(request)
            raise Conflict(
                "Nothing was erased, because no dry run has shown this plan as it now stands. "
                f"Read it, then repeat the command with --plan {plan.code}"
            ) from None
        self._say(f"Erased {plan.extent}." if plan.erased else _nothing(plan))
        self._list_left("Left", plan)
        if deleted := delete_remote(by=ActorType.OPERATOR, now=now):
            self._say(f"Deleted {counted(deleted, 'thread')} on Agent Servers.")
        if remaining := self._list_undeleted():
            raise Conflict(
                f"{counted(remaining, 'erased thread')} could not be deleted on an Agent Server. "
                "Repeat this command to try again, or see Erasure and legal holds in the admin."
            )

    def _show_plan(self, request: ErasureRequest) -> Plan:
        plan = plan_erasure(request=request, by=ActorType.OPERATOR)
        self._say(f"Would erase {plan.extent}." if plan.erased else _nothing(plan))
        for item in plan.erased:
            self._say(f"  {item.name}: {item.about}")
            if item.extent:
                self._say(f"    With {item.extent}.")
            if item.tie is Tie.MENTION:
                self._say("    It is not theirs, but names them.")
        self._list_left("Would leave", plan)
        self._say("No erasure reaches:")
        for text in LEAVES:
            self._say(f"  {text}")
        return plan

    def _list_left(self, verb: str, plan: Plan) -> None:
        if plan.left:
            self._say(f"{verb}:")
        for item in plan.left:
            self._say(f"  {item.name}: {item.about}")
            self._say(f"    {_why_left(item)}")

    def _list_undeleted(self) -> int:
        remaining = list(undeleted())
        if remaining:
            self._say("Erased here, but still on an Agent Server:")
        for each in remaining:
            self._say(f"  {each.thread.graph_thread_id} on {each.thread.agent.server}. {each.cause}")
        return len(remaining)

    def _say(self, line: str) -> None:
        """Print a line, replacing control characters, so that an agent's text cannot move the cursor or fake a line."""
        self.stdout.write("".join(char if char.isprintable() else "\ufffd" for char in line))


def _nothing(plan: Plan) -> str:
    return "There is nothing to erase unless more is asked for." if plan.left else "Nothing is stored under that id."


def _why_left(item: FoundItem) -> str:
    if item.kept_because:
        return item.kept_because
    if item.tie is Tie.KEY:
        return f"Only its key is their id. If it is theirs, add --key-in {shlex.quote(item.namespace)}"
    return "It is not theirs, but names them. --mentions erases the whole of it."
