"""Telling what each sum in a reviewer's sentence stands for: the loan, a figure on file, or a term of their own."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal

from .. import amounts
from ..wording import round_pounds

_LOAN = r"lend\w*|lent|asks?|request\w*|facility|loan|approv\w+|advanc\w+|borrow\w*|offer\w*"
_ON_FILE = (
    r"(?:already|existing|current|outstanding|earlier|other)(?: \w+){0,3} (?:loans?|facility|borrowings?)"
    r"|already (?:lent|borrow\w*)|loans|earn\w+|revenue|turnover|debts?|owes?|exposure|overdraft|drawn|ceiling"
    r"|assets|liabilities|security|valued|worth|loss"
)
_OWN_TERM = r"guarantee\w*|repa(?:y\w*|id)|instalments?|fees?|interest|deposit|costs?|contribut\w+|insur\w+|covenant"
_LABEL = re.compile(rf"\b(?:(?P<on_file>{_ON_FILE})|(?P<own_term>{_OWN_TERM})|(?P<loan>{_LOAN}))\b", re.I)
_LENDING = re.compile(rf"\b({_LOAN})\b", re.I)
_THRESHOLD = re.compile(r"\b(above|below|over|under|exceeds?|than|least|most|within)\b", re.I)
_ROUNDING = Decimal("0.03")


def sums_in(text: str) -> list[Decimal | None]:
    return amounts.mark(amounts.in_full(text))[1]


def faults(sentence: str, *, amount: Decimal, on_file: Collection[Decimal]) -> Iterator[str]:
    """Say what is wrong with each sum in a sentence about lending. One with no other label is taken for the loan."""
    if not _LENDING.search(sentence):
        return
    marked, sums = amounts.mark(amounts.in_full(sentence))
    parts = marked.split(amounts.MARK)
    for place, value in enumerate(sums):
        before = " ".join(parts[: place + 1])
        label = _label(before, after=parts[place + 1])
        if value == amount or label == "own_term":
            continue
        if label == "loan":
            yield f"names another sum to lend than {round_pounds(amount)}"
        elif not (_THRESHOLD.search(parts[place]) or _is_on_file(value, on_file)):
            yield "gives a figure that is not in the company’s file"


def _label(before: str, *, after: str) -> str | None:
    """The kind of word that names a sum: the next one, as in "a £5,000 fee", or else the last one before it."""
    earlier = list(_LABEL.finditer(before))
    following = _LABEL.match(re.sub(r"^\s*(of |in )?", "", after))
    if following and not re.search(r"\b(existing|current|outstanding|earlier)\s*$", before, re.I):
        return following.lastgroup
    if following:
        return "on_file"
    return earlier[-1].lastgroup if earlier else "loan"


def _is_on_file(value: Decimal | None, on_file: Collection[Decimal]) -> bool:
    return value is not None and any(abs(value - figure) <= figure * _ROUNDING for figure in on_file)
