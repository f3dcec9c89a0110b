"""Reading a hosted thread's state from its checkpoints and the guard's notes."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from langchain_core.runnables import RunnableConfig
from langgraph import types

from ...domain.threads import ThreadState
from .. import supersteps
from ..checkpoints.saver import Saver
from ..guard.notes import described, unfinished_steps
from ..guard.run import Paused
from . import snapshots
from .loading import Graph
from .notes import Tasks, read_tasks


@dataclass(frozen=True)
class Reading:
    state: ThreadState
    breakpoints: Sequence[str]
    """The checkpoint of each graph that truly stands at a breakpoint."""
    tasks: Tasks
    afresh: Collection[str] = ()

    def paused(self, *, waives_questions: bool) -> Paused:
        """Describe where the thread stands, as the guard needs it for the next run."""
        live = [each for each in self.state.interrupts if not (waives_questions and each.is_passed_by)]
        return Paused(
            checkpoint_at=self.state.checkpoint_at,
            waiting={
                each.id: types.Interrupt(each.raw, each.id, response_schema=each.response_schema)
                for each in live
                if not each.is_breakpoint
            },
            asked_by=self.tasks.asked,
            notes=self.tasks.notes,
            afresh=self.afresh,
            is_at_breakpoint=bool(self.state.breakpoint),
        )


async def read_thread(graph: Graph, config: RunnableConfig) -> Reading:
    saver = graph.checkpointer
    assert isinstance(saver, Saver)
    position = asyncio.wrap_future(saver.worker.request("position"))  # Asked now, to be answered with the next.
    snapshot = await graph.aget_state(config, subgraphs=True)
    since = snapshots.checkpoint_id(snapshot)
    tasks = await read_tasks(saver, since=since) if snapshot.tasks else Tasks()
    started = {task_id for task_id, note in tasks.notes.items() if note.begun}
    reader = snapshots.SuperstepReader(graph, saver, tasks.answered, started)
    root = await reader.read(graph, snapshot)
    state = supersteps.to_state(root, position=await position)
    waiting = {each.id for each in state.interrupts}
    state = replace(
        state,
        interrupts=tuple(described(each, tasks.notes) for each in state.interrupts),
        unfinished=tuple(unfinished_steps(tasks.notes, finished=tasks.finished | tasks.handled, waiting=waiting)),
    )
    current = {superstep.checkpoint_id for superstep in root.walk()}
    return Reading(state, [found for found in reader.breakpoints if found in current], tasks)
