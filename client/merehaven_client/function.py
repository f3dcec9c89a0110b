"""A decorator that has each call of a function reviewed."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, cast

from .arguments import Arguments
from .async_client import AsyncClient
from .client import Client
from .domain.errors import describe_error
from .domain.values import JsonObject
from .errors import NotDone, Rejected
from .routes import Asking, Routes
from .tool_calls import ToolCall, decide, outcome, raised, returned, send_reports
from .transport import finish

P = ParamSpec("P")
T = TypeVar("T")

FromArguments = Callable[[JsonObject], object]
"""Takes a call's arguments by name, as the reviewer sees them."""


def reviewed(
    agent: str,
    *,
    name: str | None = None,
    key: FromArguments | None = None,
    subject: FromArguments | None = None,
    requested_by: FromArguments | None = None,
    leave_out: Collection[str] = (),
    on_rejection: Callable[[str], Any] | None = None,
    timeout: float | None = None,
    client: Client | AsyncClient | None = None,
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Have each call wait for a review, run once with the approved arguments, and report its result.

    A rejection raises `Rejected`. docs/how-to/external/function.md explains each option.
    """
    if not isinstance(agent, str):
        raise TypeError('Name the agent, as in @reviewed("payments").')
    about = {"key": key, "subject": subject, "requested_by": requested_by}

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        _require_reviewable(function, leave_out, client)
        tool = _Tool(function, agent, name or function.__name__, about, leave_out, on_rejection, timeout)

        @functools.wraps(function)
        def blocking(*args: Any, **kwargs: Any) -> Any:
            if client:
                return finish(tool.call(client.routes, args, kwargs))
            with Client() as own:
                return finish(tool.call(own.routes, args, kwargs))

        @functools.wraps(function)
        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            if client:
                return await tool.call(client.routes, args, kwargs)
            async with AsyncClient() as own:
                return await tool.call(own.routes, args, kwargs)

        return cast(Callable[P, T], awaiting if inspect.iscoroutinefunction(function) else blocking)

    return decorate


def _require_reviewable(function: Any, leave_out: Collection[str], client: Client | AsyncClient | None) -> None:
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        raise TypeError("Put @reviewed directly above the function, under any decorator that makes a tool of it.")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError("A generator cannot be reviewed, since it would act after its result had been reported.")
    if unknown := set(leave_out) - inspect.signature(function).parameters.keys():
        raise TypeError(f"leave_out names “{min(unknown)}”, which is no parameter of {function.__name__}.")
    if client and isinstance(client, AsyncClient) != inspect.iscoroutinefunction(function):
        raise TypeError("An async function needs an AsyncClient, and any other a Client.")


@dataclass(frozen=True)
class _Tool:
    function: Callable[..., Any]
    agent: str
    name: str
    about: dict[str, FromArguments | None]
    leave_out: Collection[str]
    on_rejection: Callable[[str], Any] | None
    timeout: float | None

    async def call(self, routes: Routes, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        arguments = Arguments(self.function, args, kwargs, self.leave_out)
        summary = (inspect.getdoc(self.function) or "").partition("\n\n")[0]
        call = ToolCall(self.name, arguments.shown, summary, arguments.schema())
        taken = await decide(routes, self.agent, [call], self.timeout, **self._about(arguments.shown))
        (decision,) = taken.decisions
        if decision.action is None:
            if self.on_rejection:
                return self.on_rejection(decision.message)
            raise Rejected(decision.message)
        try:
            bound = arguments.approved(decision.action.args)
        except Exception as error:
            cause = f"The edit does not fit the function: {describe_error(error, limit=250)}"
            await send_reports(routes, taken, [outcome(decision, "not_done", cause)])
            raise
        try:
            result = self.function(*bound.args, **bound.kwargs)
            if inspect.iscoroutinefunction(self.function):
                result = await result
            if inspect.iscoroutine(result):
                result.close()  # It would act after its result had been reported.
                raise TypeError(f"{self.name} returned a coroutine. Make it an async function that awaits it.")
        except NotDone as error:
            said = "" if arguments.hides_any else str(error)
            await send_reports(routes, taken, [outcome(decision, "not_done", said or "It did nothing")])
            raise
        except BaseException as error:
            await send_reports(routes, taken, [raised(decision, error, with_text=not arguments.hides_any)])
            raise
        await send_reports(routes, taken, returned(decision, result))
        return result

    def _about(self, shown: JsonObject) -> Asking:
        found = {name: read(shown) for name, read in self.about.items() if read}
        return cast(Asking, {name: str(value) for name, value in found.items() if value is not None})
