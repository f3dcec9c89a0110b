"""What a proposal is worth. The gate states it; for anything else the policy says which argument holds it."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from ..dialects.pending_calls import TOOL_CALLS
from ..domain.amounts import check_currency
from ..domain.mappings import MISSING
from ..domain.proposals import Frozen, Money, Proposal
from ..domain.values import Json, JsonObject, digest
from .numbers import Leaf, amount_in, number_in, numbers_of, values_at

PENDING_CALLS = "The tool calls that wait"
_WHOLE_PAYLOAD = "Everything the agent sent"
_COUNTING_WORDS = frozenset({"count", "times", "attempts", "retries", "days", "weeks", "months", "year", "years"})


class AmountSource(Frozen):
    """Which argument of an action is its amount, or that none is."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    action: str = Field(min_length=1, max_length=200)
    argument: str = Field(default="", max_length=200)
    currency: str = ""
    currency_argument: str = Field(default="", max_length=200)
    minor_units: bool = False
    """Whether the argument counts pence or cents."""
    no_amount: bool = False

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if self.no_amount:
            if self.argument or self.currency or self.currency_argument or self.minor_units:
                raise ValueError("an action with no amount takes no argument, currency or units")
            return self
        if not self.argument:
            raise ValueError("give the argument that holds the amount, or say that the action has no amount")
        if bool(self.currency) == bool(self.currency_argument):
            raise ValueError("give either a currency or the argument that holds it")
        if self.currency:
            check_currency(self.currency)
        return self

    @property
    def sentence(self) -> str:
        if self.no_amount:
            return f"No argument of {self.action} is an amount"
        currency = self.currency or f"the currency in “{self.currency_argument}”"
        if self.minor_units:
            currency = f"minor units of {currency}"
        return f"The amount of {self.action} is “{self.argument}”, in {currency}"


def action_name(proposal: Proposal) -> str:
    """The name under which Amounts lists a proposal: its action's, or a bare question's node's. Otherwise ""."""
    call = proposal.action if _is_from_gate(proposal) else proposal.call
    return call.name if call else ""


def action_key(name: str) -> str:
    """A hash of an action's name, for places where the agent's own words may not be kept."""
    return digest(name)[-32:]


def source_for(proposal: Proposal, sources: Sequence[AmountSource]) -> AmountSource | None:
    name = action_name(proposal)
    return next((source for source in sources if source.action == name), None)


def arguments_of(proposal: Proposal) -> JsonObject:
    """All that could hold a proposal's amount: its arguments, a mapped payload and a breakpoint's tool calls."""
    call = proposal.call
    if call is None or not action_name(proposal):
        return {}
    others: JsonObject = {}
    for piece in proposal.evidence:
        if piece.title == _WHOLE_PAYLOAD:
            others |= piece.data if isinstance(piece.data, dict) else {"payload": piece.data}
        elif piece.title == PENDING_CALLS:
            others[TOOL_CALLS] = piece.data
    return call.args | {key: item for key, item in others.items() if key not in call.args}


def undeclared_numbers(proposal: Proposal, sources: Sequence[AmountSource]) -> list[Leaf]:
    """A valued proposal's numbers, if nobody has said which of them is its amount."""
    if proposal.amount or source_for(proposal, sources):
        return []
    found = numbers_of(arguments_of(proposal))
    if _is_from_gate(proposal):
        found = [number for number in found if not _is_plainly_a_count(number)]
    if proposal.action and "amount" in proposal.action.args and not found:
        return [Leaf("amount", proposal.action.args["amount"])]
    return found


def undeclared_key(proposal: Proposal, sources: Sequence[AmountSource]) -> str:
    """The key of its action if it has an undeclared number, or else ""."""
    return action_key(action_name(proposal)) if undeclared_numbers(proposal, sources) else ""


def _is_from_gate(proposal: Proposal) -> bool:
    return proposal.signals is not None


def _is_plainly_a_count(number: Leaf) -> bool:
    """Whether a number cannot be an amount that the author forgot to give the gate."""
    is_named_so = not _COUNTING_WORDS.isdisjoint(number.words) and not number.has_money_name
    return is_named_so and number.is_small_whole_number


