"""The plan-and-execute loop. Each round uses up a step or one of MAX_REPLANS new plans, so it always ends.

No node has a side effect. Paused threads stand at the nodes' names, so none may be renamed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from langgraph.graph import StateGraph

from .planner import Planner, S
from .state import Planning

MAX_REPLANS = 2


def add_planning(
    builder: "StateGraph[Any, Any, Any, Any]", planner: Planner[S], *, agree: Callable[..., Planning]
) -> None:
    """Add the loop to an agent's graph. Put a first plan in the state with `starting`, and route to `agree_plan`.

    `agree` is the node that asks a reviewer, and returns `agreeing.agreed` or `agreeing.rejected`. The loop leaves
    for the agent's node `propose` when every step is done, or for its `escalate` with an `obstacle`.
    """
    loop = _Loop(planner)
    builder.add_node("agree_plan", agree)
    builder.add_sequence([loop.execute, loop.check])
    builder.add_node(loop.replan)
    builder.add_node(loop.give_up)

    exits = ["execute", "replan", "give_up", "escalate"]
    builder.add_conditional_edges("agree_plan", loop.next_node, exits)
    builder.add_conditional_edges("check", loop.next_node, [*exits, "propose"])
    builder.add_edge("replan", "agree_plan")
    builder.add_edge("give_up", "escalate")


@dataclass(frozen=True)
class _Loop(Generic[S]):
    planner: Planner[S]

    def execute(self, state: S) -> S:
        return self.planner.step(state["todo"][0]).run(state)

    def check(self, state: S) -> Planning:
        """Count the step that has just run as done, if it gave its expected output."""
        step = self.planner.step(state["todo"][0])
        shortfall = step.shortfall(state)
        if not shortfall:
            return Planning(todo=state["todo"][1:], done=[*state["done"], step.name])
        missed = f"“{step.name}” did not give its expected output. {shortfall}"
        return Planning(missed=missed) if step.may_retry else Planning(obstacle=missed)

    def replan(self, state: S) -> Planning:
        return Planning(proposed=self._revised(state), why_replanned=self._trouble(state), replans=state["replans"] + 1)

    def give_up(self, state: S) -> Planning:
        return Planning(obstacle=f"It cannot plan again. {self._trouble(state)}")

    def next_node(self, state: S) -> str:
        if state["obstacle"]:
            return "escalate"
        if not self._trouble(state):
            return "execute" if state["todo"] else "propose"
        if state["replans"] >= MAX_REPLANS or self.planner.faults(state, self._revised(state)):
            return "give_up"
        return "replan"

    def _trouble(self, state: S) -> str:
        """Why the plan cannot go on as it stands. Empty if it can."""
        if state.get("missed"):
            return state["missed"]
        if findings := self.planner.new_findings(state):
            return " ".join(finding.why for finding in findings)
        if faults := self.planner.faults(state, state["todo"]):
            return " ".join(["The edited plan cannot be run.", *faults])
        return ""

    def _revised(self, state: S) -> list[str]:
        added = [finding.step for finding in self.planner.new_findings(state)]
        return self.planner.mended(state, [*added, *state["todo"]])
