"""A static breakpoint. Any resume passes it, a "no" included, so a rejection cancels the thread."""

from collections.abc import Sequence

from ..decisions import changed_keys
from ..proposals import Action, DecisionType, Proposal
from ..schemas import infer_schema
from ..threads import RESERVED_STATE, Cancel, Proceed
from ..values import JsonObject, restore
from ..words import label, listed
from .base import Answer, Dialect, own


class Breakpoint(Dialect):
    name = "breakpoint"
    can_say_no = False

    def matches(self) -> bool:
        return self.interrupt.is_breakpoint

    def _args(self) -> JsonObject:
        """The state, less the conversation, which has its own place, and less what no person may set."""
        state = self.interrupt.value["state"]
        state = state if isinstance(state, dict) else {}
        return {key: item for key, item in state.items() if key not in (*RESERVED_STATE, "messages")}

    def read(self) -> list[Proposal]:
        nodes, args = self.interrupt.value["next"], self._args()
        steps = listed((f"“{label(node)}”" for node in nodes), "and")
        editable = bool(args) and self.interrupt.value["editable"]
        return [
            Proposal(
                title=f"Go on to {steps}",
                why="The graph stops here for review",
                action=Action(name=", ".join(nodes), args=args),
                allowed=(DecisionType.APPROVE, *[DecisionType.EDIT] * editable, DecisionType.REJECT),
                edit_schema=infer_schema({key: own(self.interrupt.raw, "state", key) for key in args}),
                then=tuple(nodes),
                consequences={
                    DecisionType.APPROVE: f"The thread goes on to {steps} with this state.",
                    DecisionType.EDIT: "Your values replace the state’s, and the thread goes on.",
                    DecisionType.REJECT: f"The thread is cancelled, and never reaches {steps}.",
                },
            )
        ]

    def write(self, answers: Sequence[Answer]) -> Proceed | Cancel:
        (answer,) = answers
        if answer.submission.type is DecisionType.REJECT:
            return Cancel()
        before = self._args()
        after = answer.submission.args or before
        changed = changed_keys(before, after)
        return Proceed({key: restore(after[key], own(self.interrupt.raw, "state", key)) for key in changed})
