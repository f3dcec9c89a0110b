"""A static breakpoint. Any resume passes it, a "no" included, so a rejection cancels the thread.

One resume releases every branch that stands at a breakpoint. Each gets a review, and all must be approved.
"""

from collections.abc import Sequence

from ..domain.decisions import changed_keys
from ..domain.mappings import fill
from ..domain.proposals import Action, DecisionType, Evidence, Flag, Proposal
from ..domain.schemas import TEXT, infer_schema
from ..domain.threads import RESERVED_STATE, Cancel, Proceed
from ..domain.values import JsonObject, as_text, restore, same
from ..domain.words import label, listed, shorten
from . import pending_calls
from .base import Answer, Dialect, own
from .pending_calls import TOOL_CALLS

_HIDDEN = "This step was sent its own input, which the Agent Server does not reveal. It may differ from the state."
_NOT_ARGUMENTS = (*RESERVED_STATE, "messages")
"""What no person may set, and the conversation, which has its own place."""


class Breakpoint(Dialect):
    name = "breakpoint"
    can_say_no = False

    def matches(self) -> bool:
        return self.interrupt.is_breakpoint

    @property
    def _stops(self) -> list[JsonObject]:
        return list(self.interrupt.value["stops"])

    @property
    def _can_write_state(self) -> bool:
        """Whether the next step will read the state, which holds only at a lone stop of the root graph."""
        first, *others = self._stops
        return not (others or first["within"] or first["is_sent"])

    def read(self) -> list[Proposal]:
        return [self._proposal(stop) for stop in self._stops]

    def _proposal(self, stop: JsonObject) -> Proposal:
        schema = self._edit_schema(stop) if self._can_write_state else None
        edits = [DecisionType.EDIT] if schema else []
        nodes = stop["next"] or self.interrupt.after
        steps = listed((f"“{label(node)}”" for node in nodes), "and")
        return Proposal(
            title=f"Go on to {steps}" if stop["next"] else f"Finish after {steps}",
            why="The graph stops here for review",
            action=Action(name=", ".join(nodes), args=_args(stop) | _calls(stop)),
            evidence=_evidence(stop),
            allowed=(DecisionType.APPROVE, *edits, DecisionType.REJECT),
            edit_schema=schema,
            then=tuple(stop["next"]),
            consequences=self._before(steps) if stop["next"] else _AT_THE_END,
        )

    def _before(self, steps: str) -> dict[DecisionType, str]:
        if len(self._stops) > 1:
            return {
                DecisionType.APPROVE: f"The thread goes on to {steps} once every branch that waits beside this one "
                "is approved too.",
                DecisionType.REJECT: f"The thread is cancelled, and never reaches {steps} in any branch.",
            }
        return {
            DecisionType.APPROVE: f"The thread goes on to {steps} with this state.",
            DecisionType.EDIT: f"Your values replace the state’s. The thread goes on to {steps} unless one of its "
            "conditions then leads elsewhere. To be sure of stopping it, reject.",
            DecisionType.REJECT: f"The thread is cancelled, and never reaches {steps}.",
        }

    def _edit_schema(self, stop: JsonObject) -> JsonObject | None:
        """The schema of a state edit. A key keeps its value's type, unless it is unset or has fixed choices."""
        args = _args(stop)
        schema = infer_schema({key: self._own(key) for key in args})
        declared = {
            key: each | {"title": label(key)}  # In place of its class's name.
            for key, each in self.interrupt.state_keys.items()
            if key not in _NOT_ARGUMENTS
        }
        unset = {key: each for key, each in declared.items() if args.get(key) is None}
        menus = {key: each for key, each in declared.items() if key in args and args[key] in each.get("enum", ())}
        properties = schema.get("properties", {}) | unset | menus
        if calls := _calls(stop).get(TOOL_CALLS):
            properties = {TOOL_CALLS: {}} | properties
            properties[TOOL_CALLS] = pending_calls.schema_of(calls, self.interrupt.tool_schemas)
        return schema | {"properties": properties, "additionalProperties": False} if properties else None

    def _own(self, key: str) -> object:
        return own(self.interrupt.raw, "stops", 0, "state", key)

    def write(self, answers: Sequence[Answer]) -> Proceed | Cancel:
        if any(answer.submission.type is DecisionType.REJECT for answer in answers):
            return Cancel()
        return Proceed(self._changes(answers[0]))

    def _changes(self, answer: Answer) -> dict[str, object]:
        before = _args(self._stops[0])
        after = dict(answer.submission.args or before)
        changes: dict[str, object] = {}
        if calls := _calls(self._stops[0]).get(TOOL_CALLS):
            edited = after.pop(TOOL_CALLS, calls)
            if not same(edited, calls):
                changes["messages"] = pending_calls.with_edited_calls(self._own("messages"), edited)
        for key in changed_keys(before, after):
            changes[key] = restore(after[key], self._own(key)) if key in before else after[key]
        return changes


