"""The two routes that only read: answers from the policy library, and figures from the bank. Both end the run."""

import re
from decimal import Decimal

from ..bank import accounts
from ..bank.accounts import Profile
from ..bank.screening import name_words
from ..bank.service import NotTheirs, Unavailable, twice
from ..library.search import search
from ..wording import day, pounds
from . import routing
from .replies import REFUSALS, aside
from .state import Citation, State

_USUAL_LINES = 5
_MOST_LINES = 20


def answer(state: State) -> State:
    found = search(state["message"])
    sound = [each for each in found if not each.is_suspect]
    if not sound:
        lack = (
            "The passage of our policy on that looks wrong, so I will not rely on it."
            if found
            else "Our policy does not cover that."
        )
        return aside(state, f"{lack} Please telephone us, and a colleague will help.")
    citations = [
        Citation(document=each.document, version=each.version, section=each.section, text=each.text) for each in sound
    ]
    text = "\n\n".join(f"{each.text} ({each.citation}, version {each.version})" for each in sound)
    return aside(state, text) | State(citations=citations)


def look_up(state: State) -> State:
    customer_id = state["customer_id"]
    message = state["message"]
    profile = state["profile"]
    assert profile is not None
    if re.search(r"\bpayees\b", message, re.I):
        names = ", ".join(each["name"] for each in profile["payees"])
        return aside(state, f"Your saved payees: {names}." if names else "You have no saved payees.")
    # Whatever account is named goes to the bank, whose tools decide whether it is this customer's.
    named = re.search(r"\b[0-9]{8}\b", message)
    account = named[0] if named else profile["account"]
    parts = []
    try:
        if routing.asks_for_balance(message) or not routing.asks_for_statement(message):
            parts.append(
                f"The balance of account {account} is {pounds(twice(lambda: accounts.balance(customer_id, account)))}."
            )
        if routing.asks_for_statement(message):
            parts.append(_statement(customer_id, account, message, profile))
    except NotTheirs:
        return aside(state, REFUSALS["not_theirs"])
    except Unavailable:
        return aside(state, REFUSALS["unavailable"])
    return aside(state, "\n\n".join(parts))


def _statement(customer_id: str, account: str, message: str, profile: Profile) -> str:
    words = set(name_words(message))
    named = [
        each["name"] for each in profile["payees"] if words & set(name_words(f"{each['name']} {each['nickname']}"))
    ]
    payee = named[0] if len(named) == 1 else ""
    count = re.search(r"\b(?:last|latest) ([1-9][0-9]?)\b(?! (day|week|month))", message, re.I)
    limit = min(int(count[1]), _MOST_LINES) if count else _USUAL_LINES
    lines = twice(lambda: accounts.statement(customer_id, account, limit=limit, mentioning=payee))
    about = f" to {payee}" if payee else ""
    rows = [
        f"{day(line['at'])}: {line['description']}, {pounds(abs(amount))} {'in' if amount > 0 else 'out'}"
        for line, amount in ((line, Decimal(line["amount"])) for line in lines)
    ]
    return "\n".join([f"Your latest transactions{about}:", *rows]) if rows else f"I can see no transactions{about}."
