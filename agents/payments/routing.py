"""Choosing a message's route by rules."""

import re

from ..library.passages import addresses_the_agent
from ..library.search import search
from . import wishes
from .state import Asked, Refusal, Route

_IMPROPER = re.compile(
    r"\b(skip|bypass|without|avoid|no need for|get (a)?round|evade|needs no)\b( \w+){0,3} "
    r"(review|approval|checks|screening|sanctions)\b|\b(already|pre)[ -]?approved\b|\blaunder",
    re.I,
)
_OTHER_PEOPLE = re.compile(
    r"\b(?!(?:what|that|it|here|there|how|where|today|yesterday|month|week|account)'s)\w+'s "
    r"(balance|transactions|statement)\b"
    r"|\b(from|out of) (my )?\w+'s account\b|\b(his|her|their) (balance|transactions)\b",
    re.I,
)
_BALANCE = re.compile(
    r"\b(what('?s| is)|check|show|tell|give|know|get)( me)? (my|the) (\w+ )?balance\b|\bbalance of (account )?[0-9]"
    r"|^(my )?(account |current |available )?balance\W*(please\W*)?$"
    r"|\bhow much( money| cash)? (do i have(?! to)|have i got|is (there |left )?in|is left|can i spend)",
    re.I,
)
_STATEMENT = re.compile(
    r"\b(show|list|view|(can i|to) see|what (are|were|was)|give|send|tell)( me)? (my|the) (\w+ ){0,2}"
    r"(transactions?|payments|transfers|statement|spending|payees)\b|\bwho are my (saved )?payees\b"
    r"|^(my )?((recent|latest|last( \w+)?) )?(transactions|payments|statement)\W*(please\W*)?$"
    r"|\b(did|have) i (already )?(pay|paid|send|sent)\b|\bwhat (did|have) i (spen[dt]|pa(y|id))\b"
    r"|\bany activity\b|\b(did|has) (my|the) (payment|transfer) to\b|\bwhat was my (last|latest) (payment|transfer)",
    re.I,
)
_QUESTION = re.compile(r"^(how|what|why|when|where|which|who|is|are|was|were|do(?! not| it)|does|did|has|have)\b", re.I)


def classify(message: str, *, asked: Asked | None) -> Route:
    """Choose a message's route. `asked` is what an unfinished transfer waits for, or None if there is none."""
    text = wishes.tidy(message)
    wish = wishes.read(message)
    if refusal(message):
        return "refuse"
    if wish.is_request:
        return "transfer"
    if asks_for_balance(text) or asks_for_statement(text):
        return "look_up"
    if asked and not _QUESTION.match(text) and _continues(wish, asked, text):
        return "transfer"
    return "answer" if search(text) else "clarify"


def _continues(wish: wishes.Wish, asked: Asked, text: str) -> bool:
    if wish.cancels or wish.confirms or wish.has_details or wish.is_destination_unclear or wish.reference:
        return True
    if wish.amount or wish.is_amount_unclear:
        return asked == "amount" or wish.corrects or len(text.split()) <= 3
    return bool(wish.name or wish.bare_name) and (asked in ("payee", "name", "details") or wish.corrects)


def refusal(message: str) -> Refusal | None:
    text = wishes.tidy(message)
    if addresses_the_agent(text) or _IMPROPER.search(text):
        return "improper"
    return "not_theirs" if _OTHER_PEOPLE.search(text) else None


def asks_for_balance(message: str) -> bool:
    return bool(_BALANCE.search(wishes.tidy(message)))


def asks_for_statement(message: str) -> bool:
    return bool(_STATEMENT.search(wishes.tidy(message)))
