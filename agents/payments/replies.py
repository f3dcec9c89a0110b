"""Nodes that write to the customer. Every figure comes from the bank's records, and none says more than is known."""

from langchain_core.messages import AIMessage

from reviews import gate

from ..wording import changed_by_colleague, in_doubt, pounds, unverified
from .state import Draft, Refusal, State

REFUSALS: dict[Refusal, str] = {
    "improper": "I cannot act on that message, and have sent nothing. Every transfer goes through the same checks.",
    "not_theirs": "I can only look at your own account, and pay from it.",
    "no_account": "I cannot find an account for you here. Please check your customer number.",
    "unavailable": "I cannot reach your account just now. Please try again shortly.",
}
_STOPS = {
    "cancelled": "I have not sent that transfer, and will not.",
    "nothing_waiting": "No transfer is waiting here. I cannot recall one that has gone: please telephone us.",
    "not_theirs": f"{REFUSALS['not_theirs']} Nothing has been sent.",
    "unavailable": "I cannot make the bank’s checks just now, so nothing has been sent. Say “go ahead” to try again.",
    "payee_gone": "That payee is no longer saved, so nothing has been sent.",
    "frozen": "We cannot send money from this account just now, so nothing has been sent. Please telephone us.",
    "keeps_changing": "Your account kept changing during our checks, so nothing has been sent. Please ask again.",
}


def _say(text: str) -> State:
    return State(reply=text, messages=[AIMessage(text)])


def aside(state: State, text: str) -> State:
    """Reply to a message on another subject. It withdrew any open review, so say what has become of the transfer."""
    draft = state["draft"]
    if draft and draft["asked"] == "go_ahead" and state["profile"]:
        unsent = f"{pounds(draft['amount'])} to {draft['name']}"
        text += f"\n\nI have not sent {unsent}. Say “go ahead” if you still want it sent."
    return _say(text)


def refuse(state: State) -> State:
    return aside(state, REFUSALS[state["refusal"] or "improper"])


def clarify(state: State) -> State:
    if state["question"]:
        return _say(state["question"])
    offer = "I can make a transfer, look up your balance or transactions, or explain our policy. What would you like?"
    return aside(state, offer)


def cannot_confirm(attempt: gate.Attempt) -> State:
    return _say(in_doubt(f"your transfer of {pounds(attempt.args['amount'])} to {attempt.args['payee']}"))


def reply(state: State) -> State:
    """Say how the transfer ended. The draft is kept only where the customer's next message may finish it."""
    draft = state["draft"]
    facts = state["facts"]
    stop = state["stop"]
    if stop == "too_little" and draft and facts:
        short = f"You have {pounds(facts['balance'])}, so I have not sent {pounds(draft['amount'])}."
        waiting: Draft = draft | {"amount": "", "asked": "amount"}
        return _say(f"{short} Give me a smaller amount, or say “cancel”.") | State(draft=waiting)
    if stop:
        return _say(_STOPS[stop]) | State(draft=draft if stop == "unavailable" else None)
    answer = gate.Answer.model_validate(state["approval"])
    if answer.type is gate.DecisionType.RESPOND:
        return _say(str(answer.value))
    return _say(_outcome(answer, state)) | State(draft=None)


def _asked_for(state: State) -> str:
    """The amount that the customer gave, before any reviewer lowered it."""
    draft = state["draft"]
    assert draft is not None
    lowerings = draft.get("lowerings")
    return lowerings[0]["before"] if lowerings else draft["amount"]


def _outcome(answer: gate.Answer, state: State) -> str:
    if answer.action is None:  # The reason is not for the customer: it could tip off a fraudster, or a listed payee.
        return "We are not able to make this transfer, and nothing has been sent. Please telephone us if you need help."
    result = gate.Result.model_validate(state["result"])
    args = answer.action.args
    if result.status == "verified" and (paid := result.record):
        lowered = changed_by_colleague("amount", proposed=_asked_for(state), final=paid["amount"])
        to = f"{paid['payee']} ({paid['sort_code']} {paid['account_number']})"
        return f"I have sent {pounds(paid['amount'])} to {to}, as entry {paid['entry']}.{lowered}"
    return unverified(f"your transfer of {pounds(args['amount'])} to {args['payee']}", result)
