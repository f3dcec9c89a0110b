"""A review's evidence and its action, arranged for a page: cards of messages, rows of arguments, and their marks."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from ..attachments.queries import Viewer, first_view
from ..core.viewer import number_style
from ..domain.displays import Kind
from ..domain.files import MARKER, Attachment
from ..domain.messages import Message
from ..domain.proposals import Evidence
from ..domain.snapshots import Mark, Snapshot
from ..domain.values import Json, JsonObject, as_text
from ..domain.words import label, shorten
from ..evidence.arguments import CODE_KINDS, Argument, argument_named, arguments_of, is_secret, is_valid_iban
from ..evidence.titles import place_of
from .markup import visible
from .values import Row, Values


@dataclass(frozen=True)
class Said:
    """A message that is not a tool's result."""

    message: Message
    place: str
    text: SafeString
    calls: list[tuple[str, SafeString]]
    """Its calls that are shown nowhere else."""


@dataclass(frozen=True)
class Card:
    """A tool's result, or else the messages between two results."""

    said: list[Said] = field(default_factory=list)
    result: Message | None = None
    title: str = ""
    anchors: list[str] = field(default_factory=list)
    html: SafeString | None = None
    called_with: SafeString | None = None


@dataclass(frozen=True)
class Piece:
    evidence: Evidence
    anchors: list[str]
    data: SafeString | None


def file_links(review_id: UUID | None, attachments: Iterable[Attachment]) -> dict[str, SafeString]:
    if review_id is None:
        return {}
    link = '<a class="file" href="{}" target="_blank">{}</a>'
    return {
        each.digest: format_html(link, reverse("file", args=[review_id, each.digest]), visible(each.name))
        for each in attachments
    }


def anchor_of(mark: Mark) -> str:
    return f"{mark.place}-{zlib.crc32(mark.at.encode()):x}" if mark.at else mark.place


class EvidenceView:
    """The evidence of one or several calls of a turn. They share all but what each one's proposal holds."""

    def __init__(self, review_id: UUID | None, snapshots: Sequence[Snapshot], *, others: Sequence[JsonObject] = ()):
        """`others` are further calls that the page shows, each as its name and its arguments."""
        self._review_id = review_id
        self.snapshot = snapshots[0]
        self._snapshots = snapshots
        self._values = Values(files=file_links(review_id, self.snapshot.attachments))
        actions = (each.proposal.action for each in snapshots)
        self._shown_calls = [*others, *(action.as_json() for action in actions if action)]

    def viewer(self) -> Viewer | None:
        return first_view(self._review_id, self.snapshot.attachments) if self._review_id else None

    def cards(self) -> Iterator[Card]:
        conversation = self.snapshot.conversation
        answered = [{"name": each.name, "args": each.args} for each in conversation if each.type == "tool"]
        said: list[Said] = []
        for number, message in enumerate(conversation, self.snapshot.earlier_messages):
            place = f"message-{number}"
            if message.type == "tool":
                yield from [Card(said)] if said else []
                yield self._result(message, place)
                said = []
                continue
            calls = [call for call in message.tool_calls if call not in answered and call not in self._shown_calls]
            if message.content.strip() or calls:
                shown = [(call["name"], self._values.html(call["args"])) for call in calls]
                said.append(Said(message, place, self._values.text(message.content), shown))
        yield from [Card(said)] if said else []

    def _result(self, message: Message, place: str) -> Card:
        data = message.data
        html, anchors = self._with_anchors(message.content if data is None else data, place)
        args = message.args if isinstance(message.args, dict) else {}
        first = argument_named(next(iter(args)), args) if args else None
        is_in_title = bool(first and first.is_short and not is_secret(first.name))
        title = label(message.name or "tool")
        if first and is_in_title:
            title += f" · {shorten(MARKER.sub('', first.written()), 60)}"
        called_with = self._values.html(message.args) if message.args and (len(args) > 1 or not is_in_title) else None
        return Card(result=message, title=title, anchors=anchors, html=html, called_with=called_with)

    def pieces(self) -> list[Piece]:
        """The first call's evidence, then whatever else the others have."""
        own = self.snapshot.proposal
        places = {id(piece): f"evidence-{number}" for number, piece in enumerate(own.evidence)}
        shown = list(own.other_evidence)
        for other in self._snapshots[1:]:
            shown += [piece for piece in other.proposal.evidence if piece not in shown]
        pieces = []
        for piece in shown:
            html, anchors = self._with_anchors(piece.data, places.get(id(piece), ""))
            pieces.append(Piece(piece, anchors, None if piece.data is None else html))
        return pieces

    def state(self) -> SafeString | None:
        return self._values.html(self.snapshot.state) if self.snapshot.state else None

    def _with_anchors(self, value: Json, place: str) -> tuple[SafeString, list[str]]:
        """A value with an id on each field that a mark links to, and the ids that its card must have instead."""
        marks = (mark for each in self._snapshots for mark in each.marks if place and mark.place == place)
        anchors = {mark.at: anchor_of(mark) for mark in marks if mark.at}
        html = replace(self._values, anchors=anchors).html(value)
        missing = [anchor for anchor in anchors.values() if f' id="{anchor}"' not in html]
        return html, [place, *missing] if place else []


