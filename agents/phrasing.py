"""Telling a plain request from a message that merely holds a sum. Only listed phrasings count as understood."""

import re
from dataclasses import dataclass

from . import amounts

SUM = amounts.MARK
WANT = r"(?:(?:i|we)(?: would like|'d like| want| need)|(?:can|could|may) (?:i|we))(?: to)?(?: have| get| apply for)?"
_CONDITION = r"(?:not?|never|but|if|unless|until|when|once|after|yet|later|now)\b"
PURPOSE = rf"(?: (?:for|to)(?:\s(?!{_CONDITION})[a-z-]+){{1,7}})?"
"""Any few words pass, so it is only for a request that a person always sees."""
UNREAD = "The message says more than the agent understood, so check that this is what was asked for"
_COURTESY = re.compile(r"\b(?:please|thanks|thank you|hello|hi|good (?:morning|afternoon|evening))\b")


def _tidied(message: str) -> str:
    """In lower case, with SUM for each sum, one comma for any punctuation, and no courtesies."""
    marked, sums = amounts.mark(amounts.in_full(message))
    if not sums and amounts.only_sum(message):
        return SUM
    text = _COURTESY.sub(" ", marked.lower().replace("’", "'"))
    clauses = (" ".join(clause.split()) for clause in re.split(r"[.,!?;:\n]", text))
    return ", ".join(filter(None, clauses))


@dataclass(frozen=True)
class Phrasing:
    """Patterns over a tidied message. A space in one also matches a comma."""

    request: str
    alone: str = SUM
    """What is understood only as a whole message, such as the answer to a question."""

    def is_all_of(self, message: str) -> bool:
        return bool(re.fullmatch(f"(?:{self.request}|{self.alone})".replace(" ", ",? "), _tidied(message)))

    def is_in(self, message: str) -> bool:
        """Whether a clause starts with the request. The words around it may still change its meaning."""
        pattern = rf"(?:^|, |\b(?:so|and|but) )(?:{self.request.replace(' ', ',? ')})(?!\w)"
        return self.is_all_of(message) or bool(re.search(pattern, _tidied(message)))
