"""A thread's conversation, read from any of the forms that LangChain accepts."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

from .content import Classified
from .files import MARKER
from .proposals import Frozen
from .values import MAX_DEPTH, Json, JsonObject, as_text, depth_of, parse_json, strings_in, to_json
from .words import shorten

MAX_MESSAGES = 50
MAX_MESSAGE_CHARACTERS = 20_000
MAX_RESULT_CHARACTERS = 500_000
"""What the latest results that hold JSON may have between them. A piece of one could not be shown as a table."""
_SPEAKERS = {"user": "human", "assistant": "ai"}
_FILE_BLOCKS = {"image", "image_url", "input_image", "file", "input_file", "document", "audio", "input_audio", "video"}
_CALL_BLOCKS = {"tool_use", "tool_call", "function_call"}
# What LangChain's middleware puts before the result of a call that a reviewer has edited.
_EDIT_NOTICE = re.compile(
    r"Note: a human reviewer replaced this tool call before it ran\. The call recorded in your message is the one you "
    r"produced, not the one that executed\. This was intentional and authorized\. Do not re-issue your original call\. "
    r"Executed instead: [\w.-]+ with arguments (?P<args>.*)\.(?:\n\nTool response:\n?|\Z)"
)


class Message(Frozen):
    classified: ClassVar[Classified] = Classified(
        content=("content", "name", "tool_calls", "args"), not_content=("type", "is_error")
    )

    type: str
    content: str
    name: str = ""
    tool_calls: tuple[JsonObject, ...] = ()
    args: Json = None
    """For a tool's result: what the tool was called with."""
    is_error: bool = False

    @property
    def data(self) -> Json:
        """The object or the list that its text holds as JSON, or None."""
        return json_in(self.content)


def json_in(text: str) -> Json:
    """The object or the list that a text holds as JSON, or None."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            data = parse_json(text)
            return to_json(data) if depth_of(data) <= MAX_DEPTH else None
    return None


def messages_in(values: Json) -> list[JsonObject]:
    """The `messages` of a thread's state, each as an object with `type` and `content`."""
    messages = values.get("messages") if isinstance(values, dict) else None
    return [as_message(item) for item in messages] if isinstance(messages, list) else []


def conversation_in(values: Json) -> list[Message]:
    return clipped(read_messages(messages_in(values)))


def as_message(item: Json) -> JsonObject:
    """A message as an object with `type` and `content`, however the graph holds it."""
    if isinstance(item, list) and len(item) == 2:
        item = {"role": item[0], "content": item[1]}
    if not isinstance(item, dict) or not ("content" in item or "tool_calls" in item):
        item = {"content": item}
    speaker = as_text(item.get("type") or item.get("role") or "human")
    return dict(item, content=item.get("content", ""), type=_SPEAKERS.get(speaker, speaker))


def calls_in(message: JsonObject) -> list[JsonObject]:
    """A message's tool calls, each with its `id`, `name` and `args`."""
    calls = message.get("tool_calls")
    return [_call(call) for call in calls] if isinstance(calls, list) else []


def _call(call: Json) -> JsonObject:
    call = call if isinstance(call, dict) else {"args": call}
    name = call.get("name", "")
    args = call.get("args")
    if isinstance(function := call.get("function"), dict):  # OpenAI's form.
        name = function.get("name", "")
        args = json_in(as_text(function.get("arguments"))) or function.get("arguments")
    return {"id": as_text(call.get("id") or ""), "name": as_text(name), "args": args}


def read_messages(items: Sequence[JsonObject]) -> list[Message]:
    """The messages at their full length. Each tool's result is given the call that it answers."""
    called: dict[str, JsonObject] = {}
    messages = []
    for item in items:
        calls = calls_in(item)
        called |= {call["id"]: call for call in calls}
        answered = called.get(as_text(item.get("tool_call_id")), {})
        message = Message(
            type=item["type"],
            content="" if item["content"] is None and calls else text_of(item["content"]),
            name=as_text(item.get("name") or answered.get("name", "")),
            tool_calls=tuple({"name": call["name"], "args": call["args"]} for call in calls),
            args=answered.get("args"),
            is_error=item.get("status") == "error",
        )
        messages.append(_without_edit_notice(message) if message.type == "tool" else message)
    return messages


def _without_edit_notice(result: Message) -> Message:
    """The result of an edited call as the tool gave it, with the arguments that it really had."""
    notice = _EDIT_NOTICE.match(result.content)
    args = json_in(notice["args"]) if notice else None
    if notice is None or args is None:
        return result
    return result.model_copy(update={"content": result.content[notice.end() :], "args": args})


def text_of(content: Json) -> str:
    """A message's content as text. A file in it has become its marker, or else a sentence on why it is not shown."""
    if isinstance(content, list) and all(map(_is_block, content)):
        return "\n".join(filter(None, map(text_of, content)))
    if not isinstance(content, dict):
        return as_text(content)
    kind = as_text(content.get("type"))
    if isinstance(content.get("text"), str):
        return str(content["text"])
    if kind in _CALL_BLOCKS:  # The message's `tool_calls` has it too.
        return ""
    return _file_in(content) if kind in _FILE_BLOCKS else as_text(content)


def _is_block(item: Json) -> bool:
    """Whether an item of a list is a piece of a message. A tool may also return a list of records."""
    return not isinstance(item, dict) or "type" in item or list(item) == ["text"]


def _file_in(block: JsonObject) -> str:
    texts = list(strings_in(block))
    if markers := [found[0] for text in texts for found in MARKER.finditer(text)]:
        return "\n".join(markers)
    source = block.get("source")
    if isinstance(source, dict) and source.get("type") in ("text", "content"):
        return text_of(source.get("data") or source.get("content"))
    if address := next((text for text in texts if "://" in text[:12]), ""):
        return f"(A file at {shorten(address, 500)}. Merehaven fetches nothing, so it is not shown.)"
    if "base64" in as_text(block) or "file_data" in as_text(block):
        return "(A broken file. It is not valid base64, so it is not shown.)"
    return f"(A file whose content was not sent, so it is not shown: {shorten(as_text(block), 500)})"


def clipped(messages: Sequence[Message]) -> list[Message]:
    """The messages, cut to the lengths that a review keeps."""
    room = MAX_RESULT_CHARACTERS
    kept = []
    for message in reversed(messages):
        content = message.content
        is_long = len(content) > MAX_MESSAGE_CHARACTERS
        if is_long and message.type == "tool" and len(content) <= room and message.data is not None:
            room -= len(content)
        else:
            content = _clip(content)
        calls = tuple(call | {"args": _clip_value(call["args"])} for call in message.tool_calls)
        changes = {"content": content, "tool_calls": calls, "args": _clip_value(message.args)}
        kept.append(message.model_copy(update=changes))
    return kept[::-1]


def _clip_value(value: Json) -> Json:
    text = as_text(value)
    return value if len(text) <= MAX_MESSAGE_CHARACTERS else _clip(text)


def _clip(text: str) -> str:
    extra = len(text) - MAX_MESSAGE_CHARACTERS
    return text if extra <= 0 else f"{text[:MAX_MESSAGE_CHARACTERS]}… ({extra:,} more characters)"
