"""An agent's steps, and the rules that a plan of them must keep. A plan is a list of steps' names. All pure."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from .state import Planning

FEWEST_STEPS = 3
MOST_STEPS = 8
"""Both count the whole plan, with the steps that are done."""

S = TypeVar("S", bound=Planning)


@dataclass(frozen=True, kw_only=True)
class Step(Generic[S]):
    name: str
    expected: str
    """Its expected output, as a reviewer reads it."""
    run: Callable[[S], S]
    """Gives an update to the state. It has no side effect."""
    shortfall: Callable[[S], str]
    """How the state falls short of the expected output after the step has run. Empty if it does not."""
    after: Sequence[str] = ()
    """The steps that must come before it, if they are in the plan."""
    may_retry: bool = False
    """Whether another try could turn out otherwise, as a read's can. If not, a miss goes straight to a person."""
    is_retired: bool = False
    """Whether only older threads have it. It still runs, but is neither offered nor counted."""


@dataclass(frozen=True)
class Finding:
    """Something that the steps have turned up, and the step that would deal with it."""

    why: str
    step: str


@dataclass(frozen=True, kw_only=True)
class Planner(Generic[S]):
    steps: Sequence[Step[S]]
    required: Callable[[S, Sequence[str]], Sequence[str]]
    """Given the state and a whole plan, the steps that the plan cannot do without."""
    findings: Callable[[S], Sequence[Finding]]

    def step(self, name: str) -> Step[S]:
        return next(step for step in self.steps if step.name == name)

    def open_steps(self, state: S) -> list[str]:
        """The steps that a plan may still take."""
        return [step.name for step in self.steps if not step.is_retired and step.name not in state["done"]]

    def count(self, plan: Sequence[str]) -> int:
        retired = {step.name for step in self.steps if step.is_retired}
        return sum(name not in retired for name in plan)

    def new_findings(self, state: S) -> list[Finding]:
        """The findings that the plan does not deal with, and that no reviewer has been asked about."""
        plan: Planning = state
        known = {*plan["done"], *plan["todo"], *plan.get("offered", [])}
        return [finding for finding in self.findings(state) if finding.step not in known]

    def faults(self, state: S, todo: Sequence[str]) -> list[str]:
        """Why these steps cannot follow those that are done, in sentences for a reviewer."""
        names = {step.name for step in self.steps}
        if unknown := [name for name in todo if name not in names]:
            return [f"“{name}” is not a step that the agent knows." for name in unknown]
        plan = [*state["done"], *todo]
        faults = []
        if not FEWEST_STEPS <= self.count(plan) <= MOST_STEPS:
            faults.append(f"A plan has {FEWEST_STEPS} to {MOST_STEPS} steps, and this has {self.count(plan)}.")
        faults += [f"“{name}” cannot be left out." for name in self.required(state, plan) if name not in plan]
        faults += [f"“{name}” can run only once." for name in dict.fromkeys(plan) if plan.count(name) > 1]
        return [*faults, *self._out_of_order(list(dict.fromkeys(plan)))]

    def _out_of_order(self, plan: Sequence[str]) -> Iterator[str]:
        for place, name in enumerate(plan):
            for later in plan[place + 1 :]:
                if later in self.step(name).after:
                    yield f"“{name}” must come after “{later}”."

    def mended(self, state: S, todo: Sequence[str]) -> list[str]:
        """The same steps in the same order, except where that is a fault. What may be left out stays out."""
        open_steps = self.open_steps(state)
        wanted = [*todo, *self.required(state, [*state["done"], *todo])]
        wanted = [name for name in wanted if name in open_steps]
        plan: list[str] = []

        def place(name: str) -> None:
            if name in plan:
                return
            for earlier in wanted:
                if earlier in self.step(name).after:
                    place(earlier)
            plan.append(name)

        for name in wanted:
            place(name)
        return plan
