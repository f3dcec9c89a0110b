"""Running a hosted agent's thread on the Postgres checkpointer."""

import asyncio
import copy
import logging
from collections.abc import Coroutine, Iterator, Mapping
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from django.conf import settings
from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphDrained, GraphRecursionError
from langgraph.runtime import RunControl
from langgraph.types import Command

from ...domain.errors import describe_error
from ...domain.steps import RunTerms
from ...domain.threads import Checkpoint, Edge, Interrupt, Proceed, Resume, RunAttempt, ThreadState
from ...domain.values import Json, JsonObject, restore, storable
from ...gate.acting import EFFECT
from ...models import Trouble
from .. import database, draining
from ..base import Drained, GraphChanged, MayHaveActed, QuestionPassedBy, RunFailed, TrialStopped, Unreachable
from ..checkpoints import tables
from ..checkpoints.serializer import ProjectSerializer, UnreadableValue
from ..configfiles import GraphSource
from ..graph_errors import frames_of, is_transient, where_raised
from ..guard import exceptions, hooks
from ..guard.cache import GuardedCache
from ..guard.run import GUARD, Guard, Paused
from ..loop import OutOfTime, wait_for
from . import snapshots, state_edits
from .callbacks import RunCallbacks
from .loading import BrokenGraph, Graph, build
from .notes import save_note
from .reading import Reading, read_thread
from .tool_calls import keep_calls_apart

T = TypeVar("T")

_WORKER_STOPPED = "The worker stopped, or lost its database, while it ran."
_GATE_PACKAGES = ("reviews.gate", "reviews.domain.proposals")

logger = logging.getLogger(__name__)

keep_calls_apart()
hooks.install()


@contextmanager
def open_thread(source: GraphSource, thread_id: str, *, lock: str | None = None) -> Iterator["HostedThread"]:
    """Open a thread on a connection of its own: to run it if a lock is named, and otherwise to read it."""
    with (
        database.borrow(lock=lock) as connection,
        closing(HostedThread(source, thread_id, connection, to_run=lock is not None)) as thread,
    ):
        yield thread


