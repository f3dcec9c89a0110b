"""The effect that most agents end with: booking what was approved, once, and reading it back."""

from collections.abc import Callable, Sequence
from typing import Any

from langgraph.graph import StateGraph

from reviews import gate

from .bank import bookings
from .bank.service import READBACK_WAITS

STEPS = ["book", "read_back", "reply"]
UNLESS_CHANGED = "If the customer’s file has changed, nothing is recorded, and they are asked to try again."


def add_booking(
    builder: "StateGraph[Any, Any, Any, Any]",
    kind: bookings.Kind,
    *,
    compare: Sequence[str],
    then: str = "reply",
    faults: Callable[[gate.Attempt], Sequence[str]] = lambda _: (),
) -> None:
    """Add the nodes that book an approved action and read it back.

    Route to `book`. `kind` is also the name of the action. An attempt with `faults` is declined.
    """

    def book(attempt: gate.Attempt) -> dict[str, Any]:
        if found := faults(attempt):
            raise gate.Declined(" ".join(found))
        return bookings.book(kind, attempt.args, key=attempt.key, seen=attempt.state.get("revision", ""))

    gate.add_effect(
        builder,
        kind,
        act=book,
        read_back=lambda attempt: bookings.find(attempt.args.get("customer", ""), attempt.key),
        compare=[*compare, "reference"],
        waits=READBACK_WAITS,
        nodes=("book", "read_back", "reconcile", "read_again"),
        then=then,
    )


def booked(state: gate.Acting) -> dict[str, Any] | None:
    """The bank's record, if a readback has verified it."""
    result = gate.Result.model_validate(state["result"] or {})
    return result.record if result.status == "verified" else None


def was_outdated(state: gate.Acting) -> bool:
    result = gate.Result.model_validate(state["result"] or {})
    return result.status == "not_done" and result.declined == bookings.OUTDATED


def unconfirmed(what: str, state: gate.Acting) -> str:
    """What to say of an approved booking that no readback verified. A colleague's finding is given as theirs."""
    result = gate.Result.model_validate(state["result"])
    if was_outdated(state):
        return f"The bank’s records changed during our checks, so {what} was not recorded. Please ask again."
    if result.status == "not_done":
        return f"The bank did not record {what}, so nothing has changed. Please ask again."
    if result.status == "reconciled" and result.finding != "other":
        found = "was recorded" if result.finding == "done" else "was not recorded"
        return f"A colleague has checked, and found that {what} {found}. I could not confirm that myself."
    return f"We cannot confirm that {what} was recorded as it should have been. Please speak to us before asking again."
