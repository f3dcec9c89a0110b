"""A run's outcome as Markdown tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from ..tables import markdown
from .faults import Kind
from .payments import Payment
from .run import Outcome
from .timing import TARGET_SECONDS, longest_wait, seconds_to_resume
from .writes import AGENTS

_BREACHES_SHOWN = 5


def report(outcome: Outcome) -> str:
    parts = [*_writes(outcome), *_faults(outcome), *_invariants(outcome), *_controls(outcome), *outcome.shortfalls]
    return "\n\n".join([*parts, "PASSED" if outcome.has_passed else "FAILED"])


def _writes(outcome: Outcome) -> Iterator[str]:
    kinds = sorted({moment.what for moment in outcome.moments}, key=str.lower)
    struck = Counter((moment.agent, moment.what) for moment in outcome.struck)
    planned = Counter(moment.agent for moment in outcome.moments)
    rows = [[agent, *(struck[agent, what] for what in kinds), planned[agent]] for agent in AGENTS if planned[agent]]
    yield markdown(["Kills around a", *kinds, "Planned"], rows)


def _faults(outcome: Outcome) -> Iterator[str]:
    fired, timed = Counter(fault.kind for fault in outcome.faults), seconds_to_resume(outcome.faults, outcome.record)
    rows: list[Sequence[object]] = []
    for kind in Kind:
        figures = ["", "", ""]
        if seconds := timed.get(kind):
            verdict = "met" if max(seconds) <= TARGET_SECONDS else "MISSED"
            figures = [f"{median(seconds):.1f} s", f"{max(seconds):.1f} s", verdict]
        rows.append([kind, fired[kind], len(seconds or ()), *figures])
    rows.append(["All", fired.total(), sum(map(len, timed.values())), "", "", ""])
    yield markdown(["Fault", "Fired", "Timed", "Resumed, median", "Worst", f"Within {TARGET_SECONDS} s"], rows)
    errands = outcome.record.errands
    payments = sum(isinstance(errand.script, Payment) for errand in errands)
    retries = ", ".join(f"{times:,} after {cause}" for cause, times in sorted(outcome.record.retries.items()))
    yield (
        f"Seed {outcome.plan.seed}: {len(errands):,} threads, {sum(len(each.decisions) for each in errands):,} "
        f"acknowledged decisions, {payments:,} requests to pay and {len(outcome.books.transfers):,} transfers.\n"
        f"Requests sent again: {retries or 'none'}.\n"
        f"The longest wait, through any number of faults in a row: {longest_wait(outcome.record):.1f} s."
    )


def _invariants(outcome: Outcome) -> Iterator[str]:
    yield markdown(["Invariant", "Breaches"], [[name, len(found)] for name, found in outcome.breaches.items()])
    for name, found in outcome.breaches.items():
        if found:
            yield "\n".join([f"BROKEN: {name}", *(f"- {breach}" for breach in found[:_BREACHES_SHOWN])])


def _controls(outcome: Outcome) -> Iterator[str]:
    rows = [[each.removed, each.invariant, len(each.breaches) or "NOT CAUGHT"] for each in outcome.controls]
    yield markdown(["Without the", "Invariant that must break", "Breaches"], rows)
    yield "\n".join(f"- {each.breaches[0]}" for each in outcome.controls if each.breaches)
