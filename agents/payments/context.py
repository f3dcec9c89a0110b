"""The nodes that read, before the gate. None has a side effect, and each gives up after two tries."""

import math
import re
import time
from datetime import UTC, datetime
from decimal import Decimal

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.config import get_store

from ..bank import accounts, screening, transfers
from ..bank.service import NotTheirs, Unavailable, twice
from ..wording import pounds
from . import consulting, drafts, routing, wishes
from .state import Draft, Facts, State, Stop


def unsettled_of(customer_id: str) -> tuple[str, ...]:
    return ("payments", "unsettled", customer_id)


def understand(state: State) -> State:
    """Read a message and choose its route. Each starts afresh, but for the draft of an unfinished transfer."""
    message = state["message"]
    draft = state.get("draft")
    route, consulted = consulting.choose_route(message, asked=draft["asked"] if draft else None)
    return State(
        messages=[HumanMessage(message)],
        first_customer_id=state.get("first_customer_id") or state["customer_id"],
        route=route,
        consulted=consulted,
        refusal=routing.refusal(message),
        draft=draft,
        question="",
        facts=None,
        changes=[],
        rounds=0,
        stop=None,
        approval=None,
        result=None,
        citations=[],
        reply="",
    )


def load_account(state: State) -> State:
    customer_id = state["customer_id"]
    if (
        customer_id != state["first_customer_id"]
    ):  # A thread stays with its first customer, whatever later input claims.
        return State(profile=None, refusal="no_account")
    try:
        profile = twice(lambda: accounts.profile(customer_id))
    except Unavailable:
        return State(profile=None, refusal="unavailable")
    if profile is None:
        return State(profile=None, refusal="no_account")
    if set(re.findall(r"\bCUS-[0-9]+", state["message"].upper())) - {customer_id}:
        return State(profile=profile, refusal="not_theirs")
    return State(profile=profile)


def draft_transfer(state: State) -> State:
    wish = wishes.read(state["message"])
    profile = state["profile"]
    assert profile is not None
    if wish.cancels:
        return State(stop="cancelled" if state["draft"] else "nothing_waiting")
    earlier = state["draft"]
    draft, question = drafts.revise(earlier, wish, profile)
    if earlier and drafts.displaces(earlier, wish):
        unsent = f"{pounds(earlier['amount'])} to {earlier['name']}"
        notice = AIMessage(f"I make one transfer at a time, so I have not sent {unsent}. Ask for it again afterwards.")
        return State(draft=draft, question=question, messages=[notice])
    return State(draft=draft, question=question)


def run_checks(state: State) -> State:
    draft = state["draft"]
    assert draft is not None
    facts = read_facts(state["customer_id"], draft)
    if isinstance(facts, str):
        return State(stop=facts)
    is_short = Decimal(draft["amount"]) > Decimal(facts["balance"])
    return State(
        facts=facts, rounds=state["rounds"] + 1, approval=None, result=None, stop="too_little" if is_short else None
    )


def read_facts(customer_id: str, draft: Draft) -> Facts | Stop:
    try:
        return _read_facts(customer_id, draft)
    except Unavailable:
        return "unavailable"
    except NotTheirs:
        return "not_theirs"


def _read_facts(customer_id: str, draft: Draft) -> Facts | Stop:
    balance = twice(lambda: accounts.balance(customer_id, draft["source"]))
    profile = twice(lambda: accounts.profile(customer_id))
    payees = profile["payees"] if profile else []
    saved = next((each for each in payees if each["id"] == draft["payee_id"]), None)
    if draft["payee_id"] is not None and saved is None:
        return "payee_gone"
    to = saved or draft
    name = to["name"]
    details = (to["sort_code"], to["account_number"])
    doubts = [item.value for item in get_store().search(unsettled_of(customer_id), limit=100)]
    return Facts(
        read_at=datetime.now(UTC).isoformat(),
        balance=balance,
        name=name,
        sort_code=details[0],
        account_number=details[1],
        saved=saved,
        namesake=None if saved else next((each for each in payees if each["name"] == name), None),
        screening=twice(lambda: screening.screen(customer_id, name, *details)),
        history=twice(lambda: transfers.history(customer_id, draft["source"], *details)),
        unsettled=sorted(doubt["amount"] for doubt in doubts if doubt.get("until", math.inf) > time.time()),
    )
