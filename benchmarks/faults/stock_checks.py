"""The stock agent's invariants: its tool's own count, held against what reviewers and the manager said."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from .books import Books
from .causes import causes
from .faults import Fault, Kind
from .record import Acknowledged, Record
from .scripts.dialogues import ending_of
from .scripts.invoices import Invoices
from .tally import result_of

CALLED_TWICE = "The stock tool is never called twice for one approval, unless a manager said so"
UNRELEASED = "It is never called after a rejection, or without an approval"
ALTERED = "It is called only with the approved arguments"
NOT_ONCE = "Each approved call acts exactly once in the end, and the agent is told"
UNRECEIPTED = "Each of a manager’s findings has one receipt"
RESTART_LEFT_WORK = "A planned restart leaves no work for a manager"
NEEDLESS_WORK = "Only a kill or a time-out leaves work for a manager"
ASKED_OF_A_REJECTION = "No manager is asked whether a rejected call acted"


def check_stock(record: Record, books: Books, faults: Sequence[Fault]) -> dict[str, list[str]]:
    blamed = list(causes(record, faults))
    return {
        CALLED_TWICE: list(_called_twice(record, books)),
        UNRELEASED: list(_unreleased(record, books)),
        ALTERED: list(_altered(record, books)),
        NOT_ONCE: list(_not_once(record, books)),
        UNRECEIPTED: list(_unreceipted(record, books)),
        RESTART_LEFT_WORK: [
            f"A restart cut {finding.reference} short."
            for finding, fault in blamed
            if fault and fault.kind is Kind.RESTART
        ],
        NEEDLESS_WORK: [
            f"Nothing cut {finding.reference} short, and a manager was asked about it."
            for finding, fault in blamed
            if fault is None
        ],
        ASKED_OF_A_REJECTION: [
            f"A manager was asked about {finding.reference}, which had no approval."
            for finding, _ in blamed
            if finding.reference not in _approvals(record)
        ],
    }


def _approvals(record: Record) -> dict[str, Acknowledged]:
    """The stock agent's final approvals, by the invoice's reference."""
    return {
        decision.releases["reference"]: decision
        for job in record.jobs
        if isinstance(job.script, Invoices)
        for decision in job.decisions
        if decision.is_final and decision.releases
    }


def _called_twice(record: Record, books: Books) -> Iterator[str]:
    """Yield the calls repeated without a manager's leave. One finding allows one more call."""
    retries = [finding for job in record.jobs for finding in job.findings if not finding.has_acted]
    for reference in dict.fromkeys(call.reference for call in books.calls):
        called_at = sorted(call.at for call in books.calls if call.reference == reference)
        allowed_at = [finding.sent_at for finding in retries if finding.reference == reference]
        if not all(any(first < at < second for at in allowed_at) for first, second in pairwise(called_at)):
            yield f"The tool was called {len(called_at)} times for {reference}, at least once on nobody’s word."


def _unreleased(record: Record, books: Books) -> Iterator[str]:
    approvals = _approvals(record)
    for call in books.calls:
        approval = approvals.get(call.reference)
        if approval is None:
            yield f"The tool was called for {call.reference}, which was rejected or never decided."
        elif call.at < approval.sent_at:
            yield f"The tool was called for {call.reference} before its approval."


def _altered(record: Record, books: Books) -> Iterator[str]:
    approvals = _approvals(record)
    for call in books.calls:
        approval = approvals.get(call.reference)
        if approval and call.args != approval.releases:
            yield f"The tool was called with {call.args}, and the approval was of {approval.releases}."


def _not_once(record: Record, books: Books) -> Iterator[str]:
    for reference in _approvals(record):
        times = sum(act.reference == reference for act in books.acts)
        if times != 1:
            yield f"{reference} was approved, and the tool acted {times} times."
    for job in record.jobs:
        stored = books.threads.get(job.thread)
        if isinstance(job.script, Invoices) and stored and stored.status == "finished":
            told = [result for result in ending_of(stored.values) if result.startswith("paid ")]
            due = sorted(result_of(each.releases) for each in job.decisions if each.is_final and each.releases)
            if told != due:
                yield f"The agent of thread {job.thread} was told {told}, and should have been told {due}."


def _unreceipted(record: Record, books: Books) -> Iterator[str]:
    for job in record.jobs:
        stored = books.threads.get(job.thread)
        if stored and stored.interventions != len(job.findings):
            yield f"Thread {job.thread} has {stored.interventions} receipts for {len(job.findings)} findings."
