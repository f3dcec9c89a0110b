"""The nodes before the gate: three reads, the decision, its reason, and the check on that reason."""

import re
from decimal import Decimal

from langchain_core.messages import HumanMessage

from .. import chat, duty
from ..bank import files, screening
from ..bank.service import or_none
from ..figures import stray_figure
from ..library.citing import sources_for
from ..library.search import terms
from ..turns import begin, said
from . import reading, rules
from .state import State

_NEGATION = re.compile(r"not\b|n['’]t\b|\bnever\b|\bno\b", re.I)
_QUESTION = (
    "I can only take an application for a new card, and have not made one. For anything else, please telephone us. "
    "What limit would you like, if you do want to apply? Give one sum in pounds."
)
_EXPLAIN = chat.Prompt(
    "cards.explain",
    chat.Paragraph,
    "Rewrite the cause of a credit card decision for the applicant, in one or two short, plain sentences. "
    "Keep its meaning, add no figure, and put right any fault that is listed.",
)


def understand(state: State) -> State:
    wanted = reading.limit_asked_for(state["message"])
    turn = begin(state, "card_decision")
    question = "" if wanted else _QUESTION
    fresh = turn | State(messages=[HumanMessage(state["message"])], wanted=str(wanted or ""), checked=None, attempts=0)
    return fresh | State(reply=turn["reply"] or question)


def read_bureau(state: State) -> State:
    customer_id = state["customer_id"]
    listing = or_none(lambda: screening.sanctions(customer_id, state["name"]))
    return State(bureau=files.BUREAU.try_reading(customer_id), sanctions=listing)


def read_affordability(state: State) -> State:
    customer_id = state["customer_id"]
    return State(budget=files.BUDGET.try_reading(customer_id), cards=files.CARDS.try_reading(customer_id))


def read_vulnerability(state: State) -> State:
    support = files.SUPPORT.try_reading(state["customer_id"])
    return State(support=support, signs=duty.signs_of_vulnerability(said(state), support["need"] if support else ""))


def missing(state: State) -> list[str]:
    needed = {
        "credit file": state["bureau"],
        "sanctions check": state["sanctions"],
        "budget": state["budget"],
        "record of their cards": state["cards"],
        "record of support needs": state["support"],
    }
    return [name for name, found in needed.items() if found is None]


def decide(state: State) -> State:
    bureau = state["bureau"]
    budget = state["budget"]
    cards = state["cards"]
    if not (bureau and budget and cards):
        return State()
    verdict = rules.judge(Decimal(state["wanted"]), bureau, budget, held=cards["limits"])
    policy = "decline credit card bureau score" if verdict["outcome"] == "Decline" else "card limit money left"
    queries = [policy, "vulnerable lending decision"] if state["signs"] else [policy]
    return State(verdict=verdict, sources=sources_for(*queries))


def _check_reason(reason: str, cause: str) -> str:
    """Say how the reason differs from the rules' cause, if it plainly does. A person reads any other rewording."""
    shared = terms(reason) & terms(cause)
    is_close = 2 * len(shared) >= max(len(terms(cause)), len(terms(reason)))
    return (
        ""
        if is_close and _NEGATION.findall(reason) == _NEGATION.findall(cause)
        else "Its reason is not the real cause."
    )


def explain(state: State) -> State:
    verdict = state["verdict"]
    checked = state["checked"]
    facts = {"outcome": verdict["outcome"], "cause": verdict["cause"]}
    written, consulted = _EXPLAIN.consult(
        state["consulted"],
        facts | {"fault": checked["concerns"].get("unclear_wording", "") if checked else ""},
        rules=chat.Paragraph(text=verdict["cause"]),
        check=lambda reply: stray_figure(reply.text, facts) or _check_reason(reply.text, verdict["cause"]),
    )
    return State(reason=written.text, consulted=consulted, attempts=state["attempts"] + 1)


def check_reason(state: State) -> State:
    is_risky = Decimal(state["verdict"]["limit"]) and any("gambl" in sign for sign in state["signs"])
    unsuitable = "Credit may not suit someone who mentions gambling" if is_risky else ""
    return State(checked=duty.check(state["reason"], signs=state["signs"], unsuitable=unsuitable))
