"""A proposal and its evidence as the text that a judge is sent. Nothing else about a case leaves Merehaven."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from ..domain.messages import Message
from ..domain.proposals import Proposal
from ..domain.snapshots import Snapshot
from ..domain.values import Json, JsonObject
from ..evidence.context import without_secrets

MOST_CHARACTERS = 24_000
_OF_EVIDENCE = {"title", "kind", "text", "markdown", "data"}


@dataclass(frozen=True)
class Case:
    text: str
    length: int
    """The characters of the proposal alone."""

    @property
    def is_too_long(self) -> bool:
        return len(self.text) > MOST_CHARACTERS


def case_in(snapshot: Snapshot) -> Case:
    return case_of(snapshot.proposal, snapshot.conversation, snapshot.state)


def case_of(proposal: Proposal, conversation: Sequence[Message], state: JsonObject) -> Case:
    """Write the case as JSON, so that no text in it can pass for another part or for our prompt."""
    action = proposal.action.as_json() if proposal.action else None
    asked = _filled({"title": proposal.title, "question": proposal.question, "action": action, "why": proposal.why})
    evidence = [_filled(each.model_dump(mode="json", include=_OF_EVIDENCE)) for each in proposal.evidence]
    messages = [_said(each) for each in conversation]
    whole = _filled({"conversation": messages, "evidence": evidence, "state": state, "proposal": asked})
    return Case(_written(whole), len(_written(asked)))


def _said(message: Message) -> JsonObject:
    calls = [{"name": call.get("name"), "args": call.get("args")} for call in message.tool_calls]
    content = message.data or message.content
    return _filled({"from": message.type, "name": message.name, "content": content, "calls": calls})


def _filled(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def _written(value: Json) -> str:
    return json.dumps(without_secrets(value), ensure_ascii=False)