class HostedThread:
    def __init__(self, source: GraphSource, thread_id: str, connection: database.Connection, *, to_run: bool) -> None:
        self._source = source
        self._id = thread_id
        self._connection = connection
        self._to_run = to_run
        self._graph: Graph | None = None
        self._resources = AsyncExitStack()
        self._callbacks = RunCallbacks()
        self._terms = RunTerms()
        self._reading: Reading | None = None
        """Kept until the thread next runs. Only the holder of the lock can change it."""

    async def graph(self) -> Graph:
        if self._graph is None:
            store = await database.get_store()
            built = await build(
                self._source,
                config=self._config(),
                store=store,
                to_run=self._to_run,
                resources=self._resources,
            )
            saver = snapshots.Saver(self._connection, serde=_serializer_for(self._source))
            saver.read_enums_of(built)
            # Pregel.copy() would drop the allow-list that LangGraph derives from the state's own types.
            self._graph = copy.copy(built)
            self._graph.checkpointer = saver
            self._graph.store = store
        return self._graph

    def close(self) -> None:
        with suppress(Exception):  # The run's result is already stored; a factory's clean-up cannot undo it.
            wait_for(self._resources.aclose(), seconds=database.WAIT_SECONDS)

    def follow(self, terms: RunTerms) -> None:
        self._terms = terms

    def tokens_used(self) -> Mapping[tuple[str, str], int]:
        return self._callbacks.finish()

    def _config(self, tag: str = "") -> RunnableConfig:
        # Never pin a checkpoint_id here: that replays the step, and pays twice.
        return {
            "configurable": {"thread_id": self._id, "graph_id": self._source.name},
            "metadata": {tables.TAG: tag} if tag else {},
        }

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        limit = settings.MEREHAVEN_TIME_LIMIT_SECONDS
        try:
            return wait_for(work, seconds=limit)
        except RunFailed:
            raise
        except GraphDrained:
            raise Drained from None
        except exceptions.GuardStop as reason:
            raise _as_run_error(reason) from None
        except OutOfTime:
            raise RunFailed(Trouble.TIME_LIMIT, f"The run passed its time limit of {limit} seconds.") from None
        except GraphRecursionError:
            raise RunFailed(Trouble.STEP_LIMIT, f"The run passed its limit of {self._step_limit} steps.") from None
        except UnreadableValue as error:
            raise RunFailed(Trouble.RAISED, storable(str(error))) from error
        except BrokenGraph as error:
            raise RunFailed(Trouble.RAISED, str(error), transient=is_transient(error)) from error
        except (Exception, SystemExit) as error:
            if self._connection.broken or self._connection.closed:
                raise Unreachable("The connection to the database was lost.") from error
            logger.warning("Thread %s of %s raised %s", self._id, self._source.name, frames_of(error))
            raise RunFailed(Trouble.RAISED, _describe_failure(error), transient=is_transient(error)) from error

    @property
    def _step_limit(self) -> int:
        own = (self._graph.config or {}).get("recursion_limit") if self._graph else None
        return int(min(own or settings.MEREHAVEN_STEP_LIMIT, settings.MEREHAVEN_STEP_LIMIT))

    async def _invoke(self, value: object, tag: str, paused: Paused) -> None:
        graph = copy.copy(await self.graph())
        saver = graph.checkpointer
        assert isinstance(saver, snapshots.Saver)
        save = partial(save_note, saver, asyncio.get_running_loop(), self._id)
        effects = {action for node in graph.nodes.values() if (action := (node.metadata or {}).get(EFFECT))}
        guard = Guard(self._terms, paused, save, saver.serde, effects)
        graph.cache = graph.cache and GuardedCache(graph.cache, guard)
        config = self._config(tag)
        config["configurable"][GUARD] = guard
        config["recursion_limit"] = self._step_limit
        config["callbacks"] = [self._callbacks]
        control = RunControl()
        self._reading = None
        with draining.running(control.request_drain, is_acting=self._terms.is_acting):
            await graph.ainvoke(value, config, durability="sync", context=_default_context(graph), control=control)
        if guard.stopped_by:  # A node has caught it.
            raise guard.stopped_by

    async def _read(self) -> Reading:
        if self._reading is None or not self._to_run:
            self._reading = await read_thread(await self.graph(), self._config())
        return self._reading

    async def _state(self) -> ThreadState:
        state = (await self._read()).state
        return state if self._terms.is_acting else replace(state, unfinished=())

    async def _ready_to_go_on(self) -> Paused:
        """Prepare the next run. Raises MayHaveActed unless a person has looked into each step that was cut short."""
        for step in (await self._state()).unfinished:
            if step.attempt not in self._terms.findings:
                raise MayHaveActed(f"It raised {step.error}" if step.error else _WORKER_STOPPED)
        return (await self._read()).paused(waives_questions=self._terms.waives_questions)

    def state(self) -> ThreadState:
        return self._wait(self._state())

    def history(self, limit: int) -> list[Checkpoint]:
        async def read() -> list[Checkpoint]:
            found = (await self.graph()).aget_state_history(self._config(), limit=limit)
            return [snapshots.to_checkpoint(snapshot) async for snapshot in found][::-1]

        return self._wait(read())

    def edges(self) -> list[Edge]:
        async def read() -> list[Edge]:
            drawing = await (await self.graph()).aget_graph()
            lone = [Edge("__start__", node) for node in drawing.nodes]
            return [Edge(edge.source, edge.target, edge.conditional) for edge in drawing.edges] or lone

        return self._wait(read())

    def start(self, value: Json, *, tag: str) -> None:
        self._wait(self._invoke(value, tag, Paused()))

    def reply(self, interrupt: Interrupt, reply: Resume | Proceed, *, tag: str) -> None:
        async def send() -> None:
            paused = await self._ready_to_go_on()
            if isinstance(reply, Resume):
                # Always by id: a bare resume would answer whatever question happens to be next.
                await self._invoke(Command(resume={interrupt.id: reply.value}), tag, paused)
            elif reply.changes or reply.updates:
                await self._proceed_as_edited(reply, tag, paused)
            else:
                await self._invoke(None, tag, paused)

        self._wait(send())

    async def _proceed_as_edited(self, reply: Proceed, tag: str, paused: Paused) -> None:
        graph = await self.graph()
        approved = (await self._read()).state
        values = state_edits.values_to_write(graph, reply, approved.values)
        self._reading = None
        unwritten = await state_edits.write_and_reroute(graph, self._config(tag), values)
        unapproved = set((await self._read()).state.waits_at) - set(approved.waits_at)
        if not snapshots.any_of(graph.interrupt_before_nodes, unapproved):  # Else the new route gets its own review.
            await self._invoke(Command(update=unwritten) if unwritten else None, tag, paused)

    def settle(self, attempt: RunAttempt) -> bool:
        async def settle() -> bool:
            if await tables.written_by_others(self._connection, self._id, since=attempt.position):
                cause = "Something other than Merehaven wrote to this thread while a run was unfinished."
                raise RunFailed(Trouble.WRITTEN_ELSEWHERE, cause)
            if await tables.position(self._connection, self._id) == attempt.position:
                if not attempt.interrupt_id:
                    return False
                # An approval whose edit was never stored must be sent again, not passed without it.
                is_stored = await tables.has_writes(self._connection, self._id, attempt.position)
                if attempt.is_breakpoint and not is_stored:
                    return False
            await self._carry_on(attempt.tag, approved=attempt.position if attempt.is_breakpoint else "")
            return True

        return self._wait(settle())

    async def _carry_on(self, tag: str, *, approved: str = "") -> None:
        """Run on with no answer. `approved` is the position up to which breakpoints may be passed."""
        reading = await self._read()
        if reading.state.lost:
            raise GraphChanged(reading.state.lost[0])
        paused = await self._ready_to_go_on()
        if not reading.state.breakpoint or all(found <= approved for found in reading.breakpoints):
            await self._invoke(None, tag, paused)

    def carry_on(self, *, tag: str) -> None:
        self._wait(self._carry_on(tag))

    def ask_again(self, *, tag: str) -> None:
        async def ask() -> None:
            reading = await self._read()
            stuck = {found.id for found in reading.state.interrupts if found.is_stuck}
            self._reading = replace(reading, afresh=stuck)
            await tables.delete_stuck_answers(self._connection, self._id)
            await self._carry_on(tag)

        self._wait(ask())

    def fork(self, source_thread_id: str, checkpoint_id: str, changes: JsonObject, *, tag: str) -> None:
        async def fork() -> None:
            graph = await self.graph()
            await tables.copy_history(self._connection, source_thread_id, self._id, until=checkpoint_id, tag=tag)
            if changes:
                before = (await graph.aget_state(self._config())).values
                typed = {key: restore(value, before.get(key)) for key, value in changes.items()}
                await graph.aupdate_state(self._config(tag), state_edits.replacing(graph, typed))
            self._reading = None
            await self._carry_on(tag)

        self._wait(fork())


