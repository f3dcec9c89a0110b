"""What a proposal is worth. The gate states it; for any other tool the policy says which argument holds it."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from .amounts import check_currency
from .mappings import MISSING, pick
from .proposals import Frozen, Money, Proposal
from .values import Json, JsonObject

_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?")


class AmountSource(Frozen):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    action: str = Field(min_length=1, max_length=200)
    argument: str = Field(min_length=1, max_length=200)
    currency: str = ""
    currency_argument: str = Field(default="", max_length=200)
    minor_units: bool = False
    """Whether the argument counts pence or cents."""

    @model_validator(mode="after")
    def _one_currency(self) -> Self:
        if bool(self.currency) == bool(self.currency_argument):
            raise ValueError("give either a currency or the argument that holds it")
        if self.currency:
            check_currency(self.currency)
        return self

    @property
    def sentence(self) -> str:
        currency = self.currency or f"the currency in “{self.currency_argument}”"
        return f"The amount of {self.action} is “{self.argument}”, in {'minor units of ' * self.minor_units}{currency}"


def number_in(value: Json) -> Decimal | None:
    """A JSON number, or the plain text that a Decimal travels as."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float) or (isinstance(value, str) and _PLAIN_DECIMAL.fullmatch(value)):
        return Decimal(str(value))
    return None


def valued(proposal: Proposal, sources: Sequence[AmountSource]) -> Proposal:
    """The proposal with its amount, or with the reason why the amount that it should have cannot be read."""
    action = proposal.action
    source = next((source for source in sources if action and source.action == action.name), None)
    if proposal.amount:
        return proposal
    if source:
        return _read(proposal, source)
    if proposal.fault:
        return _unknown(proposal, "The request cannot be read, so its amount is unknown.")
    if action and "amount" in action.args:
        return _unknown(proposal, "It has an argument “amount”, which the policy does not list under Amounts.")
    return proposal


def edited(proposal: Proposal, args: JsonObject, sources: Sequence[AmountSource]) -> Proposal:
    """The proposal, as its agent made it, with other arguments and valued again."""
    assert proposal.action is not None
    action, stated = proposal.action.model_copy(update={"args": args}), proposal.amount
    changed = proposal.model_copy(update={"action": action, "amount": None})
    if stated is None:
        return valued(changed, sources)
    if stated.argument is None:
        return _unknown(changed, "The agent does not say which argument is the amount, so an edit’s value is unknown.")
    source = AmountSource.model_construct(action=action.name, argument=stated.argument, currency=stated.currency)
    return _read(changed, source)


def _read(proposal: Proposal, source: AmountSource) -> Proposal:
    assert proposal.action is not None
    args = proposal.action.args
    value = number_in(argument_in(args, source.argument))
    currency = source.currency or argument_in(args, source.currency_argument)
    if value is None:
        return _unknown(proposal, f"The amount, “{source.argument}”, is missing or is not a number.")
    try:
        if source.currency_argument:
            currency = check_currency(currency.upper() if isinstance(currency, str) else "")
    except ValueError:
        return _unknown(proposal, f"The currency, “{source.currency_argument}”, is missing or is not a currency.")
    try:
        money = Money.of(value, currency, minor_units=source.minor_units)
    except ValidationError:
        return _unknown(proposal, f"The amount, “{source.argument}”, has too many digits.")
    # Pages write this argument as money, which would mislead if an edit could put it in another unit.
    is_plain = source.currency and not source.minor_units and source.argument in args
    money = money.model_copy(update={"argument": source.argument if is_plain else None})
    return proposal.model_copy(update={"amount": money})


def _unknown(proposal: Proposal, cause: str) -> Proposal:
    return proposal.model_copy(update={"amount_fault": cause})


def argument_in(args: JsonObject, path: str) -> Json:
    """By its name, or else by a dotted path. MISSING if it is neither."""
    found = args.get(path, MISSING)
    return pick(args, path) if found is MISSING else found
