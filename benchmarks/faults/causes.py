"""Which fault left each step for a manager."""

from collections.abc import Iterator, Sequence

from .faults import AROUND_WRITES, Fault, Kind
from .record import Finding, Job, Record

_CUT_SHORT = (
    *AROUND_WRITES,
    Kind.WORKER,
    Kind.RUNNER,
    Kind.POSTGRES,
    Kind.RESTART,
    Kind.BEFORE_ACTING,
    Kind.AFTER_ACTING,
)


def causes(record: Record, faults: Sequence[Fault]) -> Iterator[tuple[Finding, Fault | None]]:
    """Each finding, with the fault that is likeliest to have cut its step short, if any could have."""
    suspects = [fault for fault in faults if fault.kind in _CUT_SHORT]
    for job in record.jobs:
        for finding in job.findings:
            yield finding, _cause(finding, job, suspects)


def _cause(finding: Finding, job: Job, suspects: Sequence[Fault]) -> Fault | None:
    """The likeliest fault: one aimed at this thread, or else at a process, or else a kill aimed at another thread."""
    since = _released_at(finding, job)
    during = [
        fault
        for fault in suspects
        if since <= max(fault.at, fault.back_at)
        and fault.at <= finding.sent_at
        and fault.reference in ("", finding.reference)
    ]
    return max(during, key=lambda fault: (fault.thread == job.thread, not fault.thread, fault.at), default=None)


def _released_at(finding: Finding, job: Job) -> float:
    """When a reviewer or a manager last set this call's step going."""
    decisions = [each.sent_at for each in job.decisions if each.reference == finding.reference]
    retries = [each.sent_at for each in job.findings if each.reference == finding.reference]
    return max((at for at in decisions + retries if at < finding.sent_at), default=0)
