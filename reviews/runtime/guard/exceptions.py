"""The exceptions by which the guard ends a run."""

from langgraph.errors import GraphBubbleUp


class Halt(GraphBubbleUp):
    """LangGraph passes this up without storing it as an error, retrying it or giving it to an error handler."""


class NoLongerAsks(Halt):
    def __init__(self, node: str, *, has_finished: bool = False) -> None:
        super().__init__(node)
        self.node = node
        self.has_finished = has_finished


class MayHaveBegun(Halt):
    """A step is due that may have run before, without a record."""


class TriedAgain(Halt):
    """A step's own code has started a tool call again, after it failed under an approval."""

    def __init__(self, name: str, error: str) -> None:
        super().__init__(name)
        self.name = name
        self.error = error


class GatedCall(Halt):
    """A trial has come to a tool or a node that it must not run."""

    def __init__(self, name: str, *, asks_itself: bool = False) -> None:
        super().__init__(name)
        self.name = name
        self.asks_itself = asks_itself


class Abort(BaseException):
    """Carries a halt out of the author's own code, where `except Exception` must not catch it."""

    def __init__(self, halt: Halt) -> None:
        super().__init__(halt)
        self.halt = halt
