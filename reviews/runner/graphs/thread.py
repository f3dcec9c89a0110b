"""One thread of one graph. Each public coroutine is a call that the worker can make."""

import asyncio
import copy
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphRecursionError
from langgraph.runtime import RunControl
from langgraph.types import Command

from ...domain.steps import EFFECT, USUAL_STEP_LIMIT, RunTerms
from ...domain.threads import Checkpoint, Edge, Proceed, Resume, ThreadState
from ...domain.values import Json, JsonObject, restore
from ..checkpoints.saver import Saver
from ..checkpoints.serializer import serializer_for
from ..guard import hooks
from ..guard.cache import GuardedCache
from ..guard.run import GUARD, Guard, Paused
from ..link import Worker
from ..messages import TAG, Fault, GraphInfo, Opening
from . import snapshots, state_edits, sync_middleware
from .callbacks import RunCallbacks
from .events import Events
from .failures import CallFailed
from .introspection import describe_graph
from .loading import Graph, build
from .notes import save_note
from .reading import Reading, read_thread
from .stand_ins import with_own_values, with_stand_ins
from .store import open_store
from .tool_calls import keep_calls_apart

_CUT_SHORT = "Its runner or its worker stopped while it ran."

keep_calls_apart()
hooks.install()
sync_middleware.install()


