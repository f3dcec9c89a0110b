"""Checking a reviewer's memo against the amount, the rating and the advice, which are locked and filed with it."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from .. import amounts
from ..wording import round_pounds

_LENDING = re.compile(r"\b(lend\w*|lent|asks?|request\w*|facility|loan|approv\w+|advanc\w+|borrow\w*|offer\w*)\b", re.I)
_AGAINST = re.compile(
    r"(\bnot|\bnever|n['’]t|\bcannot|\bagainst)( \w+){0,2} (lend\w*|lent|approv\w+|proceed\w*|recommend\w*)"
    r"|\b(decline|refuse|reject|turn down)\b|\b(be|is) (declined|refused|rejected)\b",
    re.I,
)
_IN_FAVOUR = re.compile(r"\b(lend|lending|approved?|proceed)\b", re.I)
_RATING = re.compile(r"\b[Rr]at(?:ing|ed)(?: of| is| to| should be|:)? ([A-E])\b")


def _sentences(memo: str) -> list[str]:
    return [" ".join(each.split()) for each in re.split(r"(?<=[.!?])\s+|\n", re.sub("[*_`]", "", memo))]


def _sums(text: str) -> list[Decimal | None]:
    return amounts.mark(amounts.in_full(text))[1]


def contradictions(args: Mapping[str, str], draft: str) -> list[str]:
    """List where an edited memo contradicts its locked terms. It compares words and figures, so it can miss some."""
    if args["memo"] == draft:
        return []
    return list(dict.fromkeys([*_left_out(args), *_added(args, draft)]))


def _left_out(args: Mapping[str, str]) -> Iterator[str]:
    sentences = _sentences(args["memo"])
    if Decimal(args["amount"]) not in _sums(args["memo"]):
        yield f"It no longer gives the amount, {round_pounds(args['amount'])}."
    if args["rating"] not in _RATING.findall(" ".join(sentences)):
        yield f"It no longer gives the rating of {args['rating']}."
    if not any(each.startswith(args["advice"]) for each in sentences):
        yield f"No sentence starts with the advice, “{args['advice']}”."


def _added(args: Mapping[str, str], draft: str) -> Iterator[str]:
    drafted = _sentences(draft)
    amount = Decimal(args["amount"])
    for sentence in (each for each in _sentences(args["memo"]) if each not in drafted):
        quoted = f"“{sentence[:80]}”"
        is_against = bool(_AGAINST.search(sentence))
        if _LENDING.search(sentence) and set(_sums(sentence)) - {amount}:
            yield f"{quoted} names another sum to lend than {round_pounds(amount)}."
        if set(_RATING.findall(sentence)) - {args["rating"]}:
            yield f"{quoted} gives another rating than {args['rating']}."
        is_for = not is_against and bool(_IN_FAVOUR.search(sentence))
        adds_conditions = args["advice"] == "Lend" and sentence.startswith("Lend on conditions")
        if adds_conditions or (is_for if args["advice"] == "Do not lend" else is_against):
            yield f"{quoted} goes against the advice, “{args['advice']}”."
