"""The texts that a condition looks through: an argument's own, each of a list's, or each address of a line of them."""

import re
from collections.abc import Sequence

from ..domain.values import Json, as_text
from ..domain.words import words_of
from .numbers import leaves_of
from .patterns import MOST_ITEMS, Likeness, Pattern

_RECIPIENT_WORDS = frozenset({"to", "cc", "bcc", "sender", "recipient", "email", "attendee", "invitee"})
_OTHER_WORDS = frozenset({"addr", "addres", "addresse", "list", "mail", "reply", "send", "from"})
"""They may stand beside those. Both lists are without a final s."""
_UP_TO_AN_ADDRESSES_END = re.compile(r"[^@]*+@[^,;\n]*+|[^@]++")


def likenesses(pattern: Pattern, values: Sequence[Json], *, argument: str) -> list[Likeness] | None:
    """How well each text among an argument's values fits. None if there is none, or something that is not text."""
    leaves = [leaf for value in values for leaf in leaves_of(value)]
    # A path with more than stars leads into an object, and the rule has not said which of its fields it means.
    if not leaves or any(leaf.path.strip("*.") or not isinstance(leaf.value, str | int | float) for leaf in leaves):
        return None
    texts = list(dict.fromkeys(as_text(leaf.value) for leaf in leaves))
    names_recipients = _names_recipients(argument)
    if names_recipients and not any(text.strip() for text in texts):
        return None
    mailboxes = _mailboxes_in(texts) if names_recipients else []
    if len(mailboxes or texts) > MOST_ITEMS:
        return [Likeness.UNKNOWN]
    if not mailboxes:
        return pattern.likenesses(texts)
    found = pattern.likenesses(mailboxes, are_mailboxes=True)
    if any(found) or mailboxes == texts:
        return found
    return [min(each, Likeness.LOOSE) for each in pattern.likenesses(texts)]  # A pattern may span several addresses.


def _names_recipients(argument: str) -> bool:
    """Whether its last step is a name such as `cc`, `to_addrs` or `recipient_emails`, and not `email_body`."""
    name = argument.rstrip("*.").rpartition(".")[2]
    words = {word.removesuffix("s") for word in words_of(name)}
    return bool(words & _RECIPIENT_WORDS) and words <= _RECIPIENT_WORDS | _OTHER_WORDS


def _mailboxes_in(texts: Sequence[str]) -> list[str]:
    """Each recipient of "ann@bank.example, Bo <bo@shop.example>". Empty if there is no address."""
    if not any("@" in text for text in texts):
        return []
    parts = (part.strip(" ,;\r\n") for text in texts for part in _UP_TO_AN_ADDRESSES_END.findall(text))
    return [part for part in parts if part]
