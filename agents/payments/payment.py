"""What follows the gate: the fresh read, the calls that pay and read back, and taking stock afterwards."""

import time
from decimal import Decimal

from langgraph.config import get_store

from reviews import gate

from ..bank import transfers
from ..wording import pounds
from .context import read_facts, unsettled_of
from .state import Facts, Lowering, State

MAX_ROUNDS = 3
_DOUBT_SECONDS = 7 * 24 * 3600


def read_afresh(state: State) -> State:
    """Read the facts again before paying. An approval holds only for those that it was given on."""
    answer = gate.Answer.model_validate(state["approval"])
    draft = state["draft"]
    before = state["facts"]
    assert draft is not None
    assert before is not None
    now = read_facts(state["customer_id"], draft)
    if isinstance(now, str):
        cause = "The saved payee was removed." if now == "payee_gone" else "The account could not be read afresh."
        return State(stop=now, receipts=[gate.outcome(answer, "not_done", f"Not attempted. {cause}")])
    if changes := _changes(before, now):
        summary = f"Not attempted. {'. '.join(changes)}."
        return _send_back_for_review(state, changes) | State(receipts=[gate.outcome(answer, "not_done", summary)])
    return State(changes=[])


def _changes(before: Facts, now: Facts) -> list[str]:
    old, new = (f"{facts['sort_code']} {facts['account_number']}" for facts in (before, now))
    found = {
        f"The balance went from {pounds(before['balance'])} to {pounds(now['balance'])}": before["balance"]
        != now["balance"],
        f"The payee’s account went from {old} to {new}": old != new,
        f"The payee’s name went from {before['name']} to {now['name']}": before["name"] != now["name"],
        "The name check or the sanctions check has a new result": old == new
        and before["screening"] != now["screening"],
        "Another transfer’s outcome has become unknown": len(now["unsettled"]) > len(before["unsettled"]),
    }
    return [change for change, has_happened in found.items() if has_happened]


def _send_back_for_review(state: State, changes: list[str]) -> State:
    """Send the transfer back for review, keeping any lower amount that the reviewer set, and their reason."""
    draft = state["draft"]
    answer = gate.Answer.model_validate(state["approval"])
    amount = answer.approved_action("transfer").args["amount"]
    assert draft is not None
    if Decimal(amount) != Decimal(draft["amount"]):
        lowering = Lowering(before=draft["amount"], after=amount, message=answer.message)
        draft = draft | {"amount": amount, "lowerings": [*draft.get("lowerings", []), lowering]}
    stop: State = {"stop": "keeps_changing"} if state["rounds"] >= MAX_ROUNDS else {}
    return State(changes=changes, draft=draft) | stop


def pay(attempt: gate.Attempt) -> transfers.TransferRecord:
    """Send the transfer. After a crash this runs again under the same key, and the bank returns the first one."""
    args = attempt.args
    state = attempt.state
    # Until `take_stock` removes this, the customer's other threads see that a payment is in doubt.
    get_store().put(unsettled_of(state["customer_id"]), attempt.key, {"amount": args["amount"]})
    order = transfers.Order(
        amount=Decimal(args["amount"]),
        payee=args["payee"],
        sort_code=args["sort_code"],
        account_number=args["account_number"],
        reference=args.get("reference", ""),
    )
    seen = Decimal(state["facts"]["balance"])
    return transfers.send(
        state["customer_id"],
        args["from_account"],
        order,
        key=attempt.key,
        balance=seen,
        payee_id=state["draft"]["payee_id"],
    )


def find(attempt: gate.Attempt) -> transfers.TransferRecord | None:
    return transfers.find(attempt.state["customer_id"], attempt.args["from_account"], attempt.key)


def take_stock(state: State) -> State:
    """Send the transfer back for review if the bank declined it for a late change, and readback agrees."""
    answer = gate.Answer.model_validate(state["approval"])
    result = gate.Result.model_validate(state["result"])
    if result.is_in_doubt:  # Nobody will look again, so the caution must end by itself.
        doubt = {"amount": answer.approved_action("transfer").args["amount"], "until": time.time() + _DOUBT_SECONDS}
        get_store().put(unsettled_of(state["customer_id"]), answer.idempotency_key, doubt)
    else:
        get_store().delete(unsettled_of(state["customer_id"]), answer.idempotency_key)
    if result.status == "not_done" and result.declined == transfers.FROZEN:  # Asking again would change nothing.
        return State(stop="frozen")
    if result.status == "not_done" and result.declined is not None:
        return _send_back_for_review(state, [result.declined.removesuffix(".")])
    return State()
