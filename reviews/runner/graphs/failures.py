"""What the worker is told of an exception that ends a call."""

from langgraph.errors import GraphDrained

from ...domain.errors import describe_error
from ...domain.values import storable
from ..checkpoints.serializer import UnreadableValue
from ..graph_errors import frames_of, is_transient, where_raised
from ..guard import exceptions
from ..messages import Failure, Fault
from .loading import BrokenGraph


class CallFailed(Exception):
    """Ends a call with a failure that is already worded."""

    def __init__(self, fault: Fault, text: str) -> None:
        super().__init__(text)
        self.failure = Failure(fault, text)


def failure_for(error: BaseException) -> Failure:
    match error:
        case CallFailed():
            return error.failure
        case GraphDrained():
            return Failure(Fault.DRAINED)
        case exceptions.GuardStop():
            return _stopped_by_guard(error)
        case UnreadableValue():
            return Failure(Fault.RAISED, storable(str(error)))
        case BrokenGraph():
            return Failure(Fault.RAISED, storable(str(error)), is_transient=is_transient(error))
    return Failure(Fault.RAISED, _describe(error), is_transient=is_transient(error), frames=frames_of(error))


def _stopped_by_guard(reason: exceptions.GuardStop) -> Failure:
    if isinstance(reason, exceptions.NoLongerAsks):
        return Failure(Fault.NO_LONGER_ASKS, reason.node, has_finished=reason.has_finished)
    if isinstance(reason, exceptions.GatedCall):
        return Failure(Fault.GATED, reason.name, may_ask=reason.asks_itself)
    if isinstance(reason, exceptions.TriedAgain):
        cause = f"“{reason.name}” raised {reason.error}. The agent was stopped from trying it again."
    else:
        cause = "It was due when this installation was restored or upgraded, and may have run before that."
    return Failure(Fault.MAY_HAVE_ACTED, cause)


def _describe(error: BaseException) -> str:
    notes = [note for note in getattr(error, "__notes__", ()) if note.startswith("During task with name '")]
    nodes = [name for note in notes if (name := note.split("'")[1]) != "tool_call"]
    culprit = f"Node “{nodes[0]}”" if nodes else "The graph"
    return f"{culprit} raised {describe_error(error)}{where_raised(error)}"
