"""Which fault left each piece of work for a manager."""

from .books import Books
from .kinds import AIMED_AT, Kind
from .record import Fault, Finding, Record

_AIMED_AT_AN_INVOICE = (Kind.BEFORE_ACTING, Kind.AFTER_ACTING, Kind.STOPPED_ASKING)


def cause_of(finding: Finding, record: Record, books: Books) -> Fault | None:
    """A fault of that invoice's own; or else the outage that was on as its work went wrong; or else a lost message."""
    references = [invoice.reference for invoice in finding.case.invoices]
    moments = [record.started_at[finding.case.name]]
    moments += [each.sent_at for each in record.decisions if each.reference in references]
    moments += [each.at for each in books.calls if each.reference in references]
    last_stirred_at = max(at for at in moments if at < finding.sent_at)
    before = [each for each in [*record.faults, *books.time_outs] if each.at < finding.sent_at]
    own = [each for each in before if each.kind in _AIMED_AT_AN_INVOICE and each.about in references]
    outages = [
        each
        for each in before
        if each.back_at > last_stirred_at and AIMED_AT.get(each.kind, finding.case.way) is finding.case.way
    ]
    lost = [each for each in before if any(name in each.about for name in finding.ids)]
    is_first = not any(each.case == finding.case and each.sent_at < finding.sent_at for each in record.findings)
    suspects = [*own, *outages] if is_first else [*outages, *own]
    return next(iter([*suspects, *reversed(lost)]), None)
