"""The hooks through which a step's chat-model calls are kept and replayed.

LangChain's own cache would not do: there is one for the process, a model can opt out of it, and `stream` passes it by.
"""

import copy
import functools
from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from .replies import ModelCall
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


def _begin(model: BaseChatModel, prompt: LanguageModelInput, options: dict[str, Any]) -> ModelCall | None:
    if (step := CURRENT.get()) is None:
        return None
    own = {name: value for name, value in options.items() if name not in ("run_manager", "config")}
    return step.replies.begin(model, model._convert_input(prompt).to_messages(), own)


def _replayed(call: ModelCall) -> ChatResult:
    messages = copy.deepcopy(call.reply or [])
    return ChatResult(generations=[ChatGeneration(message=each, generation_info={REPLAYED: True}) for each in messages])


def _replaying_generate(model: BaseChatModel, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
    call = _begin(model, messages, options)
    if call and call.reply is not None:
        return _replayed(call)
    result = _generate(model, messages, *args, **options)
    if call:
        call.keep([each.message for each in result.generations])
    return result


async def _replaying_agenerate(
    model: BaseChatModel, messages: list[BaseMessage], *args: Any, **options: Any
) -> ChatResult:
    call = _begin(model, messages, options)
    if call and call.reply is not None:
        return _replayed(call)
    result = await _agenerate(model, messages, *args, **options)
    if call:
        call.keep([each.message for each in result.generations])
    return result


def _replaying_stream(model: BaseChatModel, input: LanguageModelInput, *args: Any, **options: Any) -> Iterator[Any]:
    call = _begin(model, input, options | {"stream": True})
    if call and call.reply is not None:
        yield from copy.deepcopy(call.reply)
        return
    for chunk in _stream(model, input, *args, **options):
        if call:
            call.keep_chunk(chunk)
        yield chunk


async def _replaying_astream(
    model: BaseChatModel, input: LanguageModelInput, *args: Any, **options: Any
) -> AsyncIterator[Any]:
    call = _begin(model, input, options | {"stream": True})
    if call and call.reply is not None:
        for chunk in copy.deepcopy(call.reply):
            yield chunk
        return
    async for chunk in _astream(model, input, *args, **options):
        if call:
            call.keep_chunk(chunk)
        yield chunk
