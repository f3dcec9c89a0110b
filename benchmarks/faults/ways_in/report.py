"""A run's outcome as Markdown tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from ...tables import markdown
from ..verdicts import controls_table, invariants_table
from .causes import cause_of
from .kinds import Kind, Way
from .run import Outcome


def report(outcome: Outcome) -> str:
    parts = [*_faults(outcome), *_ways(outcome), *invariants_table(outcome.breaches), *controls_table(outcome.controls)]
    return "\n\n".join([*parts, *outcome.shortfalls, "PASSED" if outcome.has_passed else "FAILED"])


def _faults(outcome: Outcome) -> Iterator[str]:
    causes = [cause_of(finding, outcome.record, outcome.books) for finding in outcome.record.findings]
    rows: list[Sequence[object]] = []
    for kind in Kind:
        fired = [fault for fault in outcome.faults if fault.kind is kind]
        blamed = [fault for fault in causes if fault and fault.kind is kind]
        seconds = [fault.back_at - fault.at for fault in fired if fault.back_at]
        timings = [f"{median(seconds):.0f} s", f"{max(seconds):.0f} s"] if seconds else ["", ""]
        rows.append([kind, len(fired), len(set(blamed)), len(blamed), *timings])
    rows.append(["All", len(outcome.faults), len(set(causes) - {None}), len(causes), "", ""])
    yield markdown(["Fault", "Fired", "Left work", "Findings needed", "Paying again, median", "Worst"], rows)


def _ways(outcome: Outcome) -> Iterator[str]:
    record = outcome.record
    rows = []
    for way in Way:
        ours = {reference for reference, case in record.cases.items() if case.way is way}
        decisions = [each for each in record.decisions if each.reference in ours]
        approvals = sum(each.releases is not None for each in decisions)
        calls = sum(call.reference in ours for call in outcome.books.calls)
        acts = Counter(act.reference for act in outcome.books.acts if act.reference in ours)
        findings = sum(each.case.way is way for each in record.findings)
        last = {each.reference: each for each in sorted(decisions, key=lambda each: each.sent_at)}
        unpaid = sum(bool(each.releases) and reference not in acts for reference, each in last.items())
        rows.append([way, len(ours), approvals, len(decisions) - approvals, calls, acts.total(), findings, unpaid])
    head = ["Way in", "Invoices", "Approvals", "Refusals", "Calls", "Paid", "Findings", "Approved, and ended unpaid"]
    yield markdown(head, rows)
    findings_by_kind = Counter((each.case.way, each.trouble, each.remedy) for each in record.findings)
    yield markdown(
        ["Way in", "Trouble", "Remedy", "Times"], [[*each, n] for each, n in sorted(findings_by_kind.items())]
    )
