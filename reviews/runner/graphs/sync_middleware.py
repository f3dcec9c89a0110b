"""Running LangChain middleware that was written only for `invoke`. A runner is async, where LangChain refuses it."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

Handler = Callable[[Any], Awaitable[Any]]


def install() -> None:
    """Call it before a project is imported, since an agent takes its middleware's methods as it is made."""
    with suppress(ImportError):  # A project need not have LangChain.
        from langchain.agents.middleware import AgentMiddleware

        AgentMiddleware.awrap_model_call = _wrap_model_call  # type: ignore[method-assign]
        AgentMiddleware.awrap_tool_call = _wrap_tool_call  # type: ignore[method-assign]


async def _wrap_model_call(self: Any, request: Any, handler: Handler) -> Any:
    return await _in_a_thread(self.wrap_model_call, request, handler)


async def _wrap_tool_call(self: Any, request: Any, handler: Handler) -> Any:
    return await _in_a_thread(self.wrap_tool_call, request, handler)


async def _in_a_thread(wrap: Callable[..., Any], request: object, handler: Handler) -> Any:
    """Run the middleware on a thread, and what it calls back on the loop. Once cancelled, it can call nothing more."""
    loop = asyncio.get_running_loop()
    calls: list[Future[Any]] = []
    has_ended = False

    async def handle_unless_ended(given: object) -> Any:
        if has_ended:
            raise asyncio.CancelledError
        return await handler(given)

    def handle(given: object) -> Any:
        call = asyncio.run_coroutine_threadsafe(handle_unless_ended(given), loop)
        calls.append(call)
        return call.result()

    try:
        return await asyncio.to_thread(wrap, request, handle)
    finally:
        has_ended = True
        for call in calls:
            call.cancel()
