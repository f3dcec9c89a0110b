import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ...core.lookups import find_agent
from ...core.textfiles import read_text
from ...domain.errors import Invalid
from ...domain.words import counted
from ...models import ActorType, Agent, Policy
from ...policy.draft import import_draft
from ...policy.files import read_policy
from ...policy.queries.policies import content_of, describe_policy, of_another_agent
from ...rules.mistakes import warnings_about
from .. import base


class Command(base.Command):
    help = "Print an agent’s policy as JSON, or import one as a draft for an admin to publish."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", choices=["export", "import"])
        parser.add_argument("agent", metavar="AGENT")
        parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help="what to import")
        parser.add_argument("--number", type=int, metavar="N", help="export this version, not the one in force")
        parser.add_argument("--replace", action="store_true", help="import over a draft that an admin has edited")

    def handle(self, *args: Any, verb: str, agent: str, file: Path | None, **options: Any) -> None:
        if verb == "import" and file is None:
            raise Invalid("Name the file: merehaven policy import AGENT FILE.")
        if verb == "export" and file:
            raise Invalid("Export prints the policy. To keep it, write: merehaven policy export AGENT > FILE.")
        if file:
            self._import(find_agent(agent), file, replace=options["replace"])
        else:
            self._export(find_agent(agent), options["number"])

    def _export(self, agent: Agent, number: int | None) -> None:
        policy = agent.policy if number is None else Policy.objects.filter(agent=agent, number=number).first()
        if policy is None:
            raise Invalid(f"{agent.name} has no version {number}.")
        self.stdout.write(json.dumps(describe_policy(policy), indent=2))

    def _import(self, agent: Agent, file: Path, *, replace: bool) -> None:
        read = read_policy(read_text(file), name=str(file))
        draft = import_draft(agent=agent, content=content_of(read), replace=replace, by=ActorType.OPERATOR)
        mistakes = [f"Rule {number}: {warning}" for number, warning in warnings_about(draft.terms)]
        for warning in filter(None, [of_another_agent(read, agent), *mistakes]):
            self.stderr.write(warning, style_func=str)
        rules = counted(len(draft.rules), "rule")
        self.stdout.write(
            f"{agent.name} has a draft with {rules}. An admin can publish it at {draft.get_absolute_url()}"
        )
