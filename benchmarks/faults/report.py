"""A run's outcome as Markdown tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from ..tables import markdown
from .causes import causes
from .faults import AROUND_WRITES, Kind
from .phases.writes import AGENTS
from .run import Outcome
from .scripts.invoices import Invoices
from .scripts.payments import Payment
from .timing import TARGET_SECONDS, longest_wait, seconds_to_resume
from .verdicts import controls_table, invariants_table


def report(outcome: Outcome) -> str:
    parts = [*_writes(outcome), *_faults(outcome), *_stock_agent(outcome)]
    parts += [*invariants_table(outcome.breaches), *controls_table(outcome.controls)]
    return "\n\n".join([*parts, *outcome.shortfalls, "PASSED" if outcome.has_passed else "FAILED"])


def _writes(outcome: Outcome) -> Iterator[str]:
    kinds = sorted({moment.what for moment in outcome.moments}, key=str.lower)
    struck = Counter((moment.agent, moment.what) for moment in outcome.struck)
    planned = Counter(moment.agent for moment in outcome.moments)
    rows = [[agent, *(struck[agent, what] for what in kinds), planned[agent]] for agent in AGENTS if planned[agent]]
    yield markdown(["Kills around a", *kinds, "Planned"], rows)
    kills = {fault.at for fault in outcome.faults if fault.kind in AROUND_WRITES}
    yield f"The threads at those {len(outcome.struck):,} moments shared {len(kills):,} kills."


def _faults(outcome: Outcome) -> Iterator[str]:
    fired = Counter(fault.kind for fault in outcome.faults)
    timed = seconds_to_resume(outcome.faults, outcome.record)
    left_work = {fault for _, fault in causes(outcome.record, outcome.faults) if fault}
    rows: list[Sequence[object]] = []
    for kind in Kind:
        figures = ["", "", ""]
        if seconds := timed.get(kind):
            verdict = "met" if max(seconds) <= TARGET_SECONDS else "MISSED"
            figures = [f"{median(seconds):.1f} s", f"{max(seconds):.1f} s", verdict]
        rows.append([kind, fired[kind], len(seconds or ()), *figures, sum(each.kind is kind for each in left_work)])
    rows.append(["All", fired.total(), sum(map(len, timed.values())), "", "", "", len(left_work)])
    timings = ["Timed", "Resumed, median", "Worst", f"Within {TARGET_SECONDS} s"]
    yield markdown(["Fault", "Fired", *timings, "Left work for a manager"], rows)
    jobs = outcome.record.jobs
    payments = sum(isinstance(job.script, Payment) for job in jobs)
    retries = ", ".join(f"{times:,} after {cause}" for cause, times in sorted(outcome.record.retries.items()))
    yield (
        f"Seed {outcome.plan.seed}: {len(jobs):,} threads, {sum(len(each.decisions) for each in jobs):,} "
        f"acknowledged decisions, {payments:,} requests to pay and {len(outcome.books.transfers):,} transfers.\n"
        f"Requests sent again: {retries or 'none'}.\n"
        f"The longest wait, through any number of faults in a row: {longest_wait(outcome.record):.1f} s."
    )


def _stock_agent(outcome: Outcome) -> Iterator[str]:
    jobs = [job for job in outcome.record.jobs if isinstance(job.script, Invoices)]
    decisions = [decision for job in jobs for decision in job.decisions]
    approvals = sum(decision.releases is not None for decision in decisions)
    findings = [finding for job in jobs for finding in job.findings]
    acted = sum(finding.has_acted for finding in findings)
    threads = {job.thread for job in jobs}
    kills = {each for each in outcome.faults if each.kind in AROUND_WRITES and each.thread in threads}
    left_work = kills & {fault for _, fault in causes(outcome.record, outcome.faults)}
    yield (
        f"The stock agent: {len(jobs):,} threads, {approvals:,} approvals and {len(decisions) - approvals:,} "
        f"rejections. Its tool was called {len(outcome.books.calls):,} times, and acted {len(outcome.books.acts):,}.\n"
        f"A manager settled {len(findings):,} steps in {sum(bool(each.findings) for each in jobs):,} threads: "
        f"{acted:,} had acted, and {len(findings) - acted:,} were run again.\n"
        f"Of {len(kills):,} kills around its writes, {len(left_work):,} left work for a manager."
    )
