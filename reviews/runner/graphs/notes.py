"""Keeping the guard's notes, and reading from them what a hosted thread's checkpoints do not say.

Notes are rows of LangGraph's `checkpoint_writes`, under a namespace that no graph can have. So whatever backs up,
searches, prunes or erases a thread's checkpoints does the same to them.
"""

from concurrent.futures import Future
from dataclasses import dataclass, field

from ..checkpoints.saver import Saver
from ..guard.notes import Note
from ..messages import NOTES

_NOT_A_RESULT = ("__interrupt__", "__resume__", "__error__")


@dataclass(frozen=True)
class Tasks:
    """What is stored of the tasks of the current step, at any depth. Each field is by task id."""

    notes: dict[str, Note] = field(default_factory=dict)
    asked: dict[str, list[str]] = field(default_factory=dict)
    """The ids of the interrupts that each last raised."""
    finished: set[str] = field(default_factory=set)
    handled: set[str] = field(default_factory=set)
    """Those that raised, and were given to the graph's own error handler."""

    @property
    def answered(self) -> set[str]:
        """Interrupts whose task has finished. The task that called it may still list them."""
        return {each for task_id in self.finished for each in self.asked.get(task_id, ())}


async def read_tasks(saver: Saver, *, since: str) -> Tasks:
    """Read what is stored of the current step's tasks. `since` is the root graph's latest checkpoint."""
    tasks = Tasks()
    for task_id, channel, kind, blob in await saver.worker.ask("task_writes", since):
        if channel == NOTES:
            tasks.notes[task_id] = Note(**saver.serde.loads_typed((kind, blob)))
        elif channel == "__interrupt__":
            tasks.asked[task_id] = [each.id for each in saver.serde.loads_typed((kind, blob))]
        elif channel == "__error_source_node__":
            tasks.handled.add(task_id)
        elif channel not in _NOT_A_RESULT:
            tasks.finished.add(task_id)
    return tasks


def save_note(saver: Saver, checkpoint_id: str, task_id: str, note: Note) -> Future[None]:
    """Have the worker save a note. It checks the thread's lease, so one that has lost it can begin no step."""
    stored = saver.serde.dumps_typed(note.as_dict())
    return saver.worker.request("put_note", checkpoint_id, task_id, stored)
