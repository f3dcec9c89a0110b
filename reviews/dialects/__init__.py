"""A dialect reads one shape of interrupt into proposals, and writes decisions back. This module picks the dialect."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError

from ..domain.files import MAX_BODY_FILE_BYTES, with_files_from, without_files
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
ONE_AT_A_TIME = (Native.name, FreeForm.name, Typed.name)
"""Dialects that never have a turn of several reviews, so that a page need not look for one."""
PER_CALL = PerCall.name
TOOL_CALLS = (Batched.name, JavaScriptBatched.name, PerCall.name)
"""The dialects in which a response takes the place of a tool's result."""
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
    return dialect.write([_with_files(answer, interrupt) for answer in answers])


def _with_files(answer: Answer, interrupt: Interrupt) -> Answer:
    """An edit holds a marker in the place of each file, as its review did. The agent gets its own files back."""
    given = answer.submission
    if given.args is None:
        return answer
    return replace(answer, submission=given.model_copy(update={"args": with_files_from(interrupt.value, given.args)}))


def says_no(name: str, proposal: Proposal) -> bool:
    """Whether it is safe to tell the agent no without a person. An unknown outcome cannot be declined away."""
    return _named(name).can_say_no and DecisionType.REJECT in proposal.own_decisions and not proposal.reconciles


def _named(name: str) -> type[Dialect]:
    return next(kind for kind in _DIALECTS if kind.name == name)


def _past_limits(interrupt: Interrupt) -> str:
    if depth_of(interrupt.value) > MAX_DEPTH:
        return f"The payload is nested more than {MAX_DEPTH} levels deep."
    return why_too_large(interrupt)


def why_too_large(interrupt: Interrupt) -> str:
    """Why a payload is too large to keep, or "". Its files have a limit of their own."""
    size = len(canonical(interrupt.value))
    if size <= MAX_PAYLOAD_BYTES:
        return ""
    bare_size = len(canonical(without_files(interrupt.value)))
    if bare_size > MAX_PAYLOAD_BYTES:
        return f"The payload is {bare_size:,} bytes, and the limit is {MAX_PAYLOAD_BYTES:,}."
    if size - bare_size > MAX_BODY_FILE_BYTES:
        return f"The payload’s files are {size - bare_size:,} bytes, and the limit is {MAX_BODY_FILE_BYTES:,}."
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
