"""Plans as lists of steps, and mending one that cannot be run as it stands. All pure."""

from collections.abc import Iterable, Sequence

from .state import Grievance

ABOUT: dict[Grievance, str] = {
    "fee": "the fee",
    "delay": "the delay",
    "service": "our service",
    "card": "the blocked card",
}
POLICY = {f"Find the policy on {about}": kind for kind, about in ABOUT.items()}
MERIT = {f"Judge the merit of {about}": kind for kind, about in ABOUT.items()}
VULNERABILITY = "Check for vulnerability"
REDRESS = "Work out the redress"
LETTER = "Write the final letter"
FORMAT = "Check the letter’s format"
STEPS = [*POLICY, *MERIT, VULNERABILITY, REDRESS, LETTER, FORMAT]


def judging(grievances: Iterable[Grievance]) -> list[str]:
    return [step for kind in grievances for step, judged in MERIT.items() if judged == kind]


def first_plan(grievances: Sequence[Grievance]) -> list[str]:
    return mended([*judging(grievances), VULNERABILITY], done=[], grievances=grievances)


def mended(todo: Sequence[str], *, done: Sequence[str], grievances: Sequence[Grievance]) -> list[str]:
    """The same steps in the same order, except that each comes after what it needs, and a checked letter results.

    A reviewer may leave out a grievance or the check for vulnerability, and they stay out.
    """
    merits = [step for step in (*done, *todo) if step in MERIT] or judging(grievances)
    needs = {merit: [policy] for merit, policy in zip(MERIT, POLICY, strict=True)} | {
        REDRESS: [*merits, VULNERABILITY] if VULNERABILITY in todo else merits,
        LETTER: [REDRESS],
        FORMAT: [LETTER],
    }
    plan: list[str] = []

    def place(step: str) -> None:
        if step not in plan and step not in done:
            for earlier in needs.get(step, ()):
                place(earlier)
            plan.append(step)

    for step in (*todo, FORMAT):
        place(step)
    return plan
