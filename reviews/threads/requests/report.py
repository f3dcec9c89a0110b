"""Taking in what an external agent says that it did with an answer."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ...core.access import get_visible, requests_for
from ...core.locks import lock_thread
from ...domain.errors import Conflict, Invalid
from ...domain.proposals import DecisionType
from ...domain.reports import Report
from ...domain.values import require_exact
from ...domain.words import shorten
from ...models import AgentRequest, Decision, PauseStatus, Person, ReceiptKind, Thread, ThreadStatus, Trouble
from ..reports import record_reports
from .neglect import flag
from .settle import finish


def report(*, request_id: UUID, entry: Report, by: Person, now: datetime) -> None:
    """Record a report. As for any agent, one that matches no delivered approval is kept, and raises an alarm."""
    require_exact(entry.as_json(), field="report")
    if entry.kind == "effect" and entry.action is None:
        raise Invalid.at("action", "An effect needs an “action”: the name and the arguments of what was done.")
    if entry.kind == "outcome" and entry.status is None:
        raise Invalid.at("status", "An outcome needs a “status”.")
    request = _request_of(entry, get_visible(requests_for(by), request_id), by)
    with transaction.atomic():
        thread = lock_thread(request.thread_id)
        if thread.erased_at:
            raise Conflict("This request has been erased, so nothing more can be said of it.")
        taken = Decision.objects.filter(review__pause__thread=thread, review__pause__status=PauseStatus.APPLIED)
        decisions = list(taken.filter(is_final=True).select_related("review__pause"))
        entry = _with_its_decision(entry, decisions)
        # At the shadow stage the agent was told no, and that it did nothing is no outcome of the decision.
        is_shadow = bool(decisions) and all(each.review.pause and each.review.pause.told_no for each in decisions)
        is_as_told = is_shadow and entry.kind == "outcome" and entry.status in ("not_done", "unknown")
        if not is_as_told:
            # With the number of the try, so that a second try's report is not taken for a repeat of the first's.
            record_reports(thread, {"receipts": [entry.as_json() | {"try": thread.retries}]}, now=now)
        if thread.status == ThreadStatus.RUNNING:
            _settle_if_reported(thread, entry, [] if is_shadow else decisions, now)


def _request_of(entry: Report, given: AgentRequest, by: Person) -> AgentRequest:
    """The request that the report is about. A graph may report on an earlier answer to the same thread."""
    try:
        decision_id = UUID(entry.decision)
    except ValueError:
        return given
    same_thread = requests_for(by).filter(agent=given.agent_id, resumes=given.resumes).exclude(resumes="")
    return same_thread.filter(thread__pauses__reviews__decisions=decision_id).first() or given


def _with_its_decision(entry: Report, decisions: list[Decision]) -> Report:
    if entry.decision or not decisions:
        return entry
    if len(decisions) > 1:
        raise Invalid.at("decision", "This request has several decisions, so name one by its id from “decisions”.")
    return entry.model_copy(update={"decision": str(decisions[0].pk)})


def _settle_if_reported(thread: Thread, latest: Report, decisions: list[Decision], now: datetime) -> None:
    """Finish once each decision but a rejection has a report. An outcome that is unknown waits for a person."""
    last_take = thread.receipts.filter(kind=ReceiptKind.DELIVERY).latest("sequence").sequence
    reports = thread.receipts.filter(kind__in=[ReceiptKind.EFFECT, ReceiptKind.OUTCOME], sequence__gt=last_take)
    said = list(reports.order_by("sequence").values_list("review", "kind", "result"))
    outcomes = {review_id: result for review_id, kind, result in said if kind == ReceiptKind.OUTCOME}
    reported = {review_id for review_id, _, _ in said}
    if "unknown" in outcomes.values() or latest.status == "unknown":
        AgentRequest.objects.filter(thread=thread).update(is_under_way=False, due_at=None)
        if latest.status == "unknown":
            flag(thread, Trouble.OUTCOME_UNKNOWN, detail=f"It says: {shorten(latest.summary, 300)}", now=now)
    elif all(each.review_id in reported or each.type == DecisionType.REJECT for each in decisions):
        finish(thread, now=now)
