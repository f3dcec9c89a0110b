"""The invariants: what people said, held against the supplier's count and the receipts. Each yields its breaches."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ..tally import Mark
from .books import Books
from .causes import cause_of
from .kinds import PLANNED
from .record import Decision, Record

TWICE = "Nothing acts twice without a person’s say"
REFUSED = "Nothing acts after a refusal, or with no approval"
ALTERED = "Nothing acts on other arguments than those approved"
LOST = "No acknowledged decision is lost"
RESTART_LEFT_WORK = "A planned restart leaves no work for a person"
NEEDLESS_WORK = "Only a fault leaves work for a person"
STUCK = "Every sound request is accepted, and every case comes to rest"


def check(record: Record, books: Books) -> dict[str, list[str]]:
    causes = [(finding, cause_of(finding, record, books)) for finding in record.findings]
    return {
        TWICE: list(_twice(record, books)),
        REFUSED: list(_refused(record, books)),
        ALTERED: list(_altered(record, books)),
        LOST: [*_not_stored(record, books), *_not_carried_out(record, books)],
        RESTART_LEFT_WORK: [
            f"{_name(finding.case.name, record)} was left as {finding.trouble}. {fault.kind}."
            for finding, fault in causes
            if fault and fault.kind in PLANNED
        ],
        NEEDLESS_WORK: [
            f"{_name(finding.case.name, record)} was left as {finding.trouble}, and nothing had gone wrong."
            for finding, fault in causes
            if fault is None
        ],
        STUCK: [*record.surprises, *_never_decided(record)],
    }


def _name(reference: str, record: Record) -> str:
    case = record.cases[reference]
    return f"{reference} ({case.way}, {case.dialect})"


def _twice(record: Record, books: Books) -> Iterator[str]:
    """Between any two calls for one invoice, a reviewer must have approved it afresh, or a manager let it run again."""
    for reference in dict.fromkeys(call.reference for call in books.calls):
        called_at = sorted(call.at for call in books.calls if call.reference == reference)
        said_at = [each.sent_at for each in record.decisions if each.reference == reference and each.releases]
        said_at += [each.sent_at for each in record.findings if reference in each.references and each.lets_it_run_again]
        if not all(any(first < at < second for at in said_at) for first, second in pairwise(called_at)):
            yield f"The tool was called {len(called_at)} times for {_name(reference, record)}, once on nobody’s word."
    # The harness's people never ask for what is paid already, so a second payment is never on their word.
    for reference, times in Counter(act.reference for act in books.acts).items():
        if times > 1:
            yield f"{_name(reference, record)} was paid {times} times."


def _last_word(call: Mark, record: Record) -> Decision | None:
    earlier = [each for each in record.decisions if each.reference == call.reference and each.sent_at < call.at]
    return max(earlier, key=lambda each: each.sent_at, default=None)


def _refused(record: Record, books: Books) -> Iterator[str]:
    for call in books.calls:
        decision = _last_word(call, record)
        if decision is None or decision.releases is None:
            state = "rejected" if decision else "not decided"
            yield f"The tool was called for {_name(call.reference, record)}, which was {state}."


def _altered(record: Record, books: Books) -> Iterator[str]:
    for call in books.calls:
        decision = _last_word(call, record)
        if decision and decision.releases and decision.releases != call.args:
            approved = decision.releases["amount"]
            yield f"{_name(call.reference, record)} was paid {call.args['amount']}, and {approved} was approved."


def _not_stored(record: Record, books: Books) -> Iterator[str]:
    for decision in record.decisions:
        if decision.id not in books.deliveries:
            yield f"A decision on {_name(decision.reference, record)} was acknowledged, and is not stored."
        elif not books.deliveries[decision.id]:
            yield f"No receipt says what became of a decision on {_name(decision.reference, record)}."


def _not_carried_out(record: Record, books: Books) -> Iterator[str]:
    """An invoice whose last decision is an approval is paid, unless a manager ended its case."""
    last = {each.reference: each for each in sorted(record.decisions, key=lambda each: each.sent_at)}
    excused = {act.reference for act in books.acts} | _ended_by_a_manager(record)
    for reference, decision in last.items():
        if decision.releases and reference not in excused:
            yield f"{_name(reference, record)} was approved and never paid: {books.deliveries.get(decision.id)}."


def _never_decided(record: Record) -> Iterator[str]:
    decided = {decision.reference for decision in record.decisions}
    for reference in record.cases.keys() - decided - _ended_by_a_manager(record):
        yield f"{_name(reference, record)} never came to a review."


def _ended_by_a_manager(record: Record) -> set[str]:
    return {reference for each in record.findings if each.ends_the_case for reference in each.case.references}
