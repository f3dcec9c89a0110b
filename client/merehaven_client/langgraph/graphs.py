"""A compiled graph whose pauses are reviewed: one face for sync code, and one for asyncio."""

import asyncio
import inspect
import logging
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, closing, contextmanager, suppress
from typing import Any

from langchain_core.runnables import RunnableConfig

from ..async_client import AsyncClient
from ..client import Client
from ..replies import Request
from ..routes import Routes
from ..transport import finish
from . import guarding
from .access import Access, AsyncAccess, BlockingAccess, Graph
from .asking import Asker
from .guarding import GuardedRun
from .options import ResumeWith, check_new_input, take_about, thread_id_in
from .resuming import Resumer

OnResumed = Callable[[str, Any], object]
"""Takes a thread's id, and the graph's output when its resumed run has paused again or ended."""

logger = logging.getLogger("merehaven_client")


class _Reviewed:
    def __init__(
        self, access: Access, agent: str, routes: Routes, resume_with: ResumeWith | None, on_resumed: OnResumed | None
    ) -> None:
        guarding.install()
        self.graph = access.graph
        self._asker = Asker(agent, access, routes)
        self._resumer = Resumer(self._asker, resume_with)
        self._on_resumed = on_resumed

    def __getattr__(self, name: str) -> Any:
        """The graph's own methods for reading. Those that would run or change it are left out."""
        if name.removeprefix("a") in ("get_state", "get_state_history", "get_graph"):
            return getattr(self.graph, name)
        raise AttributeError(f"{type(self).__name__} has no {name}. The bare graph, with no reviews, is its `graph`.")

    async def _begin(
        self, input: Any, config: RunnableConfig, options: dict[str, Any]
    ) -> tuple[GuardedRun, RunnableConfig]:
        """Get ready for a run on new input. It takes our own options out of `options`."""
        about = take_about(options)
        check_new_input(input, config, options, can_resume_with=self._resumer.resume_with is not None)
        await self._asker.before_input(thread_id_in(config))
        run = GuardedRun.on_new_input(self._asker.access)
        return run, run.config(config, about)

    async def _attend(self, request: Request) -> None:
        await self._resumer.attend(request, self._tell)

    async def _tell(self, thread_id: str, output: Any) -> None:
        told = self._on_resumed(thread_id, output) if self._on_resumed else None
        if inspect.isawaitable(told):
            await told

    async def _due(self) -> list[Request]:
        try:
            return await self._resumer.due()
        except Exception as error:  # The checkpointer's too. Following must outlast it.
            logger.warning("No thread can be resumed for now. %s", error)
            return []


