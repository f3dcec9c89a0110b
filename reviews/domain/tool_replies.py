"""A tool's reply as the outcome of its approval."""

from .files import without_files
from .messages import Message, calls_in, read_messages
from .reports import OutcomeStatus
from .values import Json, JsonObject, as_text
from .words import shorten

_LONGEST_RESULT = 20_000


def reply_to(call: tuple[str, str], messages: list[JsonObject]) -> Message | None:
    """The tool's message that answers this call. Some models use a call's id again, so the turn must match too."""
    message_id, call_id = call
    turn = None
    for message in messages:
        if message["type"] == "ai":
            turn = message if any(each["id"] == call_id for each in calls_in(message)) else None
        elif turn and turn.get("id") == message_id and message.get("tool_call_id") == call_id:
            return read_messages([without_files(message)])[0]
    return None


def result_in(reply: Message) -> Json:
    """The JSON that its text holds, or else the start of the text."""
    data = reply.data if len(reply.content) <= _LONGEST_RESULT else None
    return reply.content[:_LONGEST_RESULT] if data is None else data


def status_of(reply: Message) -> OutcomeStatus:
    return "error" if reply.is_error else "ran"


def summary_of(reply: Message) -> str:
    gist = shorten(_gist(result_in(reply)) or reply.content, 120)
    return f"The tool {'failed with' if reply.is_error else 'replied'} “{gist}”"


def _gist(data: Json) -> str:
    """A result's status, or else its fields in a line."""
    if not isinstance(data, dict):
        return ""
    status = data.get("status")
    return status if isinstance(status, str) else ", ".join(f"{key}: {as_text(item)}" for key, item in data.items())
