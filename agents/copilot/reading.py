"""Reading a manager's message: what it asks for, and what it only reports that someone said."""

import re

from ..phrasing import PURPOSE, SUM, WANT, Phrasing

VERB = r"(?:increase|raise|extend|lift|bump)"
_LEAD = rf"(?:(?:{WANT}|(?:can|could|would|will) you|let's|let us|go ahead and) )?"
_OBJECT = r"(?:it|(?:(?:the|their|his|her|its) )?(?:overdraft(?: limit| facility)?|limit|facility))"
INCREASE = Phrasing(rf"{_LEAD}{VERB}(?: {_OBJECT})?(?: up)? (?:by|to) {SUM}{PURPOSE}", alone="(?!)")
_CLAUSE = re.compile(
    rf"(?:^|[,;] |\b(?:so|and) )((?:please )?{_LEAD}{VERB} {_OBJECT}\b.*?)(?=[,;] | (?:as|because|since|but)\b|$)", re.I
)
_ASIDE = re.compile(
    r"\bas (?:(?:I|we) )?(?:mentioned|said|promised|discussed|told you)"
    r"(?: (?:yesterday|earlier|before|today|last week))?(?=\s*(?:[,.!]|$))",
    re.I,
)
_REPORTED = re.compile(
    r"\b(says?|said|tells?|told|claims?|expects?|promis\w+|mention\w+|reckons?|according to)\b", re.I
)


def _sentences(message: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", _ASIDE.sub("", message).strip())


def _reports(words: str) -> bool:
    return bool(_REPORTED.search(words)) and not re.match("(please )?tell ", words, re.I) and not words.endswith("?")


def _claim_and_request(sentence: str) -> tuple[str, str]:
    """Split a sentence into its claim and its request. Either may be empty."""
    request = _CLAUSE.search(sentence)
    rest = f"{sentence[: request.start()]} {sentence[request.end() :]}".strip(" ,;") if request else sentence
    return (rest, request[1] if request else "") if _reports(rest) else ("", sentence)


def split(message: str) -> tuple[list[str], str]:
    """Split a message into what it reports that someone said, and the rest."""
    parted = [_claim_and_request(each) for each in _sentences(message)]
    return [claim for claim, _ in parted if claim], " ".join(asked for _, asked in parted if asked)


def has_unread_words(message: str) -> bool:
    """Whether the request says more than we understand.

    A claim in the request's own sentence counts, since it may be a condition: "but not until she says so".
    """
    return not INCREASE.is_all_of(" ".join(each for each in _sentences(message) if _claim_and_request(each)[1]))
