"""Taking in what an external agent says that it did with an answer."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ...controls.alarms import raise_alarm
from ...core.access import get_visible, requests_for
from ...core.locks import lock_thread
from ...domain.errors import Conflict, Invalid
from ...domain.proposals import DecisionType
from ...domain.reports import Report
from ...domain.steps import Finding
from ...domain.values import require_exact
from ...domain.words import shorten
from ...models import AgentRequest, AlarmKind, Decision, PauseStatus, Person, ReceiptKind, Thread, ThreadStatus, Trouble
from ..reports import record_reports
from .closing import free_for_siblings
from .neglect import doubt_again, flag
from .outcomes import ACTED, last_reports
from .settle import finish

_ACTED_AFTER_ALL = "A manager found that the agent had not acted, and it now reports that it did."


def report(*, request_id: UUID, entry: Report, attempt: str, by: Person, now: datetime) -> None:
    """Record a report. As for any agent, one that matches no delivered approval is kept, and raises an alarm.

    `attempt` is the one that reports. If it is empty, that is taken to be the latest.
    """
    require_exact(attempt, field="attempt")
    require_exact(entry.as_json(), field="report")
    if entry.kind == "effect" and entry.action is None:
        raise Invalid.at("action", "An effect needs an “action”: the name and the arguments of what was done.")
    if entry.kind == "outcome" and entry.status is None:
        raise Invalid.at("status", "An outcome needs a “status”.")
    request = _request_of(entry, get_visible(requests_for(by), request_id), by)
    attempt = attempt if request.pk == request_id else ""
    with transaction.atomic():
        thread = lock_thread(request.thread_id)
        request.refresh_from_db()
        if thread.erased_at:
            raise Conflict("This request has been erased, so nothing more can be said of it.")
        taken = Decision.objects.filter(review__pause__thread=thread, review__pause__status=PauseStatus.APPLIED)
        decisions = list(taken.filter(is_final=True).select_related("review__pause"))
        entry = _with_its_decision(entry, decisions)
        # At the shadow stage the agent was told no, and that it did nothing is no outcome of the decision.
        is_shadow = bool(decisions) and all(each.review.pause and each.review.pause.told_no for each in decisions)
        is_as_told = is_shadow and entry.kind == "outcome" and entry.status in ("not_done", "unknown")
        is_late = _is_given_up_on(request, attempt and thread.digest(attempt))
        if not is_as_told:
            # With its try, so that a second try's report is not taken for a repeat of the first's.
            which_try = "late" if is_late else thread.retries
            record_reports(thread, {"receipts": [entry.as_json() | {"try": which_try}]}, now=now)
        if is_late:
            _heed_late_report(entry, thread, now)
        elif thread.status == ThreadStatus.RUNNING:
            _settle_if_reported(thread, entry, [] if is_shadow else decisions, now)


def _is_given_up_on(request: AgentRequest, attempt_digest: str) -> bool:
    """Whether a manager has recorded a finding of this attempt, and perhaps let another try."""
    if request.taken_at is None:
        return False
    return not request.attempt or attempt_digest not in ("", request.attempt)


def _heed_late_report(entry: Report, thread: Thread, now: datetime) -> None:
    """If the agent says that it acted after a manager found that it had not, let nothing else act, and say so."""
    if entry.kind != "effect" and entry.status not in ACTED:
        return
    if thread.status == ThreadStatus.WAITING:
        doubt_again(thread, "Its first attempt now says that it acted, so no other may try.", now=now)
    findings = thread.receipts.filter(kind=ReceiptKind.INTERVENTION).select_related("details")
    was_denied = any((each.content or {}).get("finding") == Finding.DID_NOT_ACT for each in findings)
    if was_denied and not thread.alarms.filter(text=_ACTED_AFTER_ALL, cleared_at=None).exists():
        raise_alarm(AlarmKind.UNVERIFIED_OUTCOME, _ACTED_AFTER_ALL, agent=thread.agent, thread=thread, now=now)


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
    reports = last_reports(thread)
    is_reported = [each.review_id in reports or each.type == DecisionType.REJECT for each in decisions]
    if latest.status == "unknown":
        free_for_siblings(thread, now=now)
        flag(thread, Trouble.OUTCOME_UNKNOWN, detail=f"It says: {shorten(latest.summary, 300)}", now=now)
    elif all(is_reported) and "unknown" not in reports.values():
        finish(thread, now=now)
