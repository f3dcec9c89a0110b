"""What needs a person's attention, and what can be done about it."""

from enum import StrEnum

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from ...core.access import require, threads_for
from ...core.paging import capped_count
from ...core.responsibility import answers_for, reviewed_in
from ...domain.decisions import Submission
from ...domain.proposals import DecisionType
from ...domain.roles import MANAGERS, OVERSEERS, Role
from ...models import UNSETTLED, Alarm, Decision, PauseStatus, Person, Review, Server, Thread, ThreadStatus, Trouble
from ...notifications.queries import failing_messages
from ...runtime.agents import runtime_for
from ..cancel import is_taken_request
from ..requests.outcomes import reports_of_acting


class Remedy(StrEnum):
    RETRY = "retry"
    ASK_AGAIN = "ask_again"
    GO_ON = "go_on"
    GO_ON_WITHOUT = "go_on_without"
    CANCEL = "cancel"
    IT_ACTED = "it_acted"
    IT_DID_NOT_ACT = "it_did_not_act"
    LET_IT_TRY_AGAIN = "let_it_try_again"


def troubled_threads(viewer: Person) -> QuerySet[Thread]:
    require(viewer, OVERSEERS)
    return threads_for(viewer).exclude(trouble="").defer("values")


def alarms_for(viewer: Person) -> QuerySet[Alarm]:
    """The open alarms that the viewer may see. A thread's alarm stays with every team that has reviewed it."""
    require(viewer, OVERSEERS)
    rows = Alarm.objects.annotate(may_open=Exists(threads_for(viewer).filter(pk=OuterRef("thread"))))
    had_a_review = Exists(reviewed_in(viewer.team_ids, OuterRef("thread")))
    rows = rows.filter(Q(thread=None) | Q(may_open=True) | had_a_review, cleared_at=None)
    return rows.select_related("agent__policy", "thread").order_by("raised_at")


def may_clear(person: Person, alarm: Alarm) -> bool:
    """Whether the person may clear an alarm that they can see. One on a whole agent is for its own managers."""
    if alarm.agent and not alarm.thread and not answers_for(person, alarm.agent):
        return False
    return person.role in MANAGERS


def remedies(thread: Thread) -> list[Remedy]:
    """What may be done to the thread as it stands, the likeliest first."""
    if is_taken_request(thread):
        return _findings(thread)
    # Cancelling would withdraw the reconciliation, and leave the outcome unknown for ever.
    is_reconciling = thread.outcome_unknown and thread.status != ThreadStatus.FAILED
    if is_reconciling or thread.status in (ThreadStatus.FINISHED, ThreadStatus.CANCELLED):
        return []
    if thread.cancelling:
        return []
    if thread.trouble == Trouble.PARKED:
        return [Remedy.GO_ON, Remedy.CANCEL]
    if thread.status != ThreadStatus.FAILED or thread.trouble == Trouble.WRITTEN_ELSEWHERE:
        return [Remedy.CANCEL]
    if thread.trouble == Trouble.KEEPS_CHANGING:
        return [Remedy.ASK_AGAIN, Remedy.CANCEL]
    if thread.trouble == Trouble.NO_LONGER_ASKS:
        return _when_no_longer_asked(thread)
    # Only a node that raised with an answer in hand has an answer to discard.
    stuck = thread.pauses.filter(status=PauseStatus.FAILED, is_stuck=True)
    if thread.trouble == Trouble.MAY_HAVE_ACTED:
        skipping = [Remedy.GO_ON_WITHOUT] if any(step.gives != "nothing" for step in thread.unfinished) else []
        asking_again = [Remedy.ASK_AGAIN] if len(thread.unfinished_steps) == 1 and stuck.exists() else []
        return [Remedy.RETRY, *skipping, *asking_again, Remedy.CANCEL]
    if thread.trouble in (Trouble.RAISED, Trouble.GAVE_UP) and stuck.exists():
        return [Remedy.RETRY, Remedy.ASK_AGAIN, Remedy.CANCEL]
    return [Remedy.RETRY, Remedy.CANCEL]


def _findings(thread: Thread) -> list[Remedy]:
    """The remedies for a request's answer that was taken. Another attempt would get all of it, even a call that ran."""
    if thread.trouble not in UNSETTLED:
        return []
    trying_again = [] if reports_of_acting(thread).exists() else [Remedy.LET_IT_TRY_AGAIN]
    return [Remedy.IT_ACTED, Remedy.IT_DID_NOT_ACT, *trying_again]


def _when_no_longer_asked(thread: Thread) -> list[Remedy]:
    """The remedies when a node skips its question. Going on is offered only if it undoes no refusal or edit."""
    stale = thread.pauses.filter(status=PauseStatus.STALE, cause=thread.cause)
    latest = stale.filter(ended_at=Subquery(stale.order_by("-ended_at").values("ended_at")[:1]))
    reviews = Review.objects.filter(pause__in=latest)
    decisions = Decision.objects.filter(review__in=reviews, is_final=True, review__pause__told_no=False)
    given = [decision.delivered for decision in decisions.select_related("receipt__details")]
    if given and len(given) == reviews.count() and all(each and _says_yes(each) for each in given):
        return [Remedy.GO_ON, Remedy.ASK_AGAIN, Remedy.CANCEL]
    if runtime_for(thread.agent).can_ask_skipped_question:
        return [Remedy.ASK_AGAIN, Remedy.CANCEL]
    return [Remedy.CANCEL]


def _says_yes(given: Submission) -> bool:
    return given.type is DecisionType.APPROVE or (given.type is DecisionType.RESPOND and given.response is True)


def attention_count(viewer: Person) -> int:
    count = capped_count(troubled_threads(viewer)) + capped_count(alarms_for(viewer))
    if viewer.role == Role.ADMIN and failing_messages(viewer):
        count += 1
    return count


def unreachable_servers(viewer: Person) -> QuerySet[Server]:
    require(viewer, OVERSEERS)
    return Server.objects.filter(is_active=True, failures__gt=0)
