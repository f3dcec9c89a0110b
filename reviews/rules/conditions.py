"""A rule's conditions. Each tests one fact of a proposal, and is true, false, or None if it cannot be told."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Self

from pydantic import ConfigDict, Field, StrictInt, model_validator

from ..domain.amounts import check_currency, in_minor_units, parse_money, parse_number
from ..domain.mappings import MISSING
from ..domain.proposals import Frozen, Proposal
from ..domain.values import Json
from ..domain.words import listed
from .equality import is_one_of
from .facts import (
    HISTORY,
    LISTS,
    MONEY,
    NEGATIVES,
    OPERATORS,
    ORDERINGS,
    RISKS,
    SCALE,
    SEARCHES,
    TOTALS,
    WITH_AN_ARGUMENT,
    YES_OR_NO,
    Fact,
    Operator,
    wording,
)
from .findings import MARK_WORDS, NO_FINDINGS, CannotTell, Findings
from .numbers import EVERY_ITEM, number_in, values_at
from .patterns import Likeness, Pattern, pattern_for
from .texts import likenesses

LONGEST_PERIOD = 366 * 24 * 60
_LONGEST_VALUE = 10_000
_TRUTHS = {"true": "true", "yes": "true", "false": "false", "no": "false"}
_SEARCH_DOUBTS = {
    Likeness.LOOSE: "fits only in another case or spacing, or in part of an address",
    Likeness.DISGUISED: "fits only if look-alike letters or stray spaces are ignored",
    Likeness.UNKNOWN: "is too long to look through",
}


class Condition(Frozen):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    fact: Fact
    argument: str = Field(default="", max_length=200)
    operator: Operator
    value: str = Field(min_length=1)
    """As text: a list has commas, and an amount has its currency."""
    period_minutes: Annotated[StrictInt, Field(ge=1, le=LONGEST_PERIOD)] | None = None
    """How far back a total goes, by the clock."""

    @model_validator(mode="after")
    def _check_and_normalise(self) -> Self:
        if self.operator not in OPERATORS[self.fact]:
            known = listed(f"“{wording(each)}”" for each in OPERATORS[self.fact])
            raise ValueError(f"{self.fact} takes {known}, not “{wording(self.operator)}”")
        if self.fact is Fact.ARGUMENT and not self.argument:
            raise ValueError("name an argument when the fact is “argument”")
        if self.fact is Fact.SCORE and not self.argument:
            raise ValueError("give one of the judge’s criteria as the argument when the fact is “score”")
        if self.argument and self.fact not in WITH_AN_ARGUMENT:
            raise ValueError("name an argument only when the fact is “argument”, “mark” or “score”")
        if bool(self.period_minutes) != (self.fact in TOTALS):
            raise ValueError("give a period when, and only when, the fact is a total")
        if not self.items:
            raise ValueError("the list is empty")
        object.__setattr__(self, "value", ", ".join(map(self._normalised, self.items)))
        if len(self.value) > _LONGEST_VALUE:
            raise ValueError(f"the value is longer than {_LONGEST_VALUE:,} characters; split it between rules")
        if self.operator in SEARCHES:
            self._pattern()
        return self

    def _normalised(self, text: str) -> str:
        if self.fact in MONEY:
            amount, currency = parse_money(text)
            return f"{in_minor_units(amount, currency):f} {currency}"
        if self.fact is Fact.CURRENCY:
            return check_currency(text.upper())
        if self.fact is Fact.RISK:
            return _one_of(RISKS, text, "risk")
        if self.fact is Fact.MARK:
            return _one_of(list(MARK_WORDS), text, "a mark")
        if self.fact is Fact.SCORE:
            return _one_of([str(each) for each in SCALE], text, "a score")
        if self.fact in YES_OR_NO:
            return _TRUTHS[_one_of(list(_TRUTHS), text, self.fact)]
        if self.fact is Fact.CONFIDENCE:
            share = parse_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
            if not 0 <= share <= 1:
                raise ValueError("confidence is from 0 to 1, or a percentage such as 90%")
            return f"{share:f}"
        return f"{parse_number(text):f}" if self.operator in ORDERINGS else text

    def _pattern(self) -> Pattern:
        return pattern_for(self.value, is_literal=self.operator in (Operator.CONTAINS, Operator.LACKS))

    @property
    def items(self) -> tuple[str, ...]:
        return _split(self.value) if self.operator in LISTS else (self.value,)

    @property
    def money(self) -> tuple[Decimal, str]:
        amount, currency = self.value.split()
        return Decimal(amount), currency

    @property
    def needs_findings(self) -> bool:
        return self.fact in (Fact.MARK, Fact.SCORE, *HISTORY)

    @property
    def may_have_items(self) -> bool:
        """Whether it can hold for one item of a list and not for another."""
        return self.fact is Fact.MARK or self.operator in SEARCHES or EVERY_ITEM in self.argument.split(".")

    def holds(self, proposal: Proposal, findings: Findings = NO_FINDINGS, *, strictly: bool = False) -> bool | None:
        """Whether it holds for any item, in any case or spacing. `strictly` asks of every item, exactly as written."""
        try:
            results = self._results(self.values_in(proposal, findings), strictly=strictly)
        except CannotTell:
            return None
        decisive = not strictly  # One true item settles "any", and one false item settles "every".
        if decisive in results:
            return decisive
        return None if None in results else not decisive

    def holds_for_scores(self, scores: Mapping[str, int]) -> bool:
        """Whether a condition on a score holds. It does not if its criterion was not scored."""
        found = [score for name, score in scores.items() if name.casefold() == self.argument.casefold()]
        return any(ORDERINGS[self.operator](score, int(self.value)) for score in found)

    def values_in(self, proposal: Proposal, findings: Findings) -> Sequence[Json]:
        """The fact's value, or one for each item. MISSING stands for one that is not there. Raises CannotTell."""
        action = proposal.action
        if self.fact is Fact.SCORE:
            raise CannotTell("a score comes only after the review has opened")
        if self.fact is Fact.ACTION:
            return [action.name if action else ""]
        if self.fact in MONEY:
            return [self._money_in(proposal, findings)]
        if self.fact is Fact.CURRENCY:
            return [proposal.amount.currency if proposal.amount else MISSING]
        if self.fact in YES_OR_NO:
            return [findings.is_duplicate() if self.fact is Fact.DUPLICATE else findings.is_first_time()]
        if self.fact is Fact.MARK:
            return findings.marks(self.argument)
        if self.fact is Fact.ARGUMENT:
            return values_at(action.args, self.argument) if action else [MISSING]
        found = getattr(proposal, self.fact)
        return [MISSING if found is None else found]

    def _money_in(self, proposal: Proposal, findings: Findings) -> Json:
        amount = proposal.amount
        if not (amount and amount.value > 0 and amount.currency == self.money[1]):
            return MISSING
        if self.period_minutes is None:
            return amount.value
        return findings.total(self.period_minutes, for_counterparty=self.fact is Fact.COUNTERPARTY_TOTAL)

    def _results(self, values: Sequence[Json], *, strictly: bool) -> set[bool | None]:
        if self.operator not in SEARCHES:
            return {self._test(found) for found in values}
        present = [found for found in values if found is not MISSING and found is not None]
        found = likenesses(self._pattern(), present, argument=self.argument)
        results = {self._is_fit(each, strictly=strictly) for each in found or ()}
        return results if found and len(present) == len(values) else results | {None}

    def _is_fit(self, likeness: Likeness, *, strictly: bool) -> bool | None:
        """A loose fit is enough to catch a text, and never enough to let one through."""
        is_negative = self.operator in NEGATIVES
        if likeness is Likeness.NONE:
            return is_negative
        if likeness is Likeness.EXACT or (likeness is Likeness.LOOSE and is_negative == strictly):
            return not is_negative
        return None

    def _test(self, found: Json) -> bool | None:
        if found is MISSING:
            return None
        if self.operator in ORDERINGS:
            return self._compare(found)
        matched = self._match(found)
        if matched is None:
            return None
        return not matched if self.operator in NEGATIVES else matched

    def _compare(self, found: Json) -> bool | None:
        compare = ORDERINGS[self.operator]
        if self.fact is Fact.RISK:
            return compare(RISKS.index(found), RISKS.index(self.value))
        if self.fact in MONEY:
            return compare(found, self.money[0])
        number = number_in(found)
        return None if number is None else compare(number, Decimal(self.value))

    def _match(self, found: Json) -> bool | None:
        if self.fact in (Fact.ACTION, Fact.MARK):
            return found in self.items
        results = [is_one_of(each, self.items) for each in (found if self.fact is Fact.SIGNALS else [found])]
        if True in results:
            return True
        return None if None in results else False

    def doubt(self, proposal: Proposal, findings: Findings = NO_FINDINGS) -> str:
        """Why the condition cannot be told for this proposal, in words that follow "Rule 2 "."""
        name = self._fact_in_words()
        try:
            values = self.values_in(proposal, findings)
        except CannotTell as cause:
            return f"tests {name}, and {cause}"
        if self.fact in MONEY and (amount := proposal.amount):
            odd = "is not positive" if amount.value <= 0 else f"is in {amount.currency}"
            return f"tests an amount in {self.money[1]}, and this one {odd}"
        if values == [[]]:
            return f"tests {name}, which is empty"
        if MISSING in values:
            return f"tests {name}, which this request lacks"
        found = likenesses(self._pattern(), values, argument=self.argument) if self.operator in SEARCHES else None
        why = next((words for each, words in _SEARCH_DOUBTS.items() if each in (found or ())), "")
        return f"tests {name}, whose value here {why or 'cannot safely be compared'}"

    def _fact_in_words(self) -> str:
        if self.argument:
            return f"the argument “{self.argument}”"
        words = {Fact.DUPLICATE: "for a duplicate", Fact.FIRST_TIME: "for a new counterparty", Fact.MARK: "the marks"}
        return words.get(self.fact) or f"the {self.fact.replace('_', '’s ')}"


def _one_of(words: Sequence[str], text: str, what: str) -> str:
    if text.lower() not in words:
        raise ValueError(f"{what} is {listed(words)}")
    return text.lower()


@lru_cache(maxsize=1024)
def _split(value: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in value.split(",") if part.strip())
