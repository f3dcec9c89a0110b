"""Recording what a hosted or remote agent's tool replied, as the outcome of the approval that let it run."""

from datetime import datetime

from ..core.receipts import append
from ..domain.messages import Message, messages_in
from ..domain.tool_replies import reply_to, result_in, status_of, summary_of
from ..domain.values import Json
from ..models import ActorType, Decision, ReceiptKind, Thread, Unreported


def record_tool_results(thread: Thread, values: Json, *, now: datetime) -> None:
    """Give a receipt to each delivered approval of a locked thread whose tool has now replied."""
    messages = [] if thread.agent.is_external else messages_in(values)
    if not any(message["type"] == "tool" for message in messages):
        return
    waiting = Unreported.objects.filter(review__pause__thread=thread)
    decisions = Decision.objects.filter(review__in=waiting.values("review"), is_final=True)
    # After a manager's finding, the message may hold the manager's words.
    decisions = decisions.exclude(review__receipts__kind=ReceiptKind.INTERVENTION)
    for decision in decisions.select_related("receipt__details", "review__policy").order_by("review__number"):
        call = decision.review.snapshot.tool_call
        if call and (reply := reply_to(call, messages)):
            _record(reply, decision, thread, now)


def _record(reply: Message, decision: Decision, thread: Thread, now: datetime) -> None:
    details = {
        "decision": decision.pk,
        "status": status_of(reply),
        "data": {"result": result_in(reply)},
        "reported_by": "tool",
        "matches_approval": True,
    }
    summary = summary_of(reply)
    review = decision.review
    by = ActorType.AGENT
    append(ReceiptKind.OUTCOME, summary, details, by=by, at=now, thread=thread, review=review, parent=decision.receipt)
    Unreported.objects.filter(review=review).delete()
