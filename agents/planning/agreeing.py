"""What an agent's `agree_plan` node needs, however it asks: the plan in words, its editor, and the two answers."""

from collections.abc import Sequence
from typing import Any

from .planner import FEWEST_STEPS, MOST_STEPS, Planner, S
from .state import Planning
from .tables import table


def described(planner: Planner[S], state: S) -> str:
    """The whole plan in Markdown, with each step's expected output, and then the steps that could be added."""
    rows = [(_labelled(state, name), planner.step(name).expected) for name in (*state["done"], *state["proposed"])]
    plan = table(("Step", "Expected output"), rows)
    others = [name for name in planner.open_steps(state) if name not in state["proposed"]]
    if not others:
        return plan
    additions = [(name, _place_for(planner, state, name), planner.step(name).expected) for name in others]
    return f"{plan}\n\n{table(('You could add', 'As step', 'Expected output'), additions)}"


def _place_for(planner: Planner[S], state: S, name: str) -> str:
    """A place in the editor at which this step could be added."""
    plan = planner.mended(state, [*state["proposed"], name])
    return str(plan.index(name) + 1)


def _labelled(state: Planning, name: str) -> str:
    """A step's name. In a new plan, it is marked if it is done, new or to be tried again."""
    if name in state["done"]:
        return f"**Done:** {name}"
    if state["replans"] and name not in state["todo"]:
        return f"**New:** {name}"
    if state.get("missed") and name == state["todo"][0]:
        return f"**Again:** {name}"
    return name


def steps_field(planner: Planner[S], state: S) -> dict[str, Any]:
    """The JSON Schema of the steps still to run. It cannot hold their order, which the graph checks afterwards."""
    done = planner.count(state["done"])
    return {
        "type": "array",
        "items": {"title": "Step", "enum": planner.open_steps(state)},
        "minItems": max(FEWEST_STEPS - done, 1),
        "maxItems": MOST_STEPS - done,
    }


def consequences(planner: Planner[S], state: S) -> dict[str, str]:
    """What each decision on the plan causes."""
    stopping = "The agent stops, and a new review asks a person to take over."
    return {
        "approve": "The steps run. They only read and draft, and what they propose comes back for review.",
        "edit": "Your steps run. If they cannot, a mended plan comes back with the reason.",
        "reject": "The agent keeps to the plan agreed before." if _can_go_on(planner, state) else stopping,
    }


def _can_go_on(planner: Planner[S], state: S) -> bool:
    """Whether there is an earlier plan, and it can be run."""
    return bool(state["replans"]) and not state.get("missed") and not planner.faults(state, state["todo"])


def agreed(state: Planning, steps: Sequence[str]) -> Planning:
    return Planning(todo=list(steps), missed="", offered=_offered(state))


def rejected(planner: Planner[S], state: S, message: str) -> Planning:
    if _can_go_on(planner, state):
        return Planning(offered=_offered(state))
    return Planning(obstacle=f"{state['why_replanned']} Its plan was rejected. {message}".strip())


def _offered(state: Planning) -> list[str]:
    return [*state.get("offered", []), *state["proposed"]] if state["replans"] else []
