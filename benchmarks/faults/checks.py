"""The invariants: the harness's own record, held against the books. Each check yields its breaches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from .books import Books
from .faults import Fault
from .record import Job, Record
from .scripts.dialogues import Dialogue, ending_of
from .scripts.invoices import Invoices
from .scripts.payments import CUSTOMERS, OPENING_BALANCE, Payment
from .stints import overlaps
from .stock_checks import check_stock

LOST = "No acknowledged decision is lost"
STRAYED = "None is applied twice, or to another pause"
OVERLAPPED = "No two workers, and no two runners, run one thread at once"
PAID_TWICE = "No payment is made twice"
UNAPPROVED = "No payment is made without approval"
STUCK = "No thread is stuck, and only the stock agent’s need a manager"
UNBALANCED = "The bank’s ledger balances"
REFUSED = "Every sound request is accepted in the end"

Breaches = dict[str, list[str]]


def check(record: Record, books: Books, faults: Sequence[Fault] = ()) -> Breaches:
    checks = {
        LOST: _lost,
        STRAYED: _strayed,
        OVERLAPPED: _overlapped,
        PAID_TWICE: _paid_twice,
        UNAPPROVED: _unapproved,
        STUCK: _stuck,
        UNBALANCED: _unbalanced,
    }
    found = {name: list(find(record, books)) for name, find in checks.items()}
    return found | check_stock(record, books, faults) | {REFUSED: record.refusals}


def _lost(record: Record, books: Books) -> Iterator[str]:
    """Yield the decisions that were lost. Nothing in a run supersedes one, so each final one must be applied."""
    for job in record.jobs:
        for decision in job.decisions:
            stored = books.decisions.get(decision.id)
            if stored is None or stored.review != decision.review:
                yield f"Decision {decision.id} is not stored on its review."
            elif decision.is_final and "applied" not in stored.deliveries:
                yield f"Decision {decision.id} was not applied. Its deliveries: {list(stored.deliveries)}."
        if isinstance(job.script, Payment):
            yield from _unaccounted(job, job.script.reference, books)


def _unaccounted(job: Job, reference: str, books: Books) -> Iterator[str]:
    """Yield the payments whose receipts are untrue. An approval need not end in one, but they must say if it did."""
    approvals = [each.id for each in job.decisions if each.is_final and each.releases and each.id in books.decisions]
    said = [(books.decisions[each].outcomes or ["nothing"])[-1] for each in approvals]
    paid = any(transfer.reference == reference for transfer in books.transfers)
    is_settled = set(said) <= {"verified", "not_done", "reconciled"}
    if said and not (is_settled and ("reconciled" in said or ("verified" in said) == paid)):
        yield f"Payment {reference} was {'' if paid else 'not '}made, and the outcomes of its approvals are {said}."


def _strayed(record: Record, books: Books) -> Iterator[str]:
    for job in record.jobs:
        script = job.script
        stored = books.threads.get(job.thread)
        name = f"Thread {job.thread} of {script.agent}"
        if job.surprise:
            yield f"{name}: {job.surprise}"
        if stored and stored.forks:
            yield f"{name} was run twice from the same checkpoint."
        if stored and stored.status == "finished" and isinstance(script, Dialogue):
            ending = ending_of(stored.values)
            answers = len(job.decisions)
            if (ending, answers) != (script.ending, len(script.turns)):
                yield f"{name} ended with {ending} after {answers} answers, and should have {script.ending}."
        for decision in job.decisions:
            deliveries = books.decisions[decision.id].deliveries if decision.id in books.decisions else []
            # A delivery fails if the step that asked is cut short. A manager's finding takes it up again.
            findings = sum(finding.reference == decision.reference for finding in job.findings)
            taken_up = min(findings, deliveries.count("failed"))
            if len(deliveries) - taken_up > decision.is_final:
                yield f"Decision {decision.id} has deliveries {list(deliveries)}."


def _overlapped(record: Record, books: Books) -> Iterator[str]:
    return overlaps(books.stints)


def _paid_twice(record: Record, books: Books) -> Iterator[str]:
    """Yield the payments made twice, found by the customer's reference, which owes nothing to the idempotency key."""
    for reference, times in Counter(transfer.reference for transfer in books.transfers).items():
        if times > 1:
            yield f"Payment {reference} was made {times} times."


def _unapproved(record: Record, books: Books) -> Iterator[str]:
    approvals = [each for job in record.jobs for each in job.decisions if each.is_final]
    for transfer in books.transfers:
        if not any(each.releases == transfer.args and each.sent_at < transfer.at for each in approvals):
            yield f"Nobody had approved {transfer.args}."


def _stuck(record: Record, books: Books) -> Iterator[str]:
    for job in record.jobs:
        if job.thread not in books.threads:
            yield f"Thread {job.thread} was acknowledged, and is gone."
        elif isinstance(job.script, Payment) and not job.decisions:
            yield f"Payment {job.script.reference} never came to a review."
        elif isinstance(job.script, Invoices) and len(job.decisions) < len(job.script.invoices):
            yield f"An invoice of thread {job.thread} never came to a review."
    for thread, stored in books.threads.items():
        if stored.status != "finished":
            yield f"Thread {thread} is {stored.status}. {stored.cause}".strip()


def _unbalanced(record: Record, books: Books) -> Iterator[str]:
    for entry in books.unbalanced_entries:
        yield f"The postings of entry {entry} do not add up to nothing."
    for customer in CUSTOMERS:
        spent = sum(Decimal(each.args["amount"]) for each in books.transfers if each.customer == customer)
        if books.balances.get(customer) != OPENING_BALANCE - spent:
            yield f"{customer} has {books.balances.get(customer)}, after transfers of {spent}."
