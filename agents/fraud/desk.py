"""Opening a case from an alert, and reporting how it ended."""

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from pydantic import ValidationError

from ..bank.fraud_records import Decided
from . import bank
from .rules_model import calling
from .state import State, case_file


async def open_case(state: State) -> State:
    """Start a case with the alert and the account. `reply` is set only if there is no going on."""
    customer_id = state["customer_id"]
    first = state.get("first_customer_id") or customer_id
    opening = State(first_customer_id=first, messages=[HumanMessage(state["message"], name="Fraud alert")], reply="")
    if customer_id != first:
        return opening | State(reply="This thread is about another customer. Start a new one for this alert.")
    try:
        account = await bank.read_account(customer_id)
    except bank.BankError as error:
        return opening | State(reply=f"I could not open a case. {error}")
    asked = calling("get_account", customer_id=customer_id)
    answered = ToolMessage(account, name="get_account", tool_call_id=asked.tool_calls[0]["id"])
    return opening | State(messages=[*opening["messages"], asked, answered])


def _outcome(state: State) -> str:
    """Say what happened from the bank's reply, and not from what was proposed."""
    case = case_file(state["messages"])
    account = f"{case.account.name}’s account"
    result = case.results.get(bank.ACT)
    if result is None or result.status == "error":
        why = result.artifact if result and result.artifact else "Nothing was decided."
        return f"{why} This case has neither frozen nor released {account}."
    try:
        # After an edit, the middleware puts a notice before the reply.
        decided = Decided.model_validate_json(result.text.rpartition("\n")[2])
    except ValidationError:  # The bank's reply was lost, and a manager's words stand in for it.
        return (
            f"A colleague has checked, and found that the decision on {account} was carried out. "
            "I could not confirm that myself."
        )
    done = "frozen, and can make no transfer" if decided.status == "frozen" else "released, and can be used as usual"
    return f"{account} is {done}. The reference is {decided.reference}."


def report(state: State) -> State:
    reply = state["reply"] or _outcome(state)
    return State(reply=reply, messages=[AIMessage(reply)])
