"""The hooks through which a step's chat-model calls are kept and replayed, and made to stream.

LangChain's own cache would not do: there is one for the process, a model can opt out of it, and `stream` passes it by.
"""

import asyncio
import copy
import functools
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from .replies import Call
from .step import CURRENT

REPLAYED = "merehaven_replayed"
"""In a generation's info: no tokens were used for it."""

_generate = BaseChatModel._generate_with_cache
_agenerate = BaseChatModel._agenerate_with_cache
_stream = BaseChatModel.stream
_astream = BaseChatModel.astream


def install() -> None:
    hooks: dict[Any, Any] = {
        _generate: _replaying_generate,
        _agenerate: _replaying_agenerate,
        _stream: _replaying_stream,
        _astream: _replaying_astream,
    }
    for original, hook in hooks.items():
        setattr(BaseChatModel, original.__name__, functools.wraps(original)(hook))


def _begin(model: BaseChatModel, prompt: LanguageModelInput, options: dict[str, Any]) -> Call:
    """Record a model call. It has its reply already if an earlier run of this step made the same one."""
    if (step := CURRENT.get()) is None:
        return Call(None)
    name = getattr(model, "model_name", None) or getattr(model, "model", None)
    messages = model._convert_input(prompt).to_messages()
    said = [[each.type, each.content, getattr(each, "tool_calls", None)] for each in messages]
    own = {key: value for key, value in options.items() if key not in ("run_manager", "config")}
    call = Call([type(model).__name__, name, said, own], step.uuids)
    step.replies.look_up(call)
    return call


def _replayed(call: Call) -> ChatResult:
    call.keep()
    generations = [ChatGeneration(message=each, generation_info={REPLAYED: True}) for each in call.reply]
    return ChatResult(generations=generations)


def _kept(call: Call, result: ChatResult) -> ChatResult:
    call.reply = [each.message for each in result.generations]
    call.keep()
    return result


def _kept_chunk(call: Call, chunk: BaseMessage) -> BaseMessage:
    """Keep a streamed chunk as it comes, since the node may stop reading before the end."""
    if call.is_wanted:
        call.kept = call.kept or ([],)
        call.kept[0].append(copy.deepcopy(chunk))
    return chunk


class _WantsTokens(BaseCallbackHandler):
    """LangChain has a model stream if any handler has these two methods."""

    run_inline = True

    def tap_output_iter(self, run_id: object, output: Any) -> Any:
        return output

    tap_output_aiter = tap_output_iter


def _should_stream(model: BaseChatModel, options: dict[str, Any], *, is_async: bool) -> Future[bool] | None:
    """Whether anyone wants this call's tokens. None if the model cannot give them.

    Models are not always made to stream, because some servers refuse to, and some models then answer otherwise.
    """
    step = CURRENT.get()
    if_asked: dict[str, Any] = {"stream": True} | options
    if step and options.get("run_manager") and model._should_stream(async_api=is_async, **if_asked):
        return step.guard.wants_tokens()
    return None


def _ask_to_stream(options: dict[str, Any]) -> None:
    options["run_manager"].handlers = [*options["run_manager"].handlers, _WantsTokens()]


def _replaying_generate(model: BaseChatModel, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
    call = _begin(model, messages, options)
    if call.is_replayed:
        return _replayed(call)
    if (wanted := _should_stream(model, options, is_async=False)) and wanted.result():
        _ask_to_stream(options)
    return _kept(call, _generate(model, messages, *args, **options))


async def _replaying_agenerate(
    model: BaseChatModel, messages: list[BaseMessage], *args: Any, **options: Any
) -> ChatResult:
    call = _begin(model, messages, options)
    if call.is_replayed:
        return _replayed(call)
    wanted = _should_stream(model, options, is_async=True)
    if wanted is not None and await asyncio.wrap_future(wanted):
        _ask_to_stream(options)
    return _kept(call, await _agenerate(model, messages, *args, **options))


def _replaying_stream(model: BaseChatModel, input: LanguageModelInput, *args: Any, **options: Any) -> Iterator[Any]:
    call = _begin(model, input, options | {"stream": True})
    if call.is_replayed:
        call.keep()
        yield from call.reply
        return
    for chunk in _stream(model, input, *args, **options):
        yield _kept_chunk(call, chunk)


async def _replaying_astream(
    model: BaseChatModel, input: LanguageModelInput, *args: Any, **options: Any
) -> AsyncIterator[Any]:
    call = _begin(model, input, options | {"stream": True})
    if call.is_replayed:
        call.keep()
        for chunk in call.reply:
            yield chunk
        return
    async for chunk in _astream(model, input, *args, **options):
        yield _kept_chunk(call, chunk)
