"""A static breakpoint. Any resume passes it, a "no" included, so a rejection cancels the thread.

One resume releases every branch that stands at a breakpoint. Each gets a review, and all must be approved.
"""

from collections.abc import Sequence

from ..decisions import changed_keys
from ..proposals import Action, DecisionType, Evidence, Flag, Proposal
from ..schemas import infer_schema
from ..threads import RESERVED_STATE, Cancel, Proceed
from ..values import JsonObject, restore
from ..words import label, listed
from .base import Answer, Dialect, own

_HIDDEN = "This step was sent its own input, which the Agent Server does not reveal. It may differ from the state."


class Breakpoint(Dialect):
    name = "breakpoint"
    can_say_no = False

    def matches(self) -> bool:
        return self.interrupt.is_breakpoint

    def read(self) -> list[Proposal]:
        stops = self.interrupt.value["stops"]
        return [self._proposal(stop, is_alone=len(stops) == 1) for stop in stops]

    def _proposal(self, stop: JsonObject, *, is_alone: bool) -> Proposal:
        args, steps = _args(stop), listed((f"“{label(node)}”" for node in stop["next"]), "and")
        editable = bool(args) and is_alone and not (stop["within"] or stop["is_sent"])
        return Proposal(
            title=f"Go on to {steps}",
            why="The graph stops here for review",
            action=Action(name=", ".join(stop["next"]), args=args),
            evidence=_evidence(stop),
            allowed=(DecisionType.APPROVE, *[DecisionType.EDIT] * editable, DecisionType.REJECT),
            edit_schema=infer_schema({key: self._own(key) for key in args}) if editable else None,
            then=tuple(stop["next"]),
            consequences={
                DecisionType.APPROVE: f"The thread goes on to {steps} with this state."
                if is_alone
                else f"The thread goes on to {steps} once every branch that waits beside this one is approved too.",
                DecisionType.EDIT: "Your values replace the state’s, and the thread goes on.",
                DecisionType.REJECT: f"The thread is cancelled, and never reaches {steps}"
                + ("." if is_alone else " in any branch."),
            },
        )

    def _own(self, key: str) -> object:
        return own(self.interrupt.raw, "stops", 0, "state", key)

    def write(self, answers: Sequence[Answer]) -> Proceed | Cancel:
        if any(answer.submission.type is DecisionType.REJECT for answer in answers):
            return Cancel()
        before = _args(self.interrupt.value["stops"][0])
        after = answers[0].submission.args or before
        return Proceed({key: restore(after[key], self._own(key)) for key in changed_keys(before, after)})


def _input(stop: JsonObject) -> JsonObject:
    given = stop["sent"][0] if stop["sent"] else stop["state"]
    return given if isinstance(given, dict) else {} if given is None else {"input": given}


def _args(stop: JsonObject) -> JsonObject:
    """The node's input, less the conversation, which has its own place, and less what no person may set."""
    return {key: item for key, item in _input(stop).items() if key not in (*RESERVED_STATE, "messages")}


def _evidence(stop: JsonObject) -> tuple[Evidence, ...]:
    evidence = []
    if stop["is_sent"] and not stop["sent"]:
        evidence.append(Evidence(title="What cannot be shown", text=_HIDDEN, flags=(Flag(text="Input unknown"),)))
    if (stop["within"] or stop["sent"]) and (messages := _input(stop).get("messages")):
        evidence.append(Evidence(title="This branch’s own messages", data=messages))
    return tuple(evidence)
