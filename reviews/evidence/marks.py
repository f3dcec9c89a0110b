"""Where each argument's value came from. This is comparison, and nothing more: no model is asked."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ..domain.displays import ActionDisplay
from ..domain.files import MARKER
from ..domain.mappings import pick
from ..domain.proposals import Evidence, Proposal
from ..domain.snapshots import Mark, Snapshot
from ..domain.values import Json
from ..domain.words import shorten
from .arguments import argument_named, arguments_of, is_secret
from .fields import Field, fields_in
from .sources import MOST_FIELDS, Source, sources_in

Found = tuple[Source, Field]

_MOST_COMPARED = 1_000
_SHORTEST_TEXT = 4
_SMALLEST_NUMBER = 100
# An action may well set these to something new, or a result use them for another thing altogether.
_COMMON_NAMES = {"id", "name", "type", "kind", "status", "state", "title", "date", "note", "reason", "description"}


def marks_of(proposal: Proposal, display: ActionDisplay, sources: Sequence[Source]) -> tuple[Mark, ...]:
    if proposal.action is None:
        return ()
    records = [_record(piece, number) for number, piece in enumerate(proposal.evidence) if piece.kind == "record"]
    newest_first = [*sources, *records][::-1]
    tools = [source for source in newest_first if source.tool]
    messages = [source for source in newest_first if not source.tool]
    compared = _accounts_first(proposal, display)
    accounts: dict[bool, set[object]] = {True: set(), False: set()}
    for field in (each for each in compared if each.is_an_account):
        accounts[field.is_the_payers] |= field.forms
    marks = []
    for field in compared[:_MOST_COMPARED]:
        other_side = accounts[not field.is_the_payers] if field.is_an_account else set()
        marks += _marks_for(field, proposal.action.name, tools, messages, other_side)
    return tuple(marks)


def compared_paths(proposal: Proposal, display: ActionDisplay) -> set[str]:
    """The values that `marks_of` looks up. Nothing is known of any other."""
    return {field.at for field in _accounts_first(proposal, display)[:_MOST_COMPARED]} if proposal.action else set()


def _accounts_first(proposal: Proposal, display: ActionDisplay) -> list[Field]:
    """The values to compare, with accounts first so that no number of other fields can crowd one out."""
    return sorted(islice(_compared(proposal, display), MOST_FIELDS), key=lambda field: not field.is_an_account)


def marks_after_edit(before: Snapshot, edited: Proposal) -> tuple[Mark, ...]:
    """The marks of an edit. A value that it left alone keeps a contradiction from a message that was not kept."""
    sources = sources_in(before.conversation, first=before.earlier_messages)
    marks = marks_of(edited, before.display, sources)
    old, new = (proposal.action.args if proposal.action else {} for proposal in (before.proposal, edited))
    dropped = {f"message-{number}" for number in range(before.earlier_messages)}
    standing = [mark for mark in before.marks if mark.kind == "differs" and mark.place in dropped]
    return (*(mark for mark in standing if pick(old, mark.argument) == pick(new, mark.argument)), *marks)


def _record(piece: Evidence, number: int) -> Source:
    return Source(piece.title, f"evidence-{number}", piece.title, f"{piece.text}\n{piece.markdown}", piece.data)


def _compared(proposal: Proposal, display: ActionDisplay) -> Iterator[Field]:
    """The values that could have been looked up: not prose, code, files or secrets."""
    assert proposal.action is not None
    declared = {each.name: each for each in arguments_of(proposal, display)}
    for field in fields_in(proposal.action.args):
        if len(field.path) == 1:
            argument = declared[field.key]
        else:
            argument = argument_named(
                field.key, field.record if field.path[-1] == field.key else {field.key: field.value}
            )
        if argument.is_short and not is_secret(field.key) and not MARKER.search(str(field.value)):
            yield field


def _marks_for(
    argument: Field, action: str, tools: Sequence[Source], messages: Sequence[Source], other_side: set[object]
) -> list[Mark]:
    """A value that one record holds and another contradicts gets both marks, the contradiction first.

    `other_side` has the call's accounts at the other end of the payment, which contradict nothing.
    """
    if argument.is_an_account:  # A tool that only repeats the account that it was given does not vouch for it.
        tools = [each for each in tools if not (each.given & argument.forms and _has_only(each, argument))]
    agreeing = None
    differing = None
    for name in dict.fromkeys(source.tool for source in tools):
        candidates = _candidates(argument, [source for source in tools if source.tool == name])
        same = [(source, field) for source, field in candidates if field.holds(argument)]
        if same:
            agreeing = agreeing or _mark(argument, "same", same[0][0], same[0][1].at)
        if name != action:  # An earlier payment's other value is not worth a warning.
            differing = differing or _contradiction(argument, candidates, same, other_side)
    if argument.is_in_row and not argument.is_an_account:  # A table with a mark in each cell could not be read.
        return [differing] if differing else []
    if differing:
        return [differing, agreeing] if agreeing else [differing]
    found = agreeing or _found_anywhere(argument, tools, messages)
    return [found] if found else []


def _contradiction(
    argument: Field, candidates: Sequence[Found], same: Sequence[Found], other_side: set[object]
) -> Mark | None:
    """The mark for the first of one tool's fields that contradicts the argument. `same` are those that agree."""
    if argument.names <= _COMMON_NAMES or (same and not argument.is_an_account):
        return None
    # A supplier may have several accounts, and then any of them will do.
    agreeing_lists = {(id(field.record), field.key) for _, field in same}
    for source, field in candidates:
        is_other = (id(field.record), field.key) not in agreeing_lists and not field.forms & other_side
        if is_other and argument.is_like(field):
            # Where no row is the payee's, to quote one would make it seem so.
            is_one_of_many = field.is_in_row and len(candidates) > 1 and not source.in_common(field, argument)
            return _mark(argument, "differs", source, field.at, None if is_one_of_many else field.value)
    return None


