"""What counts as applying for a card. A policy may book the result unseen, so nothing is guessed."""

from collections.abc import Sequence
from decimal import Decimal

from ..amounts import only_sum
from ..phrasing import SUM, WANT, Phrasing

_LEAD = rf"(?:{WANT}|(?:apply|try again|i am applying|i'm applying) for|give me)"
_CARD = r"(?:new |first )?(?:credit )?card"
_LIMIT = rf"(?:(?:a )?(?:credit )?limit of {SUM}|(?:an? )?{SUM}(?: (?:credit )?limit)?)"
_APPLICATION = Phrasing(
    rf"(?:{_LEAD} )?(?:(?:a |my )?{_CARD} (?:with |for |of )?{_LIMIT}|(?:an? )?{SUM} {_CARD})(?: would do)?",
    alone=rf"(?:{_LEAD} )?(?:{_LIMIT}(?: would do)?|(?:a |my )?{_CARD})",
)


def limit_asked_for(message: str) -> Decimal | None:
    return only_sum(message) if _APPLICATION.is_in(message) else None


def has_unread_words(said: Sequence[str]) -> bool:
    """Whether any message of the thread says more than we understand.

    A later "£500" does not take back "I am not sure that I want a card".
    """
    return not all(map(_APPLICATION.is_all_of, said))
