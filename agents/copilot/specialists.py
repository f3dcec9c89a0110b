"""The three specialists, each a subgraph. Credit also raises the increase, once the others have been heard."""

import re
from decimal import Decimal

from langgraph.graph import START, StateGraph

from .. import duty, lending
from ..bank import files, screening
from ..bank.service import or_none
from ..library.citing import look_up
from ..turns import whole_request
from ..wording import round_pounds
from .review import raise_increase
from .state import Brief, Opinion, Specialist, Stance

_CHECKS_LAST_MONTHS = 24
_NEEDS = {
    "asset finance equipment": r"equipment|machine\w*|looms?|vans?|lorr(y|ies)|vehicles?",
    "invoice finance": r"invoices?|pay(s|ing)? late|debtors?",
}


def _opine(state: Brief, who: Specialist, stance: Stance, reason: str, policy: str = "") -> Brief:
    stance = stance if state["increase"] or stance == "Cannot say" else "Notes"
    opinion = Opinion(stance=stance, reason=reason, source=look_up(policy) if policy else None)
    return Brief(opinions=state["opinions"] | {who: opinion})


def assess(state: Brief) -> Brief:
    accounts = state["financials"]
    held = state["exposures"]
    increase = Decimal(state["increase"] or 0)
    assert accounts is not None
    assert held is not None
    ratios = lending.ratios(accounts, increase)
    policy = "overdraft increase ratios"
    if failed := [
        f"{each['name']} is {each['value']} ({each['limit'].lower()})." for each in ratios if not each["is_met"]
    ]:
        return _opine(state, "credit", "Opposes", " ".join(failed), policy)
    sound = f"Every ratio is met, with debt at {ratios[0]['value']} times earnings."
    if increase * 2 > held["overdraft_limit"]:
        return _opine(
            state, "credit", "Has doubts", f"{sound} But so large an increase needs a new credit memo.", policy
        )
    drawn = f"{round_pounds(held['overdraft_drawn'])} of {round_pounds(held['overdraft_limit'])} is drawn."
    return _opine(state, "credit", "Supports", f"{sound} {drawn}", policy)


def screen(state: Brief) -> Brief:
    customer_id = state["customer_id"]
    accounts = state["financials"]
    assert accounts is not None
    return Brief(
        sanctions=or_none(lambda: screening.sanctions(customer_id, state["name"], accounts["company"])),
        diligence=files.DILIGENCE.try_reading(customer_id),
    )


def judge(state: Brief) -> Brief:
    listing = state["sanctions"]
    file = state["diligence"]
    if listing is None or file is None:
        return _opine(state, "compliance", "Cannot say", "The compliance checks could not be read.")
    if listing:
        return _opine(state, "compliance", "Opposes", f"The name matches {listing}.", "screened sanctions list")
    age = f"Customer checks are {file['months_since_checks']} months old."
    is_barred = file["months_since_checks"] > _CHECKS_LAST_MONTHS or file["open_alert"]
    alert = f"An alert is open: {file['open_alert']}." if file["open_alert"] else "No alert is open."
    stance: Stance = "Opposes" if is_barred else "Supports"
    return _opine(state, "compliance", stance, f"{age} {alert}", "customer checks overdue alert")


def match_need(state: Brief) -> Brief:
    need = next(
        (need for need, words in _NEEDS.items() if re.search(rf"\b({words})\b", whole_request(state), re.I)), ""
    )
    query = need or "overdraft working capital"
    if not (found := look_up(query)):
        return _opine(state, "product", "Cannot say", "The products guide has nothing on this need.")
    return _opine(state, "product", "Has doubts" if need else "Supports", found["text"], query)


def check_duty(state: Brief) -> Brief:
    """Put the product opinion through the Consumer Duty check, since the manager may repeat it to the customer."""
    if not (support := files.SUPPORT.try_reading(state["customer_id"])):
        return _opine(state, "product", "Cannot say", "The record of support needs could not be read.")
    own = state["opinions"]["product"]
    signs = duty.signs_of_vulnerability([whole_request(state)], support["need"])
    unsuitable = "An overdraft may not suit this need" if own["stance"] == "Has doubts" else ""
    checked = duty.check(own["reason"], signs=signs, unsuitable=unsuitable)
    revised: Opinion = own | {
        "reason": " ".join([checked["text"], *(f"{why}." for why in checked["concerns"].values())])
    }
    return Brief(opinions=state["opinions"] | {"product": revised})


def credits_task(state: Brief) -> str:
    return "raise_increase" if state["next"] == "finish" else "assess"


credit = (
    StateGraph(Brief)
    .add_node(assess)
    .add_node(raise_increase)
    .add_conditional_edges(START, credits_task, ["assess", "raise_increase"])
    .compile()
)
compliance = StateGraph(Brief).add_sequence([screen, judge]).add_edge(START, "screen").compile()
product = StateGraph(Brief).add_sequence([match_need, check_duty]).add_edge(START, "match_need").compile()
