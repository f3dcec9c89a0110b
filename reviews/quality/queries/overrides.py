"""People's corrections of an agent, as test cases."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Prefetch, QuerySet, Subquery

from ...controls.queries import OVERRIDES
from ...domain.probe_cases import ProbeContent
from ...domain.proposals import DecisionType
from ...domain.steps import Gated
from ...domain.threads import BREAKPOINT_PREFIX
from ...domain.values import Json
from ...erasure.personal_details import names_in, personal_content
from ...models import DecidedBy, Decision, Pause, Receipt, ReceiptKind, Review, Run, RunKind, Thread
from ..overrides import Correction, Override, Proposed, Versions


def corrected(rows: QuerySet[Review], *, with_approvals: bool = False) -> QuerySet[Review]:
    """The reviews that people edited or rejected, oldest first, with all that `as_case` reads."""
    results = [*OVERRIDES, DecisionType.APPROVE] if with_approvals else OVERRIDES
    rows = rows.filter(result__in=results, decided_by=DecidedBy.PEOPLE, frozen__isnull=False, pause__isnull=False)
    before = {"thread": OuterRef("pause__thread"), "created_at__lte": OuterRef("created_at")}
    inputs = Run.objects.filter(kind=RunKind.INPUT, **before).order_by("pk")
    other_pauses = Pause.objects.filter(**before).exclude(checkpoint_id=OuterRef("pause__checkpoint_id"))
    rows = rows.annotate(
        first_input=Subquery(inputs.values("input")[:1]),
        second_input=Subquery(inputs.values("pk")[1:2]),
        had_effect=Exists(Receipt.objects.filter(review=OuterRef("pk"), kind=ReceiptKind.EFFECT)),
        follows_a_pause=Exists(other_pauses),
    )
    decisions = Decision.objects.select_related("receipt__details").order_by("decided_at")
    rows = rows.select_related("agent", "policy", "pause").defer("search", "pause__payload")
    rows = rows.prefetch_related(Prefetch("decisions", decisions))
    return rows.order_by("closed_at", "pk")


def as_case(review: Review) -> tuple[Override, list[str]] | None:
    """A review as an unmasked case, with the names to mask. None for a question, which proposes nothing."""
    proposal = review.snapshot.proposal
    found = vars(review)
    # Others may have approved an edit since. Its author's decision is the one that says why.
    decision = next((each for each in reversed(review.decisions.all()) if each.type == review.result), None)
    given = decision.submission if decision else None
    if proposal.action is None or decision is None or given is None:
        return None
    case = Override(
        agent=review.agent.name,
        review=review.pk,
        decided_at=review.closed_at,
        input=_opening(review) if found["first_input"] is None else found["first_input"],
        first_pause=not (found["second_input"] or found["follows_a_pause"]),
        carried_out=found["had_effect"] and review.result != DecisionType.REJECT,
        gated=_gated_in(review.pause.thread_id) if review.pause else Gated(),
        proposal=Proposed(title=proposal.title, action=proposal.action),
        correction=Correction(type=review.result, args=given.args, message=given.message),
        reason=given.reason,
        failed_checks=decision.failed_checks,
        versions=Versions(policy=review.policy.number, route=proposal.route),
    )
    content = [personal_content(ProbeContent.of(review.snapshot)), case.input, given.args, {"name": review.subject}]
    return case, names_in(content)


def _gated_in(thread_id: UUID) -> Gated:
    tools: set[str] = set()
    nodes: set[str] = set()
    for review in Review.objects.filter(pause__thread=thread_id).select_related("pause").defer("pause__payload"):
        proposal = review.snapshot.proposal
        if review.pause and review.pause.interrupt_id.startswith(BREAKPOINT_PREFIX):
            nodes.update(proposal.then)
        elif proposal.action:
            tools.add(proposal.action.name)
    return Gated(tools=sorted(tools), nodes=sorted(nodes))


def thread_of(case: Override, agent_name: str) -> Thread | None:
    """The thread that the case came from, if that was here."""
    threads = Thread.objects.filter(agent__name=agent_name, pauses__reviews__in=[case.review] if case.review else [])
    return threads.defer("values").first()


def gated_for(case: Override, agent_name: str) -> Gated:
    """The tools and nodes that a trial must not run: the case's own, and any others reviewed in its thread here."""
    thread = thread_of(case, agent_name)
    here = _gated_in(thread.pk) if thread else Gated()
    tools = {case.proposal.action.name, *case.gated.tools, *here.tools}
    return Gated(tools=sorted(tools), nodes=sorted({*case.gated.nodes, *here.nodes}))


def _opening(review: Review) -> Json:
    """Guess a thread's input from its conversation, for one that someone else started on an Agent Server."""
    said = [message for message in review.snapshot.conversation if message.type == "human"]
    is_known = len(said) == 1 and not review.snapshot.earlier_messages
    return {"messages": [{"role": "user", "content": said[0].content}]} if is_known else None


def unmasked(cases: dict[int, Override], agent_name: str) -> dict[int, Override]:
    """Each case as it really was, if it came from this installation and nobody has changed it since."""
    ids = [case.review for case in cases.values() if case.review]
    rows = corrected(Review.objects.filter(agent__name=agent_name, pk__in=ids), with_approvals=True)
    known = {review.pk: found for review in rows.iterator(chunk_size=200) if (found := as_case(review))}

    def restored(case: Override) -> Override:
        original, names = known.get(case.review, (case, [])) if case.review else (case, [])
        return original if case.is_export_of(original, names) else case

    return {line: restored(case) for line, case in cases.items()}
