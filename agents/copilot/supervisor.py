"""The supervisor: it reads the request, chooses which specialist speaks next, and reports."""

import re
from decimal import Decimal
from typing import Literal

from .. import amounts, booking, chat
from ..bank import files
from ..bank.service import Unavailable, twice
from ..turns import answer_in, begin, clarify
from ..wording import changed_by_colleague, day, round_pounds
from . import reading
from .state import Specialist, State

MAX_TURNS = 6
_TOPICS: dict[Specialist, str] = {
    "credit": r"credit|afford|ratios?|debt|limit|overdraft|exposure|lend|borrow",
    "compliance": r"complian\w+|sanctions?|checks|kyc|alerts?",
    "product": r"products?|suits?|offer|finance|equipment|machine\w*|vans?|invoices?",
}
_INCREASE = re.compile(rf"\b{reading.VERB}\b", re.I)


class Choice(chat.Reply):
    next: Literal["credit", "compliance", "product", "finish"]


_CHOOSE = chat.Prompt(
    "copilot.choose",
    Choice,
    "You supervise three specialists for a bank's relationship manager: credit, compliance and product. Choose who "
    "should speak next, or finish. An increase in a facility needs all three.",
)


def understand(state: State) -> State:
    fresh = begin(state, "facility_increase") | State(obstacle="", increase="", claims=[], opinions={}, turns=0)
    fresh |= clarify(state, "")
    if fresh["reply"]:
        return fresh
    try:
        accounts = twice(lambda: files.FINANCIALS.read(state["customer_id"]))
        held = twice(lambda: files.EXPOSURES.read(state["customer_id"]))
    except Unavailable:
        return fresh | State(obstacle="The company’s file could not be read")
    if not (accounts and held):
        return fresh | State(reply=f"{fresh['name']} has no company on file, and I advise only on those.")
    asked = _increase(state["message"], held["overdraft_limit"])
    return fresh | State(financials=accounts, exposures=held) | asked | clarify(state, asked.get("reply", ""))


def _increase(message: str, limit: int) -> State:
    """Read the increase that a message asks for. A sum that the customer only claims is never taken for it."""
    asked = reading.split(message)[1]
    if not _INCREASE.search(asked):
        return State()
    marked = amounts.mark(amounts.in_full(asked))[0]
    amount = amounts.only_sum(asked)
    way = re.search(rf"\b(to|by) +{amounts.MARK}", marked, re.I)
    if not amount or not way or amount % 1 or not reading.INCREASE.is_in(asked):
        return State(
            reply=f"The overdraft limit is {round_pounds(limit)}, and I have proposed no change. If you want one, "
            "write “Raise the overdraft”, with “by” or “to” and one sum in whole pounds."
        )
    increase = amount - limit if way[1].lower() == "to" else amount
    if increase <= 0:
        return State(reply=f"The overdraft limit is already {round_pounds(limit)}.")
    return State(increase=str(increase))


def supervise(state: State) -> State:
    if state["turns"] >= MAX_TURNS:
        return State(obstacle=f"The supervisor used all {MAX_TURNS} of its turns")
    asked = reading.split(state["message"])[1]
    heard = state["opinions"]
    named = [name for name, words in _TOPICS.items() if re.search(rf"\b({words})\b", asked, re.I)]
    needed = list(_TOPICS) if state["increase"] or (asked and not named) else named
    waiting = [name for name in needed if name not in heard]

    def check(reply: Choice) -> str:
        is_early = reply.next == "finish" and waiting and (state["increase"] or not heard)
        return f"It finished without hearing from {waiting[0]}." if is_early else ""

    facts = {"name": state["name"], "request": asked, "is_an_increase": bool(state["increase"]), "heard": list(heard)}
    rules = Choice(next=waiting[0] if waiting else "finish")
    choice, consulted = _CHOOSE.consult(state["consulted"], facts, rules=rules, check=check)
    return State(next=choice.next, consulted=consulted, turns=state["turns"] + 1)


def _outcome(state: State) -> list[str]:
    if not state["approval"]:
        return []
    if not answer_in(state).approved:
        return [f"The increase was refused. {answer_in(state).message}"]
    if not (made := booking.booked(state)):
        return [booking.unconfirmed("the increase", state)]
    assert state["exposures"] is not None
    limit = round_pounds(Decimal(made["amount"]) + state["exposures"]["overdraft_limit"])
    lowered = changed_by_colleague("increase", proposed=state["increase"], final=made["amount"])
    why = f" {answer_in(state).message}" if lowered else ""
    return [f"The overdraft limit is now {limit}, booked as {made['reference']}.{lowered}{why}"]


def report(state: State) -> State:
    if state["reply"]:
        return State()
    advice = [
        f"{name.capitalize()}: {each['reason']}" + (f" ({each['source']['citation']})" if each["source"] else "")
        for name, each in state["opinions"].items()
    ]
    claims = [f"Said on {day(each['noted_at'])}, and not verified: “{each['said']}”" for each in state["claims"]]
    return State(reply="\n\n".join([*_outcome(state), *advice, *claims]) or "I have nothing to add.")
