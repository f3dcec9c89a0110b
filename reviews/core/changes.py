"""What differs between two values, in rows that a person can read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cached_property

from ..domain.amounts import format_money
from ..domain.decisions import changed_keys
from ..domain.differences import DiffLine, difference
from ..domain.proposals import Proposal
from ..domain.values import Json, JsonObject, as_text
from ..domain.words import label
from .viewer import number_style


@dataclass(frozen=True)
class ValueChange:
    label: str
    before: Json
    after: Json

    @cached_property
    def lines(self) -> list[DiffLine]:
        return difference(self.before, self.after)


def changes_between(before: JsonObject, after: JsonObject, prefix: str = "") -> Iterator[ValueChange]:
    for key in changed_keys(before, after):
        old: Json = before.get(key)
        new: Json = after.get(key)
        name = prefix + label(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from changes_between(old, new, f"{name} › ")
        elif _are_rows_in_place(old, new):
            for number, (old_row, new_row) in enumerate(zip(old, new, strict=True), 1):
                yield from changes_between(old_row, new_row, f"{name} › Row {number} › ")
        else:
            yield ValueChange(name, old, new)


def _are_rows_in_place(old: Json, new: Json) -> bool:
    """Whether these are one table, with a cell changed here and there and no row added, removed or moved."""
    if not (isinstance(old, list) and isinstance(new, list) and len(old) == len(new)):
        return False
    pairs = zip(old, new, strict=True)
    return all(isinstance(one, dict) and isinstance(two, dict) and _is_mostly_kept(one, two) for one, two in pairs)


def _is_mostly_kept(old: JsonObject, new: JsonObject) -> bool:
    return 2 * len(changed_keys(old, new)) <= len(old)


def shown_args(proposal: Proposal, args: JsonObject | None = None) -> JsonObject:
    """The action's arguments, or an edit of them, with the amount written as money."""
    shown = dict((proposal.action.args if proposal.action else {}) if args is None else args)
    if proposal.amount and (key := proposal.amount.argument) in shown:
        # An edit may hold anything here. What is not an ordinary amount is shown as it was given.
        with suppress(InvalidOperation):
            amount = Decimal(as_text(shown[key]))
            if amount.is_finite() and abs(amount.adjusted()) < 24:
                shown[key] = format_money(amount, proposal.amount.currency, number_style())
    return shown


def edit_changes(proposal: Proposal, edited: JsonObject) -> list[ValueChange]:
    return list(changes_between(shown_args(proposal), shown_args(proposal, edited)))


def proposal_changes(before: Proposal, after: Proposal) -> list[ValueChange]:
    """What differs between a withdrawn review's proposal and its replacement's."""

    def facts(proposal: Proposal) -> JsonObject:
        if proposal.action:
            return shown_args(proposal)
        sent = {piece.title: piece.data for piece in proposal.evidence if piece.data is not None}
        return {"question": proposal.question} | sent

    return list(changes_between(facts(before), facts(after)))
