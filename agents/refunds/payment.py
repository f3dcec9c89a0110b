"""What follows the gate: the calls that pay and read back, and the node that remembers a verified duplicate."""

from decimal import Decimal

from langgraph.config import get_store

from reviews import gate

from ..bank import billing
from .lookups import memory_of
from .state import State


def pay(attempt: gate.Attempt) -> billing.MovementRecord:
    """Pay the refund. After a crash this runs again under the same key, and the bank returns the first one."""
    args = attempt.args
    seen = Decimal(attempt.state["diagnosis"]["refunded"])
    return billing.refund(
        args["customer"], args["invoice"], Decimal(args["amount"]), key=attempt.key, already_refunded=seen
    )


def find(attempt: gate.Attempt) -> billing.MovementRecord | None:
    return billing.find_refund(attempt.args["customer"], attempt.key)


def remember(state: State) -> State:
    result = gate.Result.model_validate(state["result"])
    if result.status == "verified" and result.record:
        get_store().put(memory_of(state["customer_id"]), result.record["invoice"], result.record)
    return State()
