"""A review's title: its action and the arguments that tell it from others, with the amount."""

import re
from collections.abc import Sequence

from ..domain.amounts import format_money
from ..domain.displays import ActionDisplay, Kind
from ..domain.files import MARKER
from ..domain.mappings import MISSING, pick
from ..domain.proposals import Proposal
from ..domain.values import as_text
from ..domain.words import label, shorten, words_of
from .arguments import PATH_NAMES, Argument, arguments_of, is_secret
from .identity import counterparty_in, likely_amount, references_in

PLACEHOLDER = re.compile(r"\{([^{}]{1,200})\}")
_PLACES = (*PATH_NAMES, "database", "table", "url", "host", "repo", "repository", "service", "name", "title")
_PATCHED_FILE = re.compile(r"^(?:\+\+\+ (?:b/)?|\*\*\* \w+ File: )(?!/dev/null)([^\t\n]+)", re.MULTILINE)
_MARKUP = re.compile(r"\*\*|__|`|^#+ ", re.MULTILINE)
_LONGEST_PART = 60


def title_of(proposal: Proposal, display: ActionDisplay) -> str:
    """The title to list a proposal under. One that its agent wrote stands, unless the display has another."""
    arguments = arguments_of(proposal, display)
    if display.title:
        title = PLACEHOLDER.sub(lambda found: _value_named(found[1], proposal, arguments), display.title)
        return shorten(title, 200) or proposal.title
    if proposal.question and proposal.title == shorten(proposal.question, 200):
        return shorten(_MARKUP.sub("", proposal.question.strip().split("\n\n")[0]), 200) or proposal.title
    if proposal.action is None or proposal.title != label(proposal.action.name):
        return proposal.title
    parts = [*_telling(arguments, display), amount_of(proposal, arguments)]
    return " · ".join([shorten(proposal.title, _LONGEST_PART), *filter(None, parts)])


def place_of(arguments: Sequence[Argument]) -> str:
    """The file, the database or the like that the action works on, or ""."""
    by_name = {"_".join(words_of(each.name)): each for each in arguments if each.is_short}
    if place := next((by_name[name] for name in _PLACES if name in by_name), None):
        return _brief(place)
    patches = (each.value for each in arguments if each.kind is Kind.PATCH)
    return shorten(", ".join(name for patch in patches for name in _PATCHED_FILE.findall(patch)), _LONGEST_PART)


def amount_of(proposal: Proposal, arguments: Sequence[Argument]) -> str:
    """The amount in words. One whose unit nobody has declared is written just as the agent gave it."""
    if proposal.amount:
        return format_money(proposal.amount.value.normalize(), proposal.amount.currency)
    amount = likely_amount(arguments)
    if amount is None:
        return ""
    if amount.currency:
        return amount.written()
    currency = next((each.value for each in arguments if each.name == "currency" and each.is_short), "")
    return shorten(f"{amount.label} {amount.written()} {currency}", _LONGEST_PART)


def _telling(arguments: Sequence[Argument], display: ActionDisplay) -> list[str]:
    """One or two values that say what the action is done to."""
    party = counterparty_in(arguments, display)
    first = _brief(party) if party else place_of(arguments)
    kinds = (Kind.EMAIL_SUBJECT, Kind.SQL, Kind.SHELL)
    second = next((_brief(each) for each in arguments if each.kind in kinds), "")
    if first or second:
        return [first, second]
    amount = likely_amount(arguments)
    short = [each for each in arguments if each.is_short and each is not amount and each.name != "currency"]
    chosen = references_in(arguments) or [each for each in short if not is_secret(each.name)]
    chosen = chosen or [each for each in arguments if each.kind is Kind.CODE]
    return [_with_label(each) for each in chosen[:2]]


def _with_label(argument: Argument) -> str:
    """A value, after its label if it is a bare number, which alone would say nothing."""
    brief = _brief(argument)
    return shorten(f"{argument.label} {brief}", _LONGEST_PART) if re.fullmatch(r"[-\d.]+", brief) else brief


def _brief(argument: Argument) -> str:
    return shorten(MARKER.sub("", argument.written()), _LONGEST_PART)


def _value_named(name: str, proposal: Proposal, arguments: Sequence[Argument]) -> str:
    """What a title's placeholder stands for. One that the action does not take stays, so that the slip is seen."""
    if argument := next((each for each in arguments if each.name == name), None):
        return "" if argument.value is None else _brief(argument)
    if name == "amount":
        return amount_of(proposal, arguments)
    found = pick(proposal.action.args, name) if proposal.action else MISSING
    if found is MISSING and name.partition(".")[0] not in (proposal.edit_schema or {}).get("properties", ()):
        return f"{{{name}}}"
    return "" if found is MISSING or found is None else shorten(as_text(found), _LONGEST_PART)