class GraphThread:
    def __init__(
        self, opening: Opening, worker: Worker, loop: asyncio.AbstractEventLoop, resources: AsyncExitStack
    ) -> None:
        self._opening = opening
        self._worker = worker
        self._resources = resources
        self._built: Graph | None = None
        self._control = RunControl()
        self._reading: Reading | None = None
        """Kept until the thread next runs. Only the holder of its lease can change it."""
        self.terms = RunTerms()
        self.events = Events(opening, worker, loop)
        self.callbacks = RunCallbacks(self.events, is_traced=opening.is_traced)

    def drain(self) -> None:
        self._control.request_drain()

    async def _graph(self) -> Graph:
        if self._built is None:
            opening = self._opening
            store = await open_store(opening.source, self._worker)
            built = await build(opening, config=self._config(), store=store, resources=self._resources)
            # Pregel.copy() would drop the allow-list that LangGraph derives from the state's own types.
            self._built = copy.copy(built)
            self._built.checkpointer = Saver(self._worker, built, serde=serializer_for(opening.source))
            self._built.store = store
        return self._built

    def _config(self, tag: str = "") -> RunnableConfig:
        # Never pin a checkpoint_id here: that replays the step, and pays twice.
        ours = {"thread_id": self._opening.thread_id, "graph_id": self._opening.source.name}
        return {"configurable": self._opening.configurable | ours, "metadata": {TAG: tag} if tag else {}}

    def _step_limit(self, graph: Graph) -> int:
        own = (graph.config or {}).get("recursion_limit")
        return min((int(limit) for limit in (own, self._opening.step_limit) if limit), default=USUAL_STEP_LIMIT)

    def _context(self, graph: Graph) -> object:
        """The thread's context or else, as on an Agent Server, the graph's own if all of its fields have defaults."""
        if self._opening.context is not None:
            return self._opening.context
        with suppress(Exception):
            return graph.context_schema() if graph.context_schema else None
        return None

    async def _invoke(self, value: object, tag: str, paused: Paused) -> None:
        graph = copy.copy(await self._graph())
        saver = graph.checkpointer
        assert isinstance(saver, Saver)
        effects = {action for node in graph.nodes.values() if (action := (node.metadata or {}).get(EFFECT))}
        guard = Guard(self.terms, paused, partial(save_note, saver), saver.serde, self.events.is_listened_to, effects)
        graph.cache = graph.cache and GuardedCache(graph.cache, guard)
        config = self._config(tag)
        config["configurable"][GUARD] = guard
        config["recursion_limit"] = self._step_limit(graph)
        config["callbacks"] = [self.callbacks]
        self._reading = None
        try:
            await graph.ainvoke(value, config, durability="sync", context=self._context(graph), control=self._control)
        except GraphRecursionError:
            cause = f"The run passed its limit of {config['recursion_limit']} steps."
            raise CallFailed(Fault.STEP_LIMIT, cause) from None
        if guard.stopped_by:  # A node has caught it.
            raise guard.stopped_by

    async def _read(self) -> Reading:
        if self._reading is None or not self._opening.to_run:
            self._reading = await read_thread(await self._graph(), self._config())
        return self._reading

    async def _ready_to_go_on(self) -> Paused:
        """Prepare the next run. It fails unless a person has looked into each step that was cut short."""
        reading = await self._read()
        for step in reading.state.unfinished if self.terms.is_acting else ():
            if step.attempt not in self.terms.findings:
                raise CallFailed(Fault.MAY_HAVE_ACTED, f"It raised {step.error}" if step.error else _CUT_SHORT)
        return reading.paused(waives_questions=self.terms.waives_questions)

    async def describe(self) -> GraphInfo:
        return describe_graph(await self._graph())

    async def state(self) -> ThreadState:
        state = (await self._read()).state
        interrupts = tuple(replace(each, raw=with_stand_ins(each.raw)) for each in state.interrupts)
        return replace(state, interrupts=interrupts, unfinished=state.unfinished if self.terms.is_acting else ())

    async def history(self, limit: int) -> list[Checkpoint]:
        entries = []
        async for snapshot in (await self._graph()).aget_state_history(self._config(), limit=limit):
            entries.append(snapshots.to_checkpoint(snapshot))
            await asyncio.sleep(0)  # A long history must not keep other runs waiting.
        return entries[::-1]

    async def edges(self) -> list[Edge]:
        drawing = await (await self._graph()).aget_graph()
        lone = [Edge("__start__", node) for node in drawing.nodes]
        return [Edge(edge.source, edge.target, edge.conditional) for edge in drawing.edges] or lone

    async def start(self, value: Json, tag: str) -> None:
        await self._invoke(value, tag, Paused())

    async def reply(self, interrupt_id: str, reply: Resume | Proceed, tag: str) -> None:
        paused = await self._ready_to_go_on()
        interrupt = (await self._read()).state.find(interrupt_id)
        assert interrupt is not None, "the worker has just read it, under the same lease"
        if isinstance(reply, Resume):
            # By id: a bare resume would answer whatever question happens to be next.
            answer = with_own_values(reply.value, interrupt.raw)
            await self._invoke(Command(resume={interrupt_id: answer}), tag, paused)
        elif reply.changes or reply.updates:
            changes = with_own_values(reply.changes, interrupt.raw)
            await self._proceed_as_edited(replace(reply, changes=changes), tag, paused)
        else:
            await self._invoke(None, tag, paused)

    async def _proceed_as_edited(self, reply: Proceed, tag: str, paused: Paused) -> None:
        graph = await self._graph()
        approved = (await self._read()).state
        values = state_edits.values_to_write(graph, reply, approved.values)
        self._reading = None
        unwritten = await state_edits.write_and_reroute(graph, self._config(tag), values)
        unapproved = set((await self._read()).state.waits_at) - set(approved.waits_at)
        if not snapshots.any_of(graph.interrupt_before_nodes, unapproved):  # Else the new route gets its own review.
            await self._invoke(Command(update=unwritten) if unwritten else None, tag, paused)

    async def carry_on(self, tag: str, approved: str = "") -> None:
        """Run on with no answer. `approved` is the position up to which breakpoints may be passed."""
        reading = await self._read()
        if reading.state.lost:
            raise CallFailed(Fault.GRAPH_CHANGED, reading.state.lost[0])
        paused = await self._ready_to_go_on()
        if not reading.state.breakpoint or all(found <= approved for found in reading.breakpoints):
            await self._invoke(None, tag, paused)

    async def ask_again(self, tag: str) -> None:
        reading = await self._read()
        stuck = {found.id for found in reading.state.interrupts if found.is_stuck}
        self._reading = replace(reading, afresh=stuck)
        await self._worker.ask("delete_stuck_answers")
        await self.carry_on(tag)

    async def carry_on_changed(self, changes: JsonObject, tag: str) -> None:
        """Replace these values of the state, and run on."""
        graph = await self._graph()
        if changes:
            before = (await graph.aget_state(self._config())).values
            typed = {key: restore(value, before.get(key)) for key, value in changes.items()}
            await graph.aupdate_state(self._config(tag), state_edits.replacing(graph, typed))
        self._reading = None
        await self.carry_on(tag)
