"""Which arguments say what a case is about: whom it concerns, and what would make another call the same."""

import re
from collections.abc import Sequence
from uuid import UUID

from ..domain.displays import ActionDisplay, Kind
from ..domain.files import MARKER
from ..domain.proposals import Proposal
from ..domain.values import Json, digest, same, to_json
from ..domain.words import words_of
from ..rules.lookalikes import undisguised
from ..rules.numbers import Leaf, amount_in, is_number
from .arguments import PROSE_KINDS, Argument, argument_named, arguments_of, is_secret

# The likeliest first.
_PARTIES = (
    *("counterparty", "supplier", "vendor", "payee", "beneficiary", "merchant", "recipient", "to"),
    *("customer", "client", "company", "employee", "borrower", "applicant"),
)
_PARTS_OF_A_PARTY = {"name", "id", "email", "address", "account"}
_REFERENCE_WORDS = {"id", "number", "no", "ref", "reference", "invoice", "order", "booking", "claim", "ticket"}
_PAID_ONCE = {"invoice", "bill", "order", "claim", "booking", "receipt"}
_NOISE_WORDS = {"idempotency", "trace", "request", "nonce", "timestamp", "correlation", "session"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def counterparty_in(arguments: Sequence[Argument], display: ActionDisplay) -> Argument | None:
    """The argument that names the other party, such as a supplier. Of an object, its name is taken."""
    if display.counterparty:
        named = [each for each in arguments if each.name == display.counterparty]
    else:
        named = [each for party in _PARTIES for each in arguments if _is_named_for(party, each.name)]
    parties = (_name_of(each) for each in named)
    return next((each for each in parties if each.is_short and not MARKER.search(str(each.value))), None)


def _is_named_for(party: str, name: str) -> bool:
    first, *rest = words_of(name) or [""]
    return first == party and _PARTS_OF_A_PARTY.issuperset(rest)


def _name_of(party: Argument) -> Argument:
    value = party.value
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("name") or value.get("id")
    return Argument(party.name, party.label, party.kind, value)


def likely_amount(arguments: Sequence[Argument]) -> Argument | None:
    """The argument that is most likely the amount. Only titles and duplicates use this guess, and never a limit."""

    def likelihood(argument: Argument) -> tuple[bool, bool]:
        return bool({"amount", "total"}.intersection(words_of(argument.name))), argument.kind is Kind.MONEY

    leaves = ((each, Leaf(each.name, each.value)) for each in arguments if is_number(each.value))
    money = [each for each, leaf in leaves if each.kind is Kind.MONEY or (leaf.has_money_name and not _refers(each))]
    return max(money, key=likelihood, default=None)


def references_in(arguments: Sequence[Argument]) -> list[Argument]:
    """The arguments that name one thing, such as an invoice or an order."""
    return [each for each in arguments if each.is_short and _refers(each) and not _is_noise(each)]


def _refers(argument: Argument) -> bool:
    is_named_so = bool(_REFERENCE_WORDS.intersection(words_of(argument.name)[-1:]))
    return is_named_so and argument.kind is Kind.TEXT and not _DATE.fullmatch(str(argument.value))


def _is_noise(argument: Argument) -> bool:
    """Whether it is made afresh for each call, so that it would make a repeat look new."""
    words = words_of(argument.name)
    return is_secret(argument.name) or (bool(_NOISE_WORDS.intersection(words)) and words != ["request"])


def identifying(arguments: Sequence[Argument], display: ActionDisplay) -> list[Argument]:
    """The arguments that two calls must share to be the same.

    An invoice that comes again with new bank details, or for another amount, is still the same invoice.
    """
    if declared := [each for each in arguments if each.name in display.identified_by]:
        return declared
    amount = likely_amount(arguments)
    party = counterparty_in(arguments, display)
    references = _firmest(references_in(arguments))
    if amount and (party or references):
        documents = [each for each in references if _PAID_ONCE.intersection(words_of(each.name))]
        chosen = {each.name: each for each in (party, *(documents or [*references, amount])) if each}
        return [chosen[each.name] for each in arguments if each.name in chosen]
    lasting = [each for each in arguments if not _is_noise(each)]
    # A model words a letter afresh each time, so its recipient and its subject are what is the same.
    if any(each.kind is Kind.EMAIL_SUBJECT for each in lasting):
        return [each for each in lasting if each.kind is not Kind.EMAIL_BODY]
    return lasting


def _firmest(references: list[Argument]) -> list[Argument]:
    """Those of an invoice or the like. Without one, a payment's own reference counts, or else a bank account."""
    others = [each for each in references if not {"account", "routing", "card"}.intersection(words_of(each.name))]
    return [each for each in others if not _is_worded(each)] or others or references


def _is_worded(argument: Argument) -> bool:
    """Whether it is a payment's own reference, which a model may write as "Invoice 2207" or "For INV-2207"."""
    *rest, last = words_of(argument.name) or [""]
    return last in ("reference", "ref") and {"payment", "remittance", "transfer"}.issuperset(rest)


def duplicate_key(proposal: Proposal, display: ActionDisplay, subject: str) -> UUID | None:
    """What a duplicate of this proposal would share with it. None for a question."""
    if proposal.action is None or proposal.reconciles:
        return None
    arguments = arguments_of(proposal, display)
    values = {each.name: _normal(each) for each in identifying(arguments, display)}
    says_whose = counterparty_in(arguments, display) or references_in(arguments)
    return _key("duplicate", proposal.action.name, values, "" if says_whose else subject)


def is_same_amount(one: Argument, other: Argument) -> bool:
    return same(_normal(one), _normal(other))


def party_key(name: Json) -> UUID:
    """The key of a counterparty or a subject. They share keys, since one agent's subject is another's customer."""
    return _key("party", _folded(str(name)))


def _normal(argument: Argument) -> Json:
    value = argument.value
    if argument.kind in PROSE_KINDS:
        return value.strip()
    if _is_worded(argument) and re.search(r"\d{3}", str(value)):
        return re.findall(r"\d+", str(value))
    number = amount_in(value, argument.currency or "XXX") if is_number(value) else None
    if number is not None and (argument.kind is Kind.MONEY or not re.match(r"0\d", str(value))):
        return f"{number.normalize():f}"
    if isinstance(value, dict):
        return {name: _normal(argument_named(name, value)) for name in value}
    return _folded(value) if isinstance(value, str) else value


def _folded(text: str) -> str:
    """Text without its case, spaces, punctuation or look-alike letters, so that "INV 0412" is "inv-0412"."""
    return letters_of(text if text.isascii() else undisguised(text.casefold())) or text


def letters_of(text: str) -> str:
    """Text without its case, spaces or punctuation."""
    return "".join(re.findall(r"[^\W_]+", text.casefold()))


def _key(*parts: Json) -> UUID:
    return UUID(digest(to_json(parts))[:32])
