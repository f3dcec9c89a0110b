"""A policy as a file and as sentences, how two differ, and what its answer mapping would do."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from uuid import UUID

from ...core.access import threads_for
from ...dialects import MAPPABLE, Answer
from ...dialects.mapped import Mapped
from ...domain.decisions import Submission
from ...domain.durations import by_the_clock
from ...domain.errors import Invalid
from ...domain.mappings import AnswerMapping
from ...domain.proposals import DecisionType, Proposal
from ...domain.routes import Route, Verdict
from ...domain.threads import Interrupt
from ...domain.values import Json, JsonObject, as_text
from ...domain.words import label, listed, minutes_as_words, shorten
from ...models import Agent, Checklist, Pause, Person, Policy, Team
from ..files import Otherwise, PolicyFile


def describe_policy(policy: Policy) -> JsonObject:
    """The policy as its file holds it, with teams and checklists by name."""
    terms = policy.terms
    names = _names(policy)
    rules = [rule.model_copy(update=rule.renamed(names, names)) for rule in terms.rules]
    otherwise = terms.otherwise.model_dump(include=set(Otherwise.model_fields))
    return PolicyFile(
        agent=policy.agent.name,
        version=policy.number,
        amounts=terms.amounts,
        rules=rules,
        otherwise=otherwise | {key: names[otherwise[key]] for key in ("team", "checklist")},
        ladder=terms.ladder,
        approval_minutes=policy.approval_minutes,
        hold_stops_deadline=policy.hold_stops_deadline,
        mapping=policy.answer_mapping,
    ).as_document()


def _names(policy: Policy) -> dict[str, str]:
    routes = [rule.route(policy.terms.otherwise) for rule in policy.terms.rules] + [policy.terms.otherwise]
    teams = Team.objects.filter(pk__in={route.team for route in routes}).values_list("pk", "name")
    checklists = Checklist.objects.filter(pk__in={route.checklist for route in routes}).values_list("pk", "name")
    return {str(pk): name for pk, name in (*teams, *checklists)}


def content_of(file: PolicyFile) -> JsonObject:
    """A policy file as a draft's columns. Raises Invalid for a name that is not known here."""
    teams = _Ids(Team)
    checklists = _Ids(Checklist)
    return {
        "team_id": UUID(teams[file.otherwise.team]),
        "checklist_id": UUID(checklists[file.otherwise.checklist]),
        "approvals": file.otherwise.approvals,
        "deadline_minutes": file.otherwise.deadline_minutes,
        "reasons": list(file.otherwise.reasons),
        "approval_minutes": file.approval_minutes,
        "hold_stops_deadline": file.hold_stops_deadline,
        "rules": [rule.model_copy(update=rule.renamed(teams, checklists)).as_written() for rule in file.rules],
        "amounts": [source.as_written() for source in file.amounts],
        "ladder": file.ladder.as_json(),
        "mapping": file.mapping and file.mapping.as_json(),
    }


def of_another_agent(file: PolicyFile, agent: Agent) -> str:
    """A warning if the file was exported from another agent than this one, or ""."""
    if file.agent in ("", agent.name):
        return ""
    return (
        f"This is the policy of “{shorten(file.agent, 80)}”, not of “{agent.name}”. "
        "Check that its actions and arguments are this agent’s before it is published."
    )


class _Ids(dict[str, str]):
    def __init__(self, model: type[Team | Checklist]) -> None:
        super().__init__((name, str(pk)) for name, pk in model.objects.values_list("name", "pk"))
        self._noun = model._meta.verbose_name

    def __missing__(self, name: str) -> str:
        if alike := [pk for known, pk in self.items() if known.casefold() == name.casefold()]:
            return alike[0]
        raise Invalid(f"There is no {self._noun} “{shorten(name, 80)}”. There is {listed(self, 'and')}.")


