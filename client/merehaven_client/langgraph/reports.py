"""What the adapter says of a resumed run."""

from collections.abc import Mapping

from ..domain.errors import describe_error
from ..domain.messages import Message
from ..domain.proposals import DecisionType
from ..domain.reports import OutcomeStatus, reported_in
from ..domain.tool_replies import result_in, status_of, summary_of
from ..domain.values import JsonObject, as_text, to_json
from ..domain.words import listed, shorten
from ..runner.guard.exceptions import NoLongerAsks, TriedAgain
from ..tool_calls import short_result
from .record import Position

Decisions = Mapping[str, str]
"""The type of each of an answer's decisions, by its id."""
_NO_REPLY = "No tool’s reply was recorded."


def same_for_each(decisions: Decisions, status: OutcomeStatus, summary: str) -> list[JsonObject]:
    return [{"kind": "outcome", "decision": each, "status": status, "summary": summary} for each in decisions]


def after_using(
    decisions: Decisions, before: Position, now: Position, replies: Mapping[str, Message]
) -> list[JsonObject]:
    """What the graph itself has reported through the gate, then its tools' replies, and then a word on the rest."""
    earlier = [each for each in reported_in(to_json(before.snapshot.values)) if each.get("decision") not in decisions]
    own = [each for each in reported_in(to_json(now.snapshot.values)) if each not in earlier]
    last_outcomes = {each.get("decision"): each for each in own if each.get("kind") == "outcome"}
    left_out = {each: kind for each, kind in decisions.items() if each not in last_outcomes}
    refused = {each: kind for each, kind in left_out.items() if kind == DecisionType.REJECT}
    released = {each: kind for each, kind in left_out.items() if each not in refused and each not in replies}
    how_far = "its next pause" if now.snapshot.tasks else "its end"
    return [
        *(each for each in own if each.get("kind") != "outcome"),
        *last_outcomes.values(),
        *(_as_outcome(each, reply) for each, reply in replies.items() if each in left_out),
        *same_for_each(refused, "not_done", f"The graph was told no, and went on to {how_far}"),
        *same_for_each(released, "ran", f"The graph took the answer, and went on to {how_far}. {_NO_REPLY}"),
    ]


def _as_outcome(decision: str, reply: Message) -> JsonObject:
    data = {"result": short_result(result_in(reply))}
    status = status_of(reply)
    return {"kind": "outcome", "decision": decision, "status": status, "summary": summary_of(reply), "data": data}


def after_failing(decisions: Decisions, error: Exception, failed_calls: list[JsonObject]) -> list[JsonObject]:
    """Even after a rejection the outcome is unknown, since the run may have gone on with an approval beside it."""
    calls = [f"{call['name']} {shorten(as_text(call['args']), 120)}" for call in failed_calls]
    which = f"The call that failed: {listed(calls, 'and')}. " if calls else ""
    return same_for_each(decisions, "unknown", which + _cause_of(error))


def _cause_of(error: Exception) -> str:
    if isinstance(error, NoLongerAsks):
        extent = "It ran to its end" if error.has_finished else "It was stopped there"
        return f"Run again, “{error.node}” no longer asks its question. {extent}, and was given no answer."
    if isinstance(error, TriedAgain):
        return f"“{error.name}” raised {error.error}. The agent was stopped from trying it again."
    notes = [note for note in getattr(error, "__notes__", ()) if note.startswith("During task with name '")]
    nodes = [note.split("'")[1] for note in notes]
    culprit = f"Node “{nodes[0]}”" if nodes else "The graph"
    return f"{culprit} raised {describe_error(error, limit=200)}"