class MappedBreakpoint(Breakpoint):
    """A breakpoint at which an answer mapping writes each decision into the state."""

    name = "mapped_breakpoint"
    can_say_no = True

    def matches(self) -> bool:
        if not (self.mapping and self.interrupt.is_breakpoint and self._can_write_state):
            return False
        # LangGraph drops a write to a key that the state lacks, so a rejection would go on as if approved.
        keys = {*self.interrupt.state_keys, *_input(self._stops[0])} - set(RESERVED_STATE)
        nodes = (*self._stops[0]["next"], *self.interrupt.after)
        return self.mapping.breakpoint in nodes and self.mapping.state_keys <= keys

    @property
    def _updates(self) -> dict[DecisionType, JsonObject]:
        """The state that each decision writes. An edit defaults to an approval's."""
        assert self.mapping is not None
        answers = self.mapping.answers
        approval = answers.get(DecisionType.APPROVE)
        return answers if approval is None else {DecisionType.EDIT: approval} | answers

    def read(self) -> list[Proposal]:
        (plain,) = super().read()
        consequences = dict(plain.consequences)
        del consequences[DecisionType.REJECT]
        for kind, update in self._updates.items():
            besides = ", as well as your changes" if kind is DecisionType.EDIT else ""
            consequences[kind] = f"The thread goes on with {shorten(as_text(update), 120)} in its state{besides}."
        changes = {"allowed": tuple(consequences), "consequences": consequences, "response_schema": TEXT}
        return [plain.model_copy(update=changes)]

    def write(self, answers: Sequence[Answer]) -> Proceed:
        (answer,) = answers
        changes = self._changes(answer)
        update = self._updates.get(answer.submission.type, {})
        filled = {key: fill(template, answer.placeholders) for key, template in update.items() if key not in changes}
        return Proceed(changes, filled)


_AT_THE_END = {
    DecisionType.APPROVE: "The thread finishes with this state.",
    DecisionType.EDIT: "Your values replace the state’s, and the thread takes the route that they give, or finishes.",
    DecisionType.REJECT: "The thread is cancelled instead of finishing.",
}


def _input(stop: JsonObject) -> JsonObject:
    given = stop["sent"][0] if stop["sent"] else stop["state"]
    if given is None:
        return {}
    return given if isinstance(given, dict) else {"input": given}


def _args(stop: JsonObject) -> JsonObject:
    return {key: item for key, item in _input(stop).items() if key not in _NOT_ARGUMENTS}


def _calls(stop: JsonObject) -> JsonObject:
    """The tool calls that the next step is about to make, as one more argument."""
    given = _input(stop)
    calls = pending_calls.calls_in(given.get("messages")) if stop["next"] and TOOL_CALLS not in given else []
    return {TOOL_CALLS: calls} if calls else {}


def _evidence(stop: JsonObject) -> tuple[Evidence, ...]:
    evidence = []
    if stop["is_sent"] and not stop["sent"]:
        evidence.append(Evidence(title="What cannot be shown", text=_HIDDEN, flags=(Flag(text="Input unknown"),)))
    if (stop["within"] or stop["sent"]) and (messages := _input(stop).get("messages")):
        evidence.append(Evidence(title="This branch’s own messages", data=messages))
    return tuple(evidence)