def route_words(route: Route, names: Mapping[str, str]) -> str:
    people = "one person" if route.approvals == 1 else f"{route.approvals} people"
    parts = [
        f"{label(people)} in {names[route.team]}, within {minutes_as_words(route.deadline_minutes)}",
        f"Checklist: {names[route.checklist]}",
    ]
    if route.priority:
        parts.append(f"{label(route.priority)} priority")
    if route.risk:
        parts.append(f"{label(route.risk)} risk")
    if set(route.allowed) != set(DecisionType):
        parts.append(f"Decisions: {listed(route.allowed)}")
    if route.reasons:
        parts.append(f"Reasons: {'; '.join(route.reasons)}")
    return ". ".join(parts) + "."


def rule_details(policy: Policy) -> list[str]:
    """What each rule's sentence leaves out, and last the route of everything else."""
    terms = policy.terms
    names = _names(policy)
    details = []
    for rule in terms.rules:
        if rule.reads_scores:
            checks = f" Checklist: {names[rule.checklist]}." if rule.checklist else ""
            details.append(f"Added to an open review, whatever else matched, while the judge is trusted.{checks}")
        elif rule.then is Verdict.REVIEW:
            details.append(route_words(rule.route(terms.otherwise), names))
        else:
            details.append(f"The agent is told: {rule.message}" if rule.message else "")
    return [*details, route_words(terms.otherwise, names)]


def lines_of(policy: Policy) -> list[str]:
    """Everything that the policy says, a sentence to a line."""
    terms = policy.terms
    *details, otherwise = rule_details(policy)
    return [
        *(f"{source.sentence}." for source in terms.amounts),
        *(f"{rule.sentence}. {detail}".strip() for rule, detail in zip(terms.rules, details, strict=True)),
        f"Anything else: review. {otherwise}",
        *(f"{sentence}." for sentence in terms.ladder.sentences),
        f"An approval expires after {by_the_clock(policy.approval_minutes)}.",
        f"A hold {'stops' if policy.hold_stops_deadline else 'does not stop'} the deadline.",
        *(f"Answer mapping, {key}: {as_text(item)}" for key, item in (policy.mapping or {}).items() if item),
    ]


def numbered_lines(policy: Policy) -> list[str]:
    """The policy's sentences with each rule's number, by which receipts cite it."""
    numbered = enumerate(lines_of(policy), 1 - len(policy.amounts))
    return [f"Rule {number}. {line}" if 0 < number <= len(policy.rules) else line for number, line in numbered]


def differences(before: Policy, after: Policy) -> list[tuple[str, str]]:
    """Compare two policies, marking each line "removed", "added" or "same". Empty if they say the same."""

    def exact(policy: Policy) -> list[tuple[str, object]]:
        # Two rules can read alike and still differ, as when one names the team that the other inherits.
        keys: list[object] = [*policy.terms.amounts, *policy.terms.rules]
        return list(zip_longest(lines_of(policy), keys))

    old = exact(before)
    new = exact(after)
    found = list[tuple[str, str]]()
    for change, low, high, new_low, new_high in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        found += [("same" if change == "equal" else "removed", line) for line, _ in old[low:high]]
        found += [("added", line) for line, _ in new[new_low:new_high] if change != "equal"]
    return [] if old == new else found


@dataclass(frozen=True)
class Preview:
    pause: Pause
    proposal: Proposal | None
    """None if the mapping does not fit this payload."""
    replies: dict[str, Json]


def preview_mapping(policy: Policy, viewer: Person) -> list[Preview]:
    """How the policy would read the agent's latest free-form pauses, and what each decision would send."""
    threads = threads_for(viewer).filter(agent=policy.agent_id)
    pauses = Pause.objects.filter(thread__in=threads.values("pk"), dialect__in=MAPPABLE).select_related("thread")
    return [_preview(pause, policy.answer_mapping) for pause in pauses.order_by("-created_at")[:3]]


def _preview(pause: Pause, mapping: AnswerMapping | None) -> Preview:
    dialect = Mapped(Interrupt(pause.interrupt_id, pause.payload, pause.node), mapping)
    if not dialect.matches():
        return Preview(pause, None, {})
    (proposal,) = dialect.read()
    examples = (Submission(type=kind, message="(the reviewer’s message)") for kind in proposal.allowed)
    return Preview(pause, proposal, {given.type.value: dialect.write([Answer("", given)]).value for given in examples})
