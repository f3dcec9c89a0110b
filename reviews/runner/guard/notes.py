"""What is remembered of each task of a thread's current step, and which of them may have acted."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ...domain.steps import UnfinishedStep
from ...domain.threads import Interrupt
from ...domain.values import Json, JsonObject
from .replies import Stored

_RUNS_AGAIN = (
    "This step has had an answer before. Whatever it is now told, even no, it runs again from its first line. "
    "Its tools are not called again, but anything else that it did on the earlier answer is repeated."
)


@dataclass(frozen=True)
class Note:
    """What the guard remembers of one task. It is stored as a dict of these fields, so a new one needs a default."""

    begun: JsonObject | None = None
    """Its latest start under an approval, as an `UnfinishedStep`. It is stored before any of the task's code runs."""
    parents: list[str] = field(default_factory=list)
    """The ids of the tasks that it runs inside."""
    within: list[str] = field(default_factory=list)
    """Their attempts, at the time of that start."""
    paused_on: list[str] = field(default_factory=list)
    """The interrupts at which that start came to rest."""
    is_at_breakpoint: bool = False
    """Whether it came to rest at a breakpoint, in a subgraph that it calls."""

    question: str = ""
    """The one of those that the task itself asks. The next four fields describe it."""
    answer_schema: JsonObject | None = None
    takes_any_text_as_yes: bool = False
    follows_an_answer: bool = False
    changed: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    """The interrupts whose answers it was not given."""

    replies: list[Stored] = field(default_factory=list)
    """Those of its chat models, and of the tools that it called after an answer."""
    subgraph: str = ""
    """The namespace of the last subgraph that it called."""
    subgraph_input: Json = None
    started: dict[str, int] | None = None
    """How often it started each tool and task before it paused."""
    route: list[JsonObject] = field(default_factory=list)
    """The functions that led to its question, if they could also pass it by."""
    unasked: list[str] = field(default_factory=list)
    """The interrupts that it passed by when it last ran."""
    set_aside: list[tuple[str, Any]] | None = None
    """What it wrote in a run in which it no longer asked."""

    def as_dict(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


def described(interrupt: Interrupt, notes: Mapping[str, Note]) -> Interrupt:
    """The interrupt, with what the guard saw when it was raised."""
    for note in notes.values():
        if interrupt.id in note.paused_on:
            withheld = (*interrupt.withheld, *note.withheld)
            interrupt = replace(interrupt, withheld=withheld, changed=(*interrupt.changed, *note.changed))
        if interrupt.id in note.unasked:
            interrupt = replace(interrupt, is_passed_by=True)
        if interrupt.id == note.question:
            interrupt = replace(
                interrupt,
                answer_schema=None if interrupt.response_schema else note.answer_schema,
                takes_any_text_as_yes=note.takes_any_text_as_yes,
                caveats=(_RUNS_AGAIN,) if note.follows_an_answer else (),
            )
    return interrupt


def unfinished_steps(
    notes: Mapping[str, Note], *, finished: Collection[str], waiting: Collection[str]
) -> Iterator[UnfinishedStep]:
    """The innermost tasks that began, and neither finished nor paused. `waiting` holds the live interrupts' ids."""
    cut_short = {
        note.begun["attempt"]: note
        for task_id, note in notes.items()
        if note.begun
        and not note.is_at_breakpoint
        and not any(each in finished for each in (task_id, *note.parents))
        and not any(each in waiting for each in note.paused_on)
    }
    outer = {attempt for note in cut_short.values() for attempt in note.within}
    for attempt, note in cut_short.items():
        if attempt not in outer:
            yield UnfinishedStep.model_validate(note.begun)
