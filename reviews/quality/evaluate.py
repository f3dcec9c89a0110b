"""Running an agent on people's corrections as far as its first pause. No review opens, and nothing is answered."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from ..core.inputs import check_input
from ..core.rates import Rate
from ..core.receipts import append
from ..dialects import mapping_for, read_interrupt
from ..domain.errors import Conflict, Invalid
from ..domain.files import FileFinder
from ..domain.proposals import Proposal, route_version
from ..domain.values import Json, JsonObject, digest
from ..domain.words import listed
from ..models import ActorType, Agent, Receipt, ReceiptKind
from ..runtime import catalog
from ..runtime.agents import runtime_for
from ..runtime.base import RunFailed, Runtime, TrialStopped, Unreachable
from .overrides import ACTED, CaseResult, Override, judge_proposals, stopped_before, why_not_run
from .queries.overrides import gated_for, thread_of, unmasked

_EVALUATIONS_SEARCHED = 200

Reconsider = Callable[[Override, CaseResult, list[Proposal], Json], CaseResult]
"""A second opinion on a case's result, given what the agent proposed and its state."""


@dataclass(frozen=True)
class Evaluation:
    findings: dict[int, CaseResult]
    """By line."""
    versions: list[str]
    """Its version, if it has several, and the route versions that it named."""
    agreement: Rate
    recorded: Rate
    """How the version that made the original proposals did on the cases that could be judged."""
    previous: JsonObject | None
    """The latest earlier evaluation on the same cases."""
    passes: bool


def evaluate(
    *,
    agent: Agent,
    version: str = "",
    cases: dict[int, Override],
    threshold: float,
    tell: Callable[[int, CaseResult], None],
    reconsider: Reconsider | None = None,
    judge: JsonObject | None = None,
    now: datetime,
) -> Evaluation:
    """Run the cases, and leave a receipt. `judge` says for that receipt which judge `reconsider` asks.

    It runs the stable version, unless another is named. A hosted one need not have been deployed.
    """
    if not agent.safe_to_replay:
        raise Conflict(f"“{agent.name}” is not marked safe to replay, so it cannot be evaluated. An admin can mark it.")
    version = version or agent.stable_version
    if agent.is_hosted and version not in catalog.versions_of(agent.name):
        loaded = listed(catalog.versions_of(agent.name), "and")
        advice = f"Those that are: {loaded}." if loaded else "Give the --config that names it."
        raise Conflict(f"Version {version} of “{agent.name}” is not loaded. {advice}")
    deployed = agent.versions.filter(name=version).exists()
    if agent.server_id and not deployed:
        raise Conflict(f"“{agent.name}” has no version {version}. An admin can add an assistant under Releases.")
    runtime = runtime_for(agent, version)
    like = version if deployed else agent.stable_version
    findings = {}
    versions = set[str]()
    for line, case in unmasked(cases, agent.name).items():
        findings[line], proposals = _try(agent, like, runtime, case, reconsider)
        versions |= set(map(route_version, proposals)) - {""}
        tell(line, findings[line])
        if findings[line] is ACTED:
            break  # Each further case could do real harm.
    judged = [line for line, finding in findings.items() if finding.agrees is not None]
    agreement = Rate(sum(bool(findings[line].agrees) for line in judged), len(judged))
    is_ungated = any(finding.is_ungated for finding in findings.values())
    fingerprint = digest([case.substance for case in cases.values()])
    named = [f"version {version}"] if agent.versions.exclude(name=version).exists() else []
    evaluation = Evaluation(
        findings=findings,
        versions=[*named, *sorted(versions)],
        agreement=agreement,
        recorded=Rate(sum(cases[line].correction.type == "approve" for line in judged), len(judged)),
        previous=_previous(agent, fingerprint),
        passes=bool(judged) and not is_ungated and agreement.share >= threshold,
    )
    details = {
        "change": "evaluated",
        "version": version,
        "cases": fingerprint,
        "agreed": agreement.count,
        "judged": agreement.total,
        "not_judged": len(cases) - agreement.total,
        "threshold": threshold,
        "passed": evaluation.passes,
        "versions": evaluation.versions,
    }
    if judge:
        details["judge"] = judge
    summary = f"Evaluated {agent}: it agrees with people on {agreement}"
    with transaction.atomic():
        append(ReceiptKind.AGENT, summary, details, by=ActorType.OPERATOR, at=now, agent_id=agent.pk)
    return evaluation


def _try(
    agent: Agent, like: str, runtime: Runtime, case: Override, reconsider: Reconsider | None
) -> tuple[CaseResult, list[Proposal]]:
    """`like` is the version whose input and answer mappings apply."""
    build = agent.build_of(like)
    if finding := why_not_run(case):
        return finding, []
    try:
        check_input(case.input, schema=build.input_schema, fields=build.input_fields)
        state = runtime.trial(case.input, gated_for(case, agent.name), thread_of(case, agent.name))
    except Invalid as refusal:
        return CaseResult(False, f"It does not take this input. {refusal}"), []
    except TrialStopped as stopped:
        return stopped_before(stopped.name, may_ask=stopped.may_ask), []
    except RunFailed as failure:
        return CaseResult(False, failure.cause), []
    except Unreachable as outage:
        raise Conflict(str(outage)) from None
    proposals: list[Proposal] = []
    for interrupt in state.interrupts:
        proposals += read_interrupt(interrupt, mapping_for(interrupt, agent.answer_mappings_of(like)))[1]
    proposals = [FileFinder().taken_from_proposal(each) for each in proposals]  # As the reviewed one was kept.
    result = judge_proposals(case, proposals, state.values)
    if reconsider and not result.is_ungated:
        values = FileFinder().taken_from(state.values, "agent")
        result = reconsider(case, result, proposals, values)
    return result, proposals


def _previous(agent: Agent, fingerprint: str) -> JsonObject | None:
    rows = Receipt.objects.filter(agent=agent, kind=ReceiptKind.AGENT).select_related("details").order_by("-sequence")
    for receipt in rows[:_EVALUATIONS_SEARCHED]:
        if (content := receipt.content or {}).get("cases") == fingerprint:
            return content | {"at": receipt.at}
    return None
