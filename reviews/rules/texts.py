"""The texts that a condition looks through: an argument's own, each of a list's, or each address of a line of them."""

import re
from collections.abc import Sequence

from ..domain.values import Json, as_text
from ..domain.words import words_of
from .numbers import leaves_of
from .patterns import Likeness, Pattern

MOST_ITEMS = 5_000
_RECIPIENTS = frozenset(
    {"to", "cc", "bcc", "from", "sender", "recipient", "recipients", "email", "emails", "address", "addresses"}
)
_MAILBOX = re.compile(r'(?:"[^"@]{0,200}"|[^,;\n])+')


def likenesses(pattern: Pattern, values: Sequence[Json], *, argument: str) -> list[Likeness] | None:
    """How well each text among an argument's values fits. None if there is none, or something that is not text."""
    leaves = [leaf for value in values for leaf in leaves_of(value)]
    # A path with more than stars leads into an object, and the rule has not said which of its fields it means.
    if not leaves or any(leaf.path.strip("*.") or not isinstance(leaf.value, str | int | float) for leaf in leaves):
        return None
    texts = list(dict.fromkeys(as_text(leaf.value) for leaf in leaves))
    mailboxes = _mailboxes_in(texts, argument)
    if len(mailboxes or texts) > MOST_ITEMS:
        return [Likeness.UNKNOWN]
    if not mailboxes:
        return pattern.likenesses(texts)
    found = pattern.likenesses(mailboxes, are_addresses=True)
    if any(found) or mailboxes == texts:
        return found
    return [min(each, Likeness.LOOSE) for each in pattern.likenesses(texts)]  # A pattern may span several addresses.


def _mailboxes_in(texts: Sequence[str], argument: str) -> list[str]:
    """Each recipient of "ann@bank.example, Bo <bo@shop.example>". Empty if these texts are not recipients."""
    if not any("@" in text for text in texts):
        return []
    mailboxes = [part.strip() for text in texts for part in _MAILBOX.findall(text) if part.strip()]
    is_named_so = not _RECIPIENTS.isdisjoint(words_of(argument)[-1:])
    are_addresses = all("@" in word for mailbox in mailboxes for word in mailbox.split())
    return mailboxes if is_named_so or are_addresses else []
