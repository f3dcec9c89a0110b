"""The calls on a review's page, each with its form if the viewer holds it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ...core.access import reviews_for
from ...domain.decisions import check_submission
from ...domain.errors import Invalid
from ...domain.snapshots import Snapshot
from ...evidence.related import Duplicate
from ...models import Person, Receipt, Review
from ...web.evidence import ActionView
from ..draft_fields import VERSION, Fields, decision_in
from ..forms.calls import prefix_of, shared_checks
from ..forms.decision import CheckRow, DecisionForm, RejectionForm
from ..forms.stale_draft import StaleDraft, is_stale
from ..queries.cases import Case, case_of
from ..queries.turns import Turn, duplicates_for


@dataclass
class Call:
    review: Review
    snapshot: Snapshot
    action: ActionView
    number: int
    """Its place in the turn, from 1. A call that is alone has 0."""
    prefix: str
    case: Case | None
    """None if it is not the viewer's to open. Only what the agent asked for is shown of such a call."""
    form: DecisionForm | None = None
    """Set if it is decided on this page."""
    stale: StaleDraft | None = None
    kept_fields: list[tuple[str, str]] = field(default_factory=list)
    duplicates: list[Duplicate] = field(default_factory=list)


def calls_on_page(own: Case, turn: Turn, sent: dict[Review, Fields], viewer: Person, now: datetime) -> list[Call]:
    """The page's calls in the agent's order. Each form holds what has just been sent, or else the viewer's draft."""
    others = list(turn.others.select_related("team"))
    openable = set(reviews_for(viewer).filter(pk__in=[each.pk for each in others]).values_list("pk", flat=True))
    calls = []
    in_order = sorted([own.review, *others], key=lambda each: each.number) if others else [own.review]
    for number, review in enumerate(in_order, turn.first + 1 if turn.size > 1 else 0):
        case = own if review is own.review else None
        if review.pk in openable:
            case = case_of(review.pk, viewer, now)
        if case is None or (case.is_blind and case is not own):
            view = ActionView(own.review.pk, review.snapshot, has_marks=False)
            calls.append(Call(review, review.snapshot, view, number, prefix_of(review, own.review), case=None))
            continue
        current = case.review.current
        call = Call(case.review, current, ActionView(review.pk, current), number, prefix_of(review, own.review), case)
        if own.is_mine and case.is_mine:
            _give_form(call, case, sent.get(review, {}), beside=turn.beside)
        if not case.is_blind:
            call.duplicates = duplicates_for(case.review, viewer)
        calls.append(call)
    if any(call.stale for call in calls if call.case is own):  # That must be settled before anything is decided.
        for call in calls:
            call.form = None
    return calls


def _give_form(call: Call, case: Case, sent: Fields, *, beside: int) -> None:
    decision = decision_in(sent) or decision_in(case.draft.fields if case.draft else {})
    if is_stale(case.review, decision):
        stale = StaleDraft(case.review, decision)
        if stale.has_input:
            call.stale = stale
            call.kept_fields = _pairs(stale.fields)
            return
        decision = {}
    kept = {VERSION: [str(case.review.round)]}
    if case.can_only_be_rejected:
        # What the form does not show is sent back hidden, or it would be lost.
        shown = ("type", "checklist.", "message.reject", "reason.reject", "reply.reject")
        kept = {name: texts for name, texts in decision.items() if not name.startswith(shown)} | kept
    kind = RejectionForm if case.can_only_be_rejected else DecisionForm
    call.form = kind(case.review, decision or None, beside=beside)
    call.kept_fields = _pairs(kept)


def _pairs(fields: Fields) -> list[tuple[str, str]]:
    return [(name, text) for name, texts in fields.items() for text in texts]


def _held(calls: Sequence[Call]) -> list[tuple[Call, DecisionForm]]:
    """The calls that have a form, with the page's own first, as `posted_calls` has them."""
    return [(call, call.form) for call in sorted(calls, key=lambda call: bool(call.prefix)) if call.form]


def show_faults(calls: Sequence[Call]) -> None:
    """Put each fault of what was sent on its field. A call may be left undecided, but not all of them."""
    held = _held(calls)
    chosen = [(call, form) for call, form in held if form.type]
    for call, form in chosen or held[:1]:
        try:
            check_submission(form.submission(), call.snapshot)
        except Invalid as error:
            form.show(error.fields)


@dataclass(frozen=True)
class SharedCheck:
    name: str
    row: CheckRow


def checklist_of(calls: Sequence[Call]) -> list[SharedCheck]:
    """The checks of all the calls that are decided here, each once."""
    held = {call.review: (call, form) for call, form in _held(calls)}
    checks = []
    for asked in shared_checks(list(held)):
        call, form = held[asked.review]
        if asked.by is asked.review:
            row = next(row for row in form.checks if row.check.id == asked.check.id)
            checks.append(SharedCheck(call.prefix + asked.field, row))
    return checks


def faults_of(calls: Sequence[Call]) -> list[tuple[str, str]]:
    """Each fault, with the id of its field. One of a check that calls share is listed once."""
    held = {call.review: (call, form) for call, form in _held(calls)}
    places = {
        (asked.review, f"checklist.{asked.check.id}"): held[asked.by][0].prefix + asked.field
        for asked in shared_checks(list(held))
    }
    faults: dict[str, str] = {}
    for call, form in sorted(held.values(), key=lambda pair: pair[0].number):
        for name, text in form.errors.items():
            place = places.get((call.review, name))
            whose = f"{call.number}. {call.action.heading or call.review}: " if len(calls) > 1 and not place else ""
            faults.setdefault(place or call.prefix + name, whose + text)
    return list(faults.items())


def notes_of(calls: Sequence[Call]) -> list[Receipt]:
    """The history of all the calls. What was done to several at once is there once."""
    notes = (note for call in calls if call.case for note in call.case.notes)
    distinct = {(note.at, note.summary, note.actor_id, (note.content or {}).get("message")): note for note in notes}
    return sorted(distinct.values(), key=lambda note: note.sequence)
