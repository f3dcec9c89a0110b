"""Checking a reviewer's memo against the amount, the rating and the advice, which are locked and filed with it."""

import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal

from ..wording import round_pounds
from . import sums
from .state import State

_REFUSE = r"(decline|refuse|reject|turn down)"
_AGAINST = re.compile(
    r"(\bnot|\bnever|n['’]t|\bcannot|\bagainst)( \w+){0,2} (lend\w*|lent|approv\w+|proceed\w*|recommend\w*)"
    # "Decline" alone may be what sales do.
    rf"|(^|: |\b(we|I)( \w+){{0,2}} |\b(recommend|please|better to|best to|is to) ){_REFUSE}\b(?! in\b)"
    rf"|\b{_REFUSE} (it|this|them|the (request|loan|facility|application))\b"
    r"|\b(be|is) (declined|refused|rejected)\b|\btoo \w+ to (lend|approve|proceed)\b",
    re.I,
)
_NO_OBJECTION = re.compile(rf"\b(no (reason|need|grounds?|cause) (not )?to \w+|(not|never) {_REFUSE})\b", re.I)
_CONDITION = re.compile(r"\b(until|unless|before|without|more|further|beyond|above)\b", re.I)
_IN_FAVOUR = re.compile(
    r"(^|[:,;] |\b(we|I)( \w+){0,2} |\b(so|but|please|(is|safe|happy|right|fine) to) )(lend|approve|proceed)\b"
    r"|\b(recommend|support|advise)\w* (lending|approval|approving)\b|(^|\b(be|is) )approved\b"
    r"|\blending is (fine|safe|sound|justified|recommended)\b",
    re.I,
)
_RATING = re.compile(
    r"\b[Rr]at(?:ing|ed)(?: of| is| to| should be|:)? ([A-E])\b|\b([A-E])-rated\b|\ban? ([A-E]) rating"
)
_NOT_TODAY = re.compile(r"\b(was|were|had|previous\w*|last year|if|not|(?<!\bI )(?<!\bwe )would|could|might)\b", re.I)
_CLAUSE_END = re.compile(r"[,;]|\b(?:and|but)\b")


def _sentences(memo: str) -> list[str]:
    pieces = re.split(r"(?<=[.!?])\s+|\n", re.sub("[*_`]", "", memo))
    return [" ".join(each.split()).lstrip("-> ") for each in pieces]


def _ratings(sentence: str) -> set[str]:
    """The ratings that a sentence gives the company today. A past or a supposed one is left out."""
    clauses = [each for each in _CLAUSE_END.split(sentence) if not _NOT_TODAY.search(each)]
    return {"".join(found) for clause in clauses for found in _RATING.findall(clause)}


def _is_against(sentence: str) -> bool:
    """Whether a sentence advises against the loan. "Do not lend until…" only sets a condition."""
    found = _AGAINST.search(_NO_OBJECTION.sub("", sentence))
    return found is not None and not _CONDITION.search(found.string, found.end())


def _is_in_favour(sentence: str) -> bool:
    return bool(_IN_FAVOUR.search(sentence)) and not _AGAINST.search(_NO_OBJECTION.sub("", sentence))


def _gives_advice(sentence: str, advice: str) -> bool:
    if sentence.startswith(advice):
        return True
    if advice == "Do not lend":
        return _is_against(sentence)
    return _is_in_favour(sentence) and (advice == "Lend" or "condition" in sentence.lower())


def figures_on_file(state: State) -> list[Decimal]:
    """The sums that a reviewer may quote: the company's records, and the totals that follow from them."""
    accounts = state["financials"]
    held = state["exposures"]
    assert accounts is not None
    assert held is not None
    recorded = [Decimal(value) for value in (*accounts.values(), *held.values()) if isinstance(value, int)]
    debt_afterwards = accounts["debt"] + Decimal(state["amount"])
    stressed_earnings = Decimal(accounts["earnings"] * 4 // 5)
    owed = Decimal(held["loans"] + held["overdraft_drawn"])
    limits = Decimal(held["loans"] + held["overdraft_limit"])
    return [*recorded, debt_afterwards, stressed_earnings, owed, limits]


def contradictions(args: Mapping[str, str], draft: str, on_file: Collection[Decimal] = ()) -> list[str]:
    """List where an edited memo contradicts its locked terms. It compares words and figures, so it can miss some."""
    if args["memo"] == draft:
        return []
    known = [*on_file, *filter(None, sums.sums_in(draft))]
    return list(dict.fromkeys([*_left_out(args), *_added(args, draft, known)]))


def _left_out(args: Mapping[str, str]) -> Iterator[str]:
    sentences = _sentences(args["memo"])
    if Decimal(args["amount"]) not in sums.sums_in(args["memo"]):
        yield f"It no longer gives the amount, {round_pounds(args['amount'])}."
    if args["rating"] not in map("".join, _RATING.findall(" ".join(sentences))):
        yield f"It no longer gives the rating of {args['rating']}."
    if not any(_gives_advice(each, args["advice"]) for each in sentences):
        yield f"No sentence gives the advice, “{args['advice']}”."


def _added(args: Mapping[str, str], draft: str, on_file: Collection[Decimal]) -> Iterator[str]:
    drafted = _sentences(draft)
    advice = args["advice"]
    opposes = _is_in_favour if advice == "Do not lend" else _is_against
    for sentence in (each for each in _sentences(args["memo"]) if each not in drafted):
        quoted = f"“{sentence[:80]}”"
        for fault in sums.faults(sentence, amount=Decimal(args["amount"]), on_file=on_file):
            yield f"{quoted} {fault}."
        if _ratings(sentence) - {args["rating"]}:
            yield f"{quoted} gives another rating than {args['rating']}."
        adds_conditions = advice == "Lend" and sentence.startswith("Lend on conditions")
        if adds_conditions or opposes(sentence):
            yield f"{quoted} goes against the advice, “{advice}”."


def faults_in(args: Mapping[str, str], state: State) -> list[str]:
    """The contradictions in an approved memo, given the thread's draft and records."""
    return contradictions(args, state["memo"], figures_on_file(state))