def _serializer_for(source: GraphSource) -> ProjectSerializer:
    """Make the project's serializer. A graph named by its module may be installed anywhere, so its package counts."""
    location = source.target.partition(":")[0].strip()
    package = [] if location.endswith(".py") or "/" in location else [location.partition(".")[0]]
    allowed = settings.MEREHAVEN_ALLOWED_TYPES
    return ProjectSerializer(folders=source.own_folders, packages=[*package, *_GATE_PACKAGES], allowed=allowed)


def _as_run_error(reason: exceptions.GuardStop) -> Exception:
    if isinstance(reason, exceptions.NoLongerAsks):
        return QuestionPassedBy(reason.node, has_finished=reason.has_finished)
    if isinstance(reason, exceptions.GatedCall):
        return TrialStopped(reason.name, may_ask=reason.asks_itself)
    if isinstance(reason, exceptions.TriedAgain):
        return MayHaveActed(f"“{reason.name}” raised {reason.error}. The agent was stopped from trying it again.")
    return MayHaveActed("It was due when this installation was restored or upgraded, and may have run before that.")


def _default_context(graph: Graph) -> object:
    """Build the graph's context if all of its fields have defaults, as an Agent Server does."""
    with suppress(Exception):
        return graph.context_schema() if graph.context_schema else None
    return None


def _describe_failure(error: BaseException) -> str:
    notes = [note for note in getattr(error, "__notes__", ()) if note.startswith("During task with name '")]
    nodes = [name for note in notes if (name := note.split("'")[1]) != "tool_call"]
    culprit = f"Node “{nodes[0]}”" if nodes else "The graph"
    return f"{culprit} raised {describe_error(error)}{where_raised(error)}"