def _has_only(source: Source, account: Field) -> bool:
    return all(field.holds(account) for row in (False, True) for field in source.named_like(account, "row", row))


def _candidates(argument: Field, results: Sequence[Source]) -> list[Found]:
    """One tool's fields of the argument's name, newest first.

    Where some are in a record about the same thing, such as the same supplier, only those count.
    """

    def named(by: str, entries: Iterable[object], among: Sequence[Source] = results) -> list[Found]:
        return [
            (source, field) for source in among for each in entries for field in source.named_like(argument, by, each)
        ]

    same = named("value", argument.forms)
    in_plain_text = named("row", (False,), [source for source in results if source.data is None])
    found = (*same, *named("beside", argument.neighbours), *in_plain_text)
    counts = {(source, field): source.in_common(field, argument) for source, field in found}
    if related := {pair: count for pair, count in counts.items() if count}:
        return _closest_in_each_table(related) if argument.is_an_account else _closest_and_newest(related, results)
    if argument.is_an_account:
        return same or named("row", (False, True))
    # A row of a table says nothing about another row, or about the whole.
    return same or ([] if argument.is_in_row else named("row", (False,)))


def _closest_in_each_table(related: dict[Found, int]) -> list[Found]:
    """An invoice shares more with its payment than the supplier's record does, and must not hide that record."""
    most: dict[object, int] = {}
    for (source, field), count in related.items():
        most[source, field.column] = max(count, most.get((source, field.column), 0))
    return [(source, field) for (source, field), count in related.items() if count == most[source, field.column]]


def _closest_and_newest(related: dict[Found, int], results: Sequence[Source]) -> list[Found]:
    most = max(related.values())
    closest = [pair for pair, count in related.items() if count == most]
    newest = min((source for source, _ in closest), key=results.index)
    return [(source, field) for source, field in closest if source is newest]


def _found_anywhere(argument: Field, tools: Sequence[Source], messages: Sequence[Source]) -> Mark | None:
    if not _is_distinctive(argument):
        return None
    for source in (*tools, *messages):
        if (at := source.place_of(argument)) is not None:
            return _mark(argument, "same" if source.tool else "said", source, at)
    # With no result to compare it with, or only an "OK", that would be true of everything.
    has_looked_up = any(source.is_a_lookup for source in tools)
    return Mark(argument=argument.at, kind="nowhere") if has_looked_up or argument.is_an_account else None


def _is_distinctive(argument: Field) -> bool:
    """Whether finding the value somewhere means anything. A 5 or a "yes" is everywhere, and a sentence nowhere."""
    value = argument.value
    if isinstance(value, str):
        return len(value.strip()) >= _SHORTEST_TEXT and (argument.is_iban or len(value.split()) <= 5)
    return bool(abs(value) >= _SMALLEST_NUMBER or value != int(value))


def _mark(argument: Field, kind: str, source: Source, at: str, other: Json = None) -> Mark:
    other = shorten(other, 120) if isinstance(other, str) else other
    title = shorten(source.title, 60)
    return Mark(argument=argument.at, kind=kind, source=title, place=source.place, at=at, other=other)
