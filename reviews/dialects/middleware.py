"""LangChain's HumanInTheLoopMiddleware, batched and per call, in Python and in JavaScript. deepagents uses it too."""

import re
from collections.abc import Sequence
from typing import ClassVar

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from ..domain.decisions import Submission
from ..domain.proposals import Action, DecisionType, Frozen, Proposal
from ..domain.schemas import TEXT, infer_schema, resolve
from ..domain.threads import Resume
from ..domain.values import JsonObject, restore
from ..domain.words import label
from .base import Answer, Dialect, described, own, question_in

TOOL_NEEDS_APPROVAL = "This tool needs approval"
IN_PLACE_OF_A_RESULT = (
    "The tool does not run, and the agent takes your text as its successful result. To say no, reject instead."
)
_CONSEQUENCES = {
    DecisionType.REJECT: "The tool does not run. The agent receives your message.",
    DecisionType.RESPOND: IN_PLACE_OF_A_RESULT,
}
_ANSWERING = {
    DecisionType.REJECT: "The agent gets no answer, and receives your message.",
    DecisionType.RESPOND: "The agent takes your text as the answer, and goes on.",
}


class _Call(Frozen):
    name: str = Field(min_length=1)
    args: JsonObject
    description: str | None = None
    signals: tuple[str, ...] | None = None
    """Facts for rules. The middleware sends none, but the MCP gateway does."""


class _Terms(Frozen):
    action_name: str
    allowed_decisions: tuple[DecisionType, ...] = Field(min_length=1)
    args_schema: JsonObject | None = None


class _Batch(Frozen):
    action_requests: tuple[_Call, ...] = Field(min_length=1)
    review_configs: tuple[_Terms, ...]


class _JavaScriptTerms(_Terms):
    model_config = ConfigDict(alias_generator=to_camel)


class _JavaScriptBatch(_Batch):
    model_config = ConfigDict(alias_generator=to_camel)

    review_configs: tuple[_JavaScriptTerms, ...]


class Batched(Dialect):
    name = "middleware"
    shape: ClassVar[type[_Batch]] = _Batch
    calls_key: ClassVar[str] = "action_requests"
    terms_key: ClassVar[str] = "review_configs"
    edit_key: ClassVar[str] = "edited_action"

    def matches(self) -> bool:
        return isinstance(self.interrupt.value, dict) and self.calls_key in self.interrupt.value

    def read(self) -> list[Proposal]:
        batch = self.shape.model_validate(self.interrupt.value)
        proposals = []
        for index, call in enumerate(batch.action_requests):
            # Two calls of one tool may have different terms, so the entry in the call's own place comes first.
            entries = (*batch.review_configs[index : index + 1], *batch.review_configs)
            terms = next((entry for entry in entries if entry.action_name == call.name), None)
            if terms is None:
                raise ValueError(f"{self.terms_key} has no entry for “{call.name}”")
            schema = terms.args_schema or self.interrupt.tool_schemas.get(call.name)
            schema = schema or infer_schema(own(self.interrupt.raw, self.calls_key, index, "args"))
            proposals.append(_proposal(call, terms.allowed_decisions, schema))
        return proposals

    def write(self, answers: Sequence[Answer]) -> Resume:
        calls = own(self.interrupt.raw, self.calls_key)
        pairs = zip(calls, answers, strict=True)
        return Resume({"decisions": [_decision(call, answer.submission, self.edit_key) for call, answer in pairs]})


class JavaScriptBatched(Batched):
    """LangGraph.js writes a batch's keys in camel case. Its per-call payload is the same as Python's."""

    name = "middleware_javascript"
    shape = _JavaScriptBatch
    calls_key = "actionRequests"
    terms_key = "reviewConfigs"
    edit_key = "editedAction"


class PerCall(Dialect):
    name = "middleware_per_call"

    def matches(self) -> bool:
        return isinstance(self.interrupt.value, dict) and self.interrupt.value.get("type") == "tool_approval"

    def read(self) -> list[Proposal]:
        call = _Call.model_validate(self.interrupt.value)
        root = self.interrupt.response_schema
        if not root:
            # Some servers drop the schema, which alone says what is allowed. Offer only the usual two.
            return [_proposal(call, (DecisionType.APPROVE, DecisionType.REJECT), None)]
        branches = [resolve(branch, root) for branch in root.get("oneOf") or root.get("anyOf") or [root]]
        by_type = {DecisionType(_member(branch, root, "type").get("const", "")): branch for branch in branches}
        args = _member(by_type.get(DecisionType.EDIT, {}), root, "edited_action", "args")
        schema = args | {"$defs": root.get("$defs", {})} if args.get("properties") else None
        return [_proposal(call, tuple(by_type), schema)]

    def write(self, answers: Sequence[Answer]) -> Resume:
        (answer,) = answers
        return Resume(_decision(self.interrupt.raw, answer.submission, Batched.edit_key))


def _member(schema: JsonObject, root: JsonObject, *path: str) -> JsonObject:
    for key in path:
        schema = resolve(schema.get("properties", {}).get(key), root)
    return schema


def _proposal(call: _Call, allowed: Sequence[DecisionType], schema: JsonObject | None) -> Proposal:
    proposal = Proposal(
        title=label(call.name),
        why=TOOL_NEEDS_APPROVAL,
        action=Action(name=call.name, args=call.args),
        allowed=tuple(kind for kind in DecisionType if kind in allowed),
        evidence=described(_own_words(call)),
        signals=call.signals,
        edit_schema=schema or infer_schema(call.args),
        response_schema=TEXT,
        consequences=_CONSEQUENCES,
    )
    can_run = DecisionType.APPROVE in allowed or DecisionType.EDIT in allowed
    return proposal if can_run or DecisionType.RESPOND not in allowed else _as_question(proposal, call)


def _as_question(proposal: Proposal, call: _Call) -> Proposal:
    """Present a tool call as a question, for a tool that a person may answer and never let run."""
    question, _ = question_in(call.args)
    sentences = re.split(r"(?<=[.!?])\s+", question or "")
    terms = {
        "title": next((each for each in sentences if each.endswith("?")), proposal.title),
        "question": question,
        "why": "The agent asked a question",
        "consequences": _ANSWERING,
    }
    return proposal.model_copy(update=terms)


def _own_words(call: _Call) -> str:
    """The description, less the middleware's stock text, which only repeats the call."""
    words = (call.description or "").split(f"\n\nTool: {call.name}\nArgs: ")[0]
    return "" if words == "Tool execution requires approval" else words


def _decision(call: object, given: Submission, edit_key: str) -> JsonObject:
    if given.type is DecisionType.EDIT:
        # The name is always the agent's: an edit that named another tool would run it ungated.
        edited = {"name": own(call, "name"), "args": restore(given.args, own(call, "args"))}
        return {"type": "edit", edit_key: edited}
    if given.type is DecisionType.APPROVE:
        return {"type": "approve"}
    return {"type": given.type.value, "message": given.response}
