"""Where each argument's value came from. This is comparison, and nothing more: no model is asked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice

from ..domain.displays import ActionDisplay
from ..domain.files import MARKER
from ..domain.mappings import pick
from ..domain.messages import Message
from ..domain.proposals import Evidence, Proposal
from ..domain.snapshots import Mark, Snapshot
from ..domain.values import Json, strings_in
from ..domain.words import label, shorten
from .arguments import argument_named, arguments_of, is_secret
from .fields import IBAN, Field, fields_in, has_words, ibans_in, numbers_in

_MOST_COMPARED = 1_000
_MOST_ALIKE = 20
_MOST_FIELDS = 20_000
_MOST_CHARACTERS = 500_000
_SHORTEST_TEXT = 4
_LONGEST_ACKNOWLEDGEMENT = 30
_SMALLEST_NUMBER = 100
# An action may well set these to something new, or a result use them for another thing altogether.
_COMMON_NAMES = {"id", "name", "type", "kind", "status", "state", "title", "date", "note", "reason", "description"}


@dataclass(frozen=True, eq=False)
class Source:
    """A tool's result, a record or a message."""

    title: str
    place: str
    tool: str
    """The name of the tool or the record. Empty for what someone merely said."""
    text: str
    data: Json = None

    @cached_property
    def fields(self) -> list[Field]:
        if self.data is None:
            return list(ibans_in(self.prose))
        return list(islice(fields_in(self.data), _MOST_FIELDS))

    @cached_property
    def index(self) -> dict[tuple[str, str, object], list[Field]]:
        """Its fields under each of their names: all of them, those with a value, and those beside a text."""
        found = defaultdict(list)
        for field in self.fields:
            for name in field.names:
                found[name, "row", field.is_in_row].append(field)
                for form in field.forms:
                    found[name, "value", form].append(field)
                for text in field.neighbours:
                    found[name, "beside", text].append(field)
        return found

    @cached_property
    def by_value(self) -> dict[object, Field]:
        fields = [*self.fields, *(ibans_in(self.prose) if self.data is not None else ())]
        return {form: field for field in reversed(fields) for form in field.forms}

    @cached_property
    def prose(self) -> str:
        return "\n".join([self.text, *strings_in(self.data)])[:_MOST_CHARACTERS]

    @cached_property
    def numbers(self) -> set[Decimal]:
        return numbers_in(self.prose)

    @property
    def is_a_lookup(self) -> bool:
        """Whether it is all that a tool found. A record is only what its agent's author chose to show."""
        has_substance = self.data is not None or len(self.text) > _LONGEST_ACKNOWLEDGEMENT
        return has_substance and self.place.startswith("message")

    def named_like(self, argument: Field, by: str, wanted: object) -> list[Field]:
        """Its first few fields that have the argument's name, and this entry in the index."""
        names = {IBAN} if argument.is_iban else argument.names
        lists = (self.index.get((name, by, wanted), [])[:_MOST_ALIKE] for name in sorted(names))
        return list(dict.fromkeys(field for fields in lists for field in fields))

    def place_of(self, argument: Field) -> str | None:
        """Where it holds this value under any name, or in its text. None if it does not."""
        if field := next((self.by_value[form] for form in argument.forms if form in self.by_value), None):
            return field.at
        if isinstance(argument.value, str) and has_words(self.prose, argument.value.strip()):
            return ""
        is_a_number = any(isinstance(form, Decimal) for form in argument.forms)
        return "" if is_a_number and argument.forms & self.numbers else None


def sources_in(conversation: Sequence[Message], *, first: int = 0) -> list[Source]:
    """What people wrote and what tools returned, oldest first. The agent's own words prove nothing."""
    sources = []
    for number, message in enumerate(conversation, first):
        place = f"message-{number}"
        if message.type == "tool" and not message.is_error:
            name = message.name or "a tool"
            data = message.data
            sources.append(Source(label(name), place, name, message.content if data is None else "", data))
        elif message.type in ("human", "system"):
            sources.append(Source("a message", place, "", message.content))
    return sources


def marks_of(proposal: Proposal, display: ActionDisplay, sources: Sequence[Source]) -> tuple[Mark, ...]:
    if proposal.action is None:
        return ()
    records = [_record(piece, number) for number, piece in enumerate(proposal.evidence) if piece.kind == "record"]
    newest_first = [*sources, *records][::-1]
    tools = [source for source in newest_first if source.tool]
    messages = [source for source in newest_first if not source.tool]
    # Accounts first, so that no number of other fields can crowd one out.
    compared = sorted(islice(_compared(proposal, display), _MOST_FIELDS), key=lambda field: not field.is_an_account)
    action = proposal.action.name
    return tuple(mark for field in compared[:_MOST_COMPARED] for mark in _marks_for(field, action, tools, messages))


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


def _marks_for(argument: Field, action: str, tools: Sequence[Source], messages: Sequence[Source]) -> list[Mark]:
    """A value that one tool holds and another contradicts gets both marks, the contradiction first."""
    agreeing = None
    differing = None
    for name in dict.fromkeys(source.tool for source in tools):
        candidates = _candidates(argument, [source for source in tools if source.tool == name])
        same = next(((source, field) for source, field in candidates if field.holds(argument)), None)
        if same:
            agreeing = agreeing or _mark(argument, "same", same[0], same[1].at)
        elif candidates and _could_contradict(argument, candidates[0][1], is_own_result=name == action):
            source, field = candidates[0]
            differing = differing or _mark(argument, "differs", source, field.at, field.value)
    if argument.is_in_row and not argument.is_an_account:  # A table with a mark in each cell could not be read.
        return [differing] if differing else []
    if differing:
        return [differing, agreeing] if agreeing else [differing]
    found = agreeing or _found_anywhere(argument, tools, messages)
    return [found] if found else []


def _candidates(argument: Field, results: Sequence[Source]) -> list[tuple[Source, Field]]:
    """One tool's fields of the argument's name, newest first.

    Where some are in a record about the same thing, such as the same supplier, only the newest of those count.
    """

    def named(by: str, entries: Iterable[object]) -> list[tuple[Source, Field]]:
        return [
            (source, field) for source in results for each in entries for field in source.named_like(argument, by, each)
        ]

    same = named("value", argument.forms)
    others = named("beside", argument.neighbours)
    shared = {pair: len(pair[1].neighbours & argument.neighbours) for pair in (*same, *others)}
    if most := max(shared.values(), default=0):
        related = [pair for pair, count in shared.items() if count == most]
        newest = min((source for source, _ in related), key=results.index)
        return [(source, field) for source, field in related if source is newest]
    if argument.is_an_account:
        return same or named("row", (False, True))
    # A row of a table says nothing about another row, or about the whole.
    return same or ([] if argument.is_in_row else named("row", (False,)))


def _could_contradict(argument: Field, field: Field, *, is_own_result: bool) -> bool:
    """Whether another value in this field is worth a warning. An earlier payment's is not."""
    return not is_own_result and not argument.names <= _COMMON_NAMES and argument.is_like(field)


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