@dataclass(frozen=True)
class ArgumentRow:
    row: Row
    marks: SafeString
    is_amount: bool


class ActionView:
    """A proposal's action, as rows of arguments with their marks."""

    def __init__(self, review_id: UUID | None, snapshot: Snapshot, *, has_marks: bool = True) -> None:
        self._snapshot = snapshot
        self._files = file_links(review_id, snapshot.attachments)
        self._arguments = arguments_of(snapshot.proposal, snapshot.display)
        self._marks = snapshot.marks if has_marks else ()

    @property
    def heading(self) -> str:
        action = self._snapshot.proposal.action
        has_code = any(each.kind in CODE_KINDS for each in self._arguments)
        parts = (label(action.name) if action else "", place_of(self._arguments) if has_code else "")
        return " · ".join(filter(None, parts))

    @property
    def is_email(self) -> bool:
        return any(each.kind is Kind.EMAIL_BODY for each in self._arguments)

    def rows(self) -> list[ArgumentRow]:
        proposal = self._snapshot.proposal
        is_only_a_question = "approve" not in proposal.allowed and proposal.question
        arguments = [
            each
            for each in self._arguments
            if each.name not in proposal.documents and not (is_only_a_question and each.value == proposal.question)
        ]
        by_path = defaultdict(list)
        for mark in self._marks:
            by_path[mark.argument].append(mark)
        notes = {path: self._html_of(marks) for path, marks in by_path.items()}
        # A plain argument's marks have a column. Those of a value inside one follow the value.
        beside = {each.name: notes.pop(each.name) for each in arguments if each.is_short and each.name in notes}
        rows = Values(files=self._files, notes=notes).rows(arguments)
        return [ArgumentRow(row, beside.get(row.name, mark_safe("")), row.kind is Kind.MONEY) for row in rows]

    def _html_of(self, marks: Sequence[Mark]) -> SafeString:
        shown = [{"mark": mark, "anchor": self._link_for(mark), "other": self._other(mark)} for mark in marks]
        return render_to_string("queue/review/marks.html", {"marks": shown})

    def _link_for(self, mark: Mark) -> str:
        """The id of the mark's place, or "" if that message came before those kept."""
        kind, _, number = mark.place.partition("-")
        return "" if kind == "message" and int(number) < self._snapshot.earlier_messages else anchor_of(mark)

    def _other(self, mark: Mark) -> str:
        """The value that differs, as its card shows it. An IBAN is whole, since it may differ by one digit."""
        if is_valid_iban(mark.other):
            return Argument("", "", Kind.IBAN, mark.other).written()
        name = mark.at.rpartition(".")[2]
        other = argument_named(name, {name: mark.other})
        return shorten(other.written(number_style()) if other.is_short else as_text(mark.other), 60)