class ReviewedGraph(_Reviewed):
    """Use `invoke` and `stream` in place of the graph's own, and keep `following` open in each replica."""

    def __init__(
        self,
        graph: Graph,
        agent: str,
        *,
        resume_with: ResumeWith | None = None,
        on_resumed: OnResumed | None = None,
        client: Client | None = None,
    ) -> None:
        if inspect.iscoroutinefunction(on_resumed):
            raise TypeError("An async on_resumed needs an AsyncReviewedGraph.")
        super().__init__(BlockingAccess(graph), agent, (client or Client()).routes, resume_with, on_resumed)

    def invoke(self, input: Any, config: RunnableConfig, **options: Any) -> Any:
        """Run the graph on new input, and send its pauses. It also takes `subject`, `requested_by` and `reference`."""
        run, guarded = finish(self._begin(input, config, options))
        output = run.graph.invoke(input, guarded, **options)
        finish(self._asker.after_input(thread_id_in(config), run))
        return output

    def stream(self, input: Any, config: RunnableConfig, **options: Any) -> Iterator[Any]:
        run, guarded = finish(self._begin(input, config, options))
        try:
            with closing(run.graph.stream(input, guarded, **options)) as chunks:  # type: ignore[type-var]
                yield from chunks
        except GeneratorExit:  # Many callers leave as soon as they see the interrupt.
            finish(self._asker.after_input(thread_id_in(config), run, has_ended=False))
            raise
        finish(self._asker.after_input(thread_id_in(config), run))

    def send_pauses(self, thread_id: str) -> list[Request]:
        """Send a resting thread's pauses, unless they have been sent. Returns their requests."""
        return finish(self._asker.send_again(thread_id))

    def resume_decided(self) -> None:
        """Resume each thread whose request is decided, one after another. For a webhook's handler, or a cron job."""
        for request in finish(self._resumer.due()):
            finish(self._attend(request))

    @contextmanager
    def following(self, *, every: float = 1, at_once: int = 8) -> Iterator[None]:
        """Resume threads in the background, looking `every` so many seconds. Leaving waits for those under way."""
        is_ending = threading.Event()
        follower = threading.Thread(target=self._follow, args=[is_ending, every, at_once], daemon=True)
        follower.start()
        try:
            yield
        finally:
            is_ending.set()
            follower.join()

    def _follow(self, is_ending: threading.Event, every: float, at_once: int) -> None:
        under_way: dict[str, Future[None]] = {}
        pool = ThreadPoolExecutor(at_once, thread_name_prefix="merehaven")
        while not is_ending.is_set():
            under_way = {request_id: work for request_id, work in under_way.items() if not work.done()}
            for request in finish(self._due()):
                if request.id not in under_way:
                    under_way[request.id] = pool.submit(lambda each: finish(self._attend(each)), request)
            is_ending.wait(every)
        pool.shutdown(cancel_futures=True)


class AsyncReviewedGraph(_Reviewed):
    """Use `ainvoke` and `astream` in place of the graph's own, and keep `following` open in each replica."""

    def __init__(
        self,
        graph: Graph,
        agent: str,
        *,
        resume_with: ResumeWith | None = None,
        on_resumed: OnResumed | None = None,
        client: AsyncClient | None = None,
    ) -> None:
        super().__init__(AsyncAccess(graph), agent, (client or AsyncClient()).routes, resume_with, on_resumed)

    async def ainvoke(self, input: Any, config: RunnableConfig, **options: Any) -> Any:
        run, guarded = await self._begin(input, config, options)
        output = await run.graph.ainvoke(input, guarded, **options)
        await asyncio.shield(self._asker.after_input(thread_id_in(config), run))
        return output

    async def astream(self, input: Any, config: RunnableConfig, **options: Any) -> AsyncIterator[Any]:
        run, guarded = await self._begin(input, config, options)
        try:
            async with aclosing(run.graph.astream(input, guarded, **options)) as chunks:  # type: ignore[type-var]
                async for chunk in chunks:
                    yield chunk
        except (GeneratorExit, asyncio.CancelledError):
            await asyncio.shield(self._asker.after_input(thread_id_in(config), run, has_ended=False))
            raise
        await asyncio.shield(self._asker.after_input(thread_id_in(config), run))

    async def send_pauses(self, thread_id: str) -> list[Request]:
        return await self._asker.send_again(thread_id)

    async def resume_decided(self) -> None:
        for request in await self._resumer.due():
            await self._attend(request)

    @asynccontextmanager
    async def following(self, *, every: float = 1, at_once: int = 8) -> AsyncIterator[None]:
        is_ending = asyncio.Event()
        follower = asyncio.create_task(self._follow(is_ending, every, at_once))
        try:
            yield
        finally:
            is_ending.set()
            await follower

    async def _follow(self, is_ending: asyncio.Event, every: float, at_once: int) -> None:
        turns = asyncio.Semaphore(at_once)

        async def attend(request: Request) -> None:
            async with turns:
                if not is_ending.is_set():
                    await self._attend(request)

        under_way: dict[str, asyncio.Task[None]] = {}
        while not is_ending.is_set():
            under_way = {request_id: work for request_id, work in under_way.items() if not work.done()}
            for request in await self._due():
                if request.id not in under_way:
                    under_way[request.id] = asyncio.create_task(attend(request))
            with suppress(TimeoutError):
                await asyncio.wait_for(is_ending.wait(), every)
        await asyncio.gather(*under_way.values())
