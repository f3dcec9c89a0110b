"""What a thread's state gives to the reviews of one pause: its conversation, its files and its other values."""

from collections.abc import Sequence

from ..domain.files import FileFinder, Origin
from ..domain.messages import MAX_MESSAGES, as_message, calls_in, clipped, messages_in, read_messages
from ..domain.proposals import Proposal
from ..domain.threads import RESERVED_STATE
from ..domain.values import Json, JsonObject, as_text, same
from .arguments import is_secret
from .sources import sources_in

_MOST_STATE_CHARACTERS = 100_000
_ORIGINS: dict[str, Origin] = {"human": "human", "tool": "tool"}


class PauseContext:
    def __init__(
        self, proposals: Sequence[Proposal], values: Json, *, shows_state: bool, last_message: Json = None
    ) -> None:
        """`last_message` is that of the subgraph that asks, if one does."""
        self.files = FileFinder()
        # Where there are too many files to keep, those found last are kept.
        self._state = self.files.taken_from(_other_state(values)) if shows_state else {}
        self._messages = [self._without_files(message) for message in messages_in(values)]
        self.proposals = [self.files.taken_from_proposal(proposal) for proposal in proposals]
        self.attachments = self.files.attachments()
        whole = read_messages(self._messages)
        self.sources = sources_in(whole)
        self.conversation = clipped(whole[-MAX_MESSAGES:])
        self._unmatched_calls = self._latest_calls(last_message)

    def _without_files(self, message: JsonObject) -> JsonObject:
        return dict(self.files.taken_from(message, _ORIGINS.get(message["type"], "agent")))

    def _latest_calls(self, last_message: Json) -> list[tuple[str, JsonObject]]:
        """The calls of the model's last turn, each with the id of its message."""
        messages = [*self._messages, self._without_files(as_message(last_message))] if last_message else self._messages
        latest = next((message for message in reversed(messages) if message["type"] == "ai"), None)
        return [(as_text(latest.get("id") or ""), call) for call in calls_in(latest)] if latest else []

    def fields_for(self, proposal: Proposal) -> JsonObject:
        """The fields of a proposal's snapshot that come from the state. Ask once for each proposal, in order."""
        args = proposal.action.args if proposal.action else {}
        unshown = {key: item for key, item in self._state.items() if key not in args or not same(item, args[key])}
        return {
            "conversation": self.conversation,
            "earlier_messages": len(self._messages) - len(self.conversation),
            "attachments": self.attachments,
            "state": _within_limit(unshown),
            "tool_call": self._take_call(proposal),
        }

    def _take_call(self, proposal: Proposal) -> tuple[str, str] | None:
        action = proposal.action
        for index, (message_id, call) in enumerate(self._unmatched_calls):
            if action and call["id"] and call["name"] == action.name and same(call["args"], action.args):
                del self._unmatched_calls[index]
                return message_id, call["id"]
        return None


def _other_state(values: Json) -> JsonObject:
    if not isinstance(values, dict):
        return {}
    shown = {key: item for key, item in values.items() if key not in ("messages", *RESERVED_STATE)}
    return dict(without_secrets({key: item for key, item in shown.items() if not key.startswith("_")}))


def without_secrets(value: Json) -> Json:
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: "(hidden, as it may be a secret)" if item and is_secret(key) else without_secrets(item)
        for key, item in value.items()
    }


def _within_limit(state: JsonObject) -> JsonObject:
    room = _MOST_STATE_CHARACTERS
    kept = {}
    for key, item in state.items():
        size = len(as_text(item))
        kept[key] = item if size <= room else f"(too large to keep here: {size:,} characters)"
        room -= min(size, len(as_text(kept[key])))
    return kept