def valued(proposal: Proposal, sources: Sequence[AmountSource]) -> Proposal:
    """The proposal with its amount, or with the reason why the amount that it should have cannot be read."""
    if proposal.amount:
        return proposal
    if source := source_for(proposal, sources):
        if source.no_amount or _is_about_something_else(proposal, source):
            return proposal
        return _read(proposal, source, arguments_of(proposal))
    if proposal.fault:
        return _unknown(proposal, "The request cannot be read, so its amount is unknown.")
    if proposal.action and "amount" in proposal.action.args:
        return _unknown(proposal, "It has an argument “amount”, which the policy does not list under Amounts.")
    return proposal


def _is_about_something_else(proposal: Proposal, source: AmountSource) -> bool:
    """Whether this is another of its node's questions or tools, with no number and so no amount."""
    if proposal.action and not source.argument.startswith(f"{TOOL_CALLS}."):
        return False
    args = arguments_of(proposal)
    return all(found is MISSING for found in values_at(args, source.argument)) and not numbers_of(args)


def edited(proposal: Proposal, args: JsonObject, sources: Sequence[AmountSource]) -> Proposal:
    """The proposal, as its agent made it, with other arguments and valued again."""
    assert proposal.action is not None
    action = proposal.action.model_copy(update={"args": args})
    stated = proposal.amount
    changed = proposal.model_copy(update={"action": action, "amount": None})
    if stated is None:
        source = source_for(proposal, sources)
        is_elsewhere = source and source.argument and MISSING in values_at(args, source.argument)
        if source and is_elsewhere and numbers_of(args) != numbers_of(proposal.action.args):
            return _unknown(changed, f"The edit changes a number, and the amount, “{source.argument}”, is not in it.")
        return valued(changed, sources)
    if stated.argument is None:
        return _unknown(changed, "The agent does not say which argument is the amount, so an edit’s value is unknown.")
    source = AmountSource.model_construct(action=action.name, argument=stated.argument, currency=stated.currency)
    return _read(changed, source, args)


def responded(proposal: Proposal, response: Json, sources: Sequence[AmountSource]) -> Proposal | None:
    """The proposal valued by a response that gives the amount's own argument a new value. None for any other."""
    source = source_for(proposal, sources)
    if source is None or source.no_amount or not isinstance(response, dict):
        return None
    if all(found is MISSING or found is None for found in values_at(response, source.argument)):
        return None
    return _read(proposal.model_copy(update={"amount": None}), source, arguments_of(proposal) | response)


def _read(proposal: Proposal, source: AmountSource, args: JsonObject) -> Proposal:
    currency = source.currency or _currency_at(args, source.currency_argument)
    given = values_at(args, source.argument)
    numbers = [number for each in given if (number := amount_in(each, currency or "XXX")) is not None]
    if not currency and MISSING not in given:
        return _unknown(proposal, f"The currency, “{source.currency_argument}”, is missing or is not a currency.")
    if len(numbers) < len(given):
        return _unknown(proposal, f"The amount, “{source.argument}”, is missing or is not a number.")
    try:
        money = Money.of(_total(numbers), currency, minor_units=source.minor_units)
    except ValidationError:
        return _unknown(proposal, f"The amount, “{source.argument}”, has too many digits.")
    # Pages write this argument as money, which would mislead if an edit could put it in another unit.
    own = proposal.action.args.get(source.argument) if proposal.action else None
    is_plain = source.currency and not source.minor_units and number_in(own) is not None
    money = money.model_copy(update={"argument": source.argument if is_plain else None})
    return proposal.model_copy(update={"amount": money})


def _currency_at(args: JsonObject, path: str) -> str:
    """The one currency that the path leads to, or ""."""
    codes = {found.upper() if isinstance(found, str) else "" for found in values_at(args, path)}
    try:
        return check_currency(codes.pop()) if len(codes) == 1 else ""
    except ValueError:
        return ""


def _total(numbers: Sequence[Decimal]) -> Decimal:
    """Add up amounts without cancelling. If any is negative, so is the total, which no allow rule accepts."""
    total = sum((abs(number) for number in numbers), Decimal(0))
    return -total if min(numbers) < 0 else total


def _unknown(proposal: Proposal, cause: str) -> Proposal:
    return proposal.model_copy(update={"amount_fault": cause})
