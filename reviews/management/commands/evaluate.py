from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from ...core.lookups import find_agent
from ...core.rates import Rate
from ...domain.errors import Conflict, Invalid
from ...domain.words import counted
from ...judge.chat import Chat
from ...judge.prose import ProseJudge
from ...judge.queries.judges import judge_of
from ...judge.queries.trust import trust_of
from ...models import Agent
from ...quality.evaluate import Evaluation, evaluate
from ...quality.overrides import ACTED, CaseResult, read_overrides
from ...runtime import catalog
from ...runtime.agents import close_runtimes, runtime_for
from .. import base

_VERDICTS = {True: "agrees", False: "DISAGREES", None: "not judged"}


def _share(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ArgumentTypeError("give a share from 0 to 1, or a percentage such as 90%")
    return share


class Command(base.Command):
    help = (
        "Run an agent on exported overrides as far as its first pause, and fail if it agrees with too few of "
        "people’s corrections. The agent must be marked safe to replay."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("agent", metavar="AGENT")
        parser.add_argument("file", metavar="FILE", type=Path, help="JSON Lines, from GET /api/v1/overrides/")
        parser.add_argument(
            "--threshold", type=_share, default=0.9, metavar="SHARE", help="the least agreement that passes (0.9)"
        )
        parser.add_argument("--config", metavar="FILE", type=Path, help="a candidate’s langgraph.json")
        parser.add_argument("--agent-version", metavar="NAME", help="a deployed version, in place of the stable one")
        parser.add_argument("--python", metavar="PATH", help="its interpreter, if its merehaven.json names none")
        parser.add_argument(
            "--judge", action="store_true", help="also send prose to the agent’s judge, which must be on"
        )

    def handle(self, *args: Any, agent: str, file: Path, threshold: float, config: Path | None, **options: Any) -> None:
        found = find_agent(agent)
        if config and not runtime_for(found).uses_config_files:
            raise Invalid(f"“{agent}” runs on an Agent Server, so --config would have no effect.")
        if config:
            settings.MEREHAVEN_CONFIG = [str(config.absolute())]
        settings.MEREHAVEN_PYTHON = options["python"] or settings.MEREHAVEN_PYTHON
        cases = read_overrides(file, found.name)
        version = options["agent_version"] or (next(iter(catalog.versions_of(found.name)), "") if config else "")
        run = partial(
            evaluate,
            agent=found,
            version=version,
            cases=cases,
            threshold=threshold,
            tell=self._tell,
            now=timezone.now(),
        )
        try:
            result = self._with_judge(found, run) if options["judge"] else run()
        finally:
            close_runtimes()
        self._report(result)
        if not result.agreement.total:
            raise Conflict("No case could be judged.")
        if ACTED in result.findings.values():
            raise Conflict(f"“{agent}” acted without asking. Look at what it did.")
        if any(finding.is_ungated for finding in result.findings.values()):
            raise Conflict(f"“{agent}” would have acted without asking. It was stopped first.")
        if not result.passes:
            raise Conflict(f"“{agent}” agrees on {result.agreement}, which is below the threshold of {threshold:.0%}.")

    def _with_judge(self, agent: Agent, run: Callable[..., Evaluation]) -> Evaluation:
        judge = judge_of(agent)
        if judge is None or not judge.is_on:
            raise Conflict(f"“{agent.name}” has no judge that is on. An admin can set one up under Quality, Judges.")
        trust = trust_of(judge, now=timezone.now())
        self.stdout.write(f"Prose is sent to {judge.model} at {judge.url}.")
        if trust.is_trusted:
            self.stdout.write("The judge is trusted, so a case fails if it finds the prose clearly worse.\n\n")
        else:
            self.stdout.write(f"The judge is NOT trusted, so its scores change no result. {trust.shortfall}\n\n")
        with Chat(judge) as chat:
            prose = ProseJudge(judge, trust, chat)
            result = run(reconsider=prose.reconsider, judge={"version": judge.number, "trusted": trust.is_trusted})
        standing = "trusted" if trust.is_trusted else "not trusted"
        self.stdout.write(f"\nThe judge ({standing}) scored the prose of {counted(len(prose.compared), 'case')}")
        for name, (peoples, agents) in prose.means.items():
            self.stdout.write(f"  {name:<27} people’s {peoples:.1f}, now {agents:.1f}")
        if prose.unscored:
            self.stdout.write(f"{counted(prose.unscored, 'case')} got no score.")
        return result

    def _tell(self, line: int, finding: CaseResult) -> None:
        self.stdout.write(f"line {line:<5} {_VERDICTS[finding.agrees]:<11} {finding.text}")

    def _report(self, result: Evaluation) -> None:
        rows = [("When people decided", result.recorded, list[str]())]
        if earlier := result.previous:
            when = f"Evaluated {timezone.localtime(earlier['at']):%Y-%m-%d %H:%M}"
            rows.append((when, Rate(earlier["agreed"], earlier["judged"]), earlier["versions"]))
        self.stdout.write("\nAgreement with people")
        for name, rate, versions in [*rows, ("Now", result.agreement, result.versions)]:
            self.stdout.write(f"  {name:<28}{rate!s:<20}{'; '.join(versions)}".rstrip())
        if skipped := len(result.findings) - result.agreement.total:
            self.stdout.write(f"{counted(skipped, 'case')} could not be judged.")
