"""A dialect reads one shape of interrupt into proposals, and writes decisions back. This module picks the dialect."""

from collections.abc import Sequence

from pydantic import ValidationError

from ..domain.mappings import AnswerMapping
from ..domain.proposals import DecisionType, Proposal
from ..domain.schemas import check_schema
from ..domain.threads import Cancel, Interrupt, Reply
from ..domain.values import MAX_DEPTH, canonical, depth_of, storable
from ..domain.words import shorten
from .base import Answer as Answer
from .base import Dialect
from .breakpoint import Breakpoint, MappedBreakpoint
from .drafts import in_current_draft
from .freeform import FreeForm
from .inbox import AgentInbox
from .mapped import Mapped
from .middleware import Batched, JavaScriptBatched, PerCall
from .native import Native
from .questions import Questions
from .typed import Typed
from .unreadable import Unreadable

MAX_PAYLOAD_BYTES = 1_000_000
MAX_PROPOSALS = 200
BARE = FreeForm.name
GATE = Native.name
BATCHED = (Batched.name, JavaScriptBatched.name, AgentInbox.name, Questions.name)
MAPPABLE = (FreeForm.name, Mapped.name)
MAPPED = (Mapped.name, MappedBreakpoint.name)
REMAPPABLE = (*MAPPED, FreeForm.name, Breakpoint.name)
"""The dialects of pauses that a new answer mapping could read otherwise."""

# The first match wins.
_DIALECTS: tuple[type[Dialect], ...] = (
    MappedBreakpoint,
    Breakpoint,
    Native,
    Batched,
    JavaScriptBatched,
    PerCall,
    AgentInbox,
    Questions,
    Typed,
    Mapped,
    FreeForm,
    Unreadable,
)


def mapping_for(interrupt: Interrupt, mappings: Sequence[AnswerMapping]) -> AnswerMapping | None:
    """The first mapping that fits the interrupt."""
    kind = MappedBreakpoint if interrupt.is_breakpoint else Mapped
    return next((mapping for mapping in mappings if kind(interrupt, mapping).matches()), None)


def read_interrupt(interrupt: Interrupt, mapping: AnswerMapping | None = None) -> tuple[str, list[Proposal]]:
    """Read an interrupt into a dialect's name and proposals. There is at least one, and each can be rejected."""
    if cause := _past_limits(interrupt):
        return Unreadable.name, Unreadable(interrupt, cause=cause).read()
    dialect = next(found for kind in _DIALECTS if (found := kind(interrupt, mapping)).matches())
    if interrupt.fault and not isinstance(dialect, Native):  # The gate refuses an answer that is not its own.
        return Unreadable.name, Unreadable(interrupt, cause=interrupt.fault).read()
    try:
        proposals = [_checked(proposal, interrupt) for proposal in dialect.read()]
        if len(proposals) > MAX_PROPOSALS:
            raise ValueError(f"it holds {len(proposals):,} requests, and the limit is {MAX_PROPOSALS}")
    except (ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RecursionError) as error:
        cause = f"The payload looks like the “{dialect.name}” dialect, but {_explain(error)}."
        return Unreadable.name, Unreadable(interrupt, cause=cause, whole=not interrupt.is_breakpoint).read()
    return dialect.name, proposals


def write_reply(name: str, interrupt: Interrupt, mapping: AnswerMapping | None, answers: Sequence[Answer]) -> Reply:
    dialect = _named(name)(interrupt, mapping)
    rejected = [place for place, answer in enumerate(answers) if answer.submission.type is DecisionType.REJECT]
    if rejected:
        proposals = dialect.read()
        if any(DecisionType.REJECT not in proposals[place].allowed for place in rejected):
            return Cancel()
    return dialect.write(answers)


def says_no(name: str, proposal: Proposal) -> bool:
    """Whether it is safe to tell the agent no without a person. An unknown outcome cannot be declined away."""
    return _named(name).can_say_no and DecisionType.REJECT in proposal.own_decisions and not proposal.reconciles


def _named(name: str) -> type[Dialect]:
    return next(kind for kind in _DIALECTS if kind.name == name)


def _past_limits(interrupt: Interrupt) -> str:
    if depth_of(interrupt.value) > MAX_DEPTH:
        return f"The payload is nested more than {MAX_DEPTH} levels deep."
    size = len(canonical(interrupt.value))
    if size > MAX_PAYLOAD_BYTES:
        return f"The payload is {size:,} bytes, and the limit is {MAX_PAYLOAD_BYTES:,}."
    return ""


def _checked(proposal: Proposal, interrupt: Interrupt) -> Proposal:
    schemas = {name: in_current_draft(getattr(proposal, name)) for name in ("edit_schema", "response_schema")}
    for schema in schemas.values():
        if schema is not None:
            check_schema(schema)
    editable = (proposal.edit_schema or {}).get("properties")
    allowed = tuple(kind for kind in DecisionType if kind in proposal.allowed and (editable or kind != "edit"))
    if not allowed:
        raise ValueError("it allows only an edit, and has nothing to edit")
    changes = {"allowed": allowed, "title": shorten(proposal.title, 200) or "Untitled", "caveats": interrupt.caveats}
    return proposal.model_copy(update=changes | schemas).with_reject()


def _explain(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        what = first["msg"].removeprefix("Value error, ")
        return storable(shorten(f"“{where}” is wrong: {what[:1].lower()}{what[1:]}" if where else what, 300))
    return storable(shorten(str(error), 300))
