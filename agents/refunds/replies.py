"""Nodes that write to the customer. Every figure comes from the bank's records, and none says more than is known."""

from langchain_core.messages import AIMessage

from reviews import gate

from .. import duty
from ..wording import changed_by_colleague, day, in_doubt, pounds, unverified
from .state import State


def _say(text: str) -> State:
    return State(reply=text, messages=[AIMessage(text)])


def clarify(state: State) -> State:
    account = state["account"]
    if account is None:
        return _say("I cannot find an account for you here. Please check your customer number.")
    if state["intent"] == "other":
        return _say("I can help with charges, invoices and refunds. Tell me what looks wrong, and on which invoice.")
    recent = "; ".join(
        f"{row['number']} for {pounds(row['amount'])} on {day(row['issued_on'])}" for row in account["invoices"][:3]
    )
    return _say(
        f"Which one invoice do you mean? Your most recent: {recent}."
        if recent
        else "Which invoice do you mean? I can see none."
    )


def explain(state: State) -> State:
    invoice = state["invoice"]
    diagnosis = state["diagnosis"]
    assert invoice is not None
    assert diagnosis is not None
    if state["intent"] != "status":
        return _say(diagnosis["explanation"])
    refunds = [row for row in state["movements"] or () if row["kind"] == "refund"]
    number = invoice["number"]
    if not refunds:
        return _say(f"We have collected {pounds(diagnosis['paid'])} on invoice {number}, and refunded nothing so far.")
    return _say(
        f"We have refunded {pounds(diagnosis['refunded'])} on invoice {number}, last on {day(refunds[-1]['at'])}."
    )


def cannot_confirm(attempt: gate.Attempt) -> State:
    return _say(in_doubt(f"your refund of {pounds(attempt.args['amount'])}"))


def reply(state: State) -> State:
    answer = gate.Answer.model_validate(state["approval"])
    if answer.type is gate.DecisionType.RESPOND:
        return _say(str(answer.value))
    if not answer.approved:  # The reviewer's reason is for the agent, not the customer.
        return _say(
            "A colleague has looked at this, and we are not making a refund. Write again if you have more to tell us."
        )
    result = gate.Result.model_validate(state["result"])
    if result.status == "verified" and (payment := result.record):
        diagnosis = state["diagnosis"]
        assert diagnosis is not None
        changed = changed_by_colleague("refund", proposed=diagnosis["surplus"], final=payment["amount"])
        return _say(
            f"We are sorry. We have refunded {pounds(payment['amount'])} on invoice {payment['invoice']}, "
            f"under reference {payment['reference']}.{changed}"
        )
    if result.status == "not_done" and result.declined is not None:
        return _say(
            "This invoice’s records changed while we were checking, so this refund was not paid. Ask me for its status."
        )
    return _say(unverified("your refund", result))


def reply_with_support(state: State) -> State:
    """The same reply, with an offer of support for a customer who has written of hardship."""
    is_vulnerable = duty.signs_of_vulnerability([state["message"]])
    return _say(f"{reply(state)['reply']} {duty.SUPPORT}") if is_vulnerable else reply(state)
