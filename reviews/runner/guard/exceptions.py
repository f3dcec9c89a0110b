"""The exceptions by which the guard ends a run."""

from langgraph.errors import GraphBubbleUp


class GuardStop(GraphBubbleUp):
    """Ends a run. LangGraph passes it up without storing it as an error, retrying it or calling an error handler."""


class NoLongerAsks(GuardStop):
    def __init__(self, node: str, *, has_finished: bool = False) -> None:
        super().__init__(node)
        self.node = node
        self.has_finished = has_finished


class MayHaveBegun(GuardStop):
    """A step is due that may have run before, without a record."""


class TriedAgain(GuardStop):
    """A step's own code has started a tool call again, after it failed under an approval."""

    def __init__(self, name: str, error: str) -> None:
        super().__init__(name)
        self.name = name
        self.error = error


class GatedCall(GuardStop):
    """A trial has come to a tool or a node that it must not run."""

    def __init__(self, name: str, *, asks_itself: bool = False) -> None:
        super().__init__(name)
        self.name = name
        self.asks_itself = asks_itself


class Abort(BaseException):
    """Carries a GuardStop out of the author's own code, where `except Exception` must not catch it."""

    def __init__(self, reason: GuardStop) -> None:
        super().__init__(reason)
        self.reason = reason
