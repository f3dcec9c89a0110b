"""Which fault left each piece of work for a manager. Faults overlap, so this is the likeliest and not a certainty."""

from collections.abc import Sequence

from .books import Books
from .kinds import AIMED_AT, Kind
from .record import Fault, Finding, Record

_AIMED_AT_AN_INVOICE = (Kind.BEFORE_ACTING, Kind.AFTER_ACTING, Kind.STOPPED_ASKING)
_ONLY_DELAY = (Kind.SCHEDULER, Kind.BROKER)
"""These run no step and hold no answer, so work that is left after one has some other cause, or is needless."""


def cause_of(finding: Finding, record: Record, books: Books) -> Fault | None:
    before = [each for each in [*record.faults, *books.time_outs] if each.at < finding.sent_at]
    lost = [each for each in reversed(before) if any(name in each.about for name in finding.ids)]
    own = _of_its_own(finding, before, record)
    outages = _outages_that_could_have_struck(finding, before, record, books)
    # A thread gives up after six messages in a row have gone astray.
    suspects = [*lost, *outages] if finding.trouble == "gave_up" else [*own, *outages]
    return next(iter(suspects), None)


def _of_its_own(finding: Finding, faults: Sequence[Fault], record: Record) -> list[Fault]:
    """The faults of the case's own invoices that no earlier finding has dealt with."""
    earlier = [each for each in record.findings if each.sent_at < finding.sent_at]
    found = [
        fault
        for fault in faults
        if fault.kind in _AIMED_AT_AN_INVOICE
        and fault.about in finding.case.references
        and not any(fault.about in each.references and fault.at < each.sent_at for each in earlier)
    ]
    return sorted(found, key=lambda fault: fault.about not in finding.references)


def _outages_that_could_have_struck(
    finding: Finding, faults: Sequence[Fault], record: Record, books: Books
) -> list[Fault]:
    """Those that could touch its way in, and had not passed when it was last started, decided or called."""
    case = finding.case
    moments = [record.started_at[case.name]]
    moments += [each.sent_at for each in record.decisions if each.reference in finding.references]
    moments += [each.at for each in books.calls if each.reference in finding.references]
    last_moved_at = max(at for at in moments if at < finding.sent_at)
    found = [
        fault
        for fault in faults
        if fault.back_at > last_moved_at
        and fault.kind not in _ONLY_DELAY
        and AIMED_AT.get(fault.kind, case.way) is case.way
    ]
    return sorted(found, key=lambda fault: abs(fault.at - last_moved_at))
