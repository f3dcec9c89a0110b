"""How long work took to resume by itself after each fault."""

import math
from collections import defaultdict
from collections.abc import Sequence

from .faults import Fault, Kind
from .record import Record, Work

TARGET_SECONDS = 30

# A wait that one of these prolongs is charged to it, and not to the fault before.
_DELAYING = (Kind.DROPPED, Kind.WORKER, Kind.RUNNER, Kind.RESTART, Kind.SCHEDULER, Kind.POSTGRES)


def is_struck(work: Work, fault: Fault) -> bool:
    """Whether the work was outstanding while the fault lasted. The web server's part ends when it has replied."""
    until = work.acknowledged_at if fault.kind is Kind.WEB else work.done_at or math.inf
    return work.sent_at <= max(fault.at, fault.back_at) and fault.at <= until


def seconds_to_resume(faults: Sequence[Fault], record: Record) -> dict[Kind, list[float]]:
    """The seconds from each fault until its process is back, and the last work that it struck has come to rest."""
    ends = {fault: [fault.back_at] for fault in faults if fault.back_at}
    for job in record.jobs:
        near = [fault for fault in faults if fault.thread in ("", job.thread)]
        for work in job.work:
            struck = [fault for fault in near if is_struck(work, fault)]
            last_delay = max((fault.at for fault in struck if fault.kind in _DELAYING), default=0)
            for fault in struck:
                if fault.at >= last_delay:
                    ends.setdefault(fault, []).append(work.done_at or math.inf)
    found = defaultdict(list)
    for fault, moments in ends.items():
        found[fault.kind].append(max(moments) - fault.at)
    return found


def longest_wait(record: Record) -> float:
    """The longest wait of any one piece of work, however many faults struck it in a row."""
    return max((work.done_at or math.inf) - work.sent_at for job in record.jobs for work in job.work)
