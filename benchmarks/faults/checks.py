"""The invariants: the harness's own record, held against the books. Each check yields its breaches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from .books import Books
from .faults import Fault
from .invoices import Invoices
from .payments import CUSTOMERS, OPENING_BALANCE, Payment
from .record import Errand, Record
from .scripts import Dialogue, ending_of
from .stock_checks import check_stock

LOST = "No acknowledged decision is lost"
STRAYED = "None is applied twice, or to another pause"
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
        PAID_TWICE: _paid_twice,
        UNAPPROVED: _unapproved,
        STUCK: _stuck,
        UNBALANCED: _unbalanced,
    }
    found = {name: list(find(record, books)) for name, find in checks.items()}
    return found | check_stock(record, books, faults) | {REFUSED: record.refusals}


def _lost(record: Record, books: Books) -> Iterator[str]:
    """Nothing in a run supersedes a decision, so each final one must be applied."""
    for errand in record.errands:
        for decision in errand.decisions:
            stored = books.decisions.get(decision.id)
            if stored is None or stored.review != decision.review:
                yield f"Decision {decision.id} is not stored on its review."
            elif decision.is_final and "applied" not in stored.deliveries:
                yield f"Decision {decision.id} was not applied. Its deliveries: {list(stored.deliveries)}."
        if isinstance(errand.script, Payment):
            yield from _unaccounted(errand, errand.script.reference, books)


def _unaccounted(errand: Errand, reference: str, books: Books) -> Iterator[str]:
    """An approval need not end in a payment, but its receipts must say truly whether it did."""
    approvals = [each.id for each in errand.decisions if each.is_final and each.releases and each.id in books.decisions]
    said = [(books.decisions[each].outcomes or ["nothing"])[-1] for each in approvals]
    paid = any(transfer.reference == reference for transfer in books.transfers)
    is_settled = set(said) <= {"verified", "not_done", "reconciled"}
    if said and not (is_settled and ("reconciled" in said or ("verified" in said) == paid)):
        yield f"Payment {reference} was {'' if paid else 'not '}made, and the outcomes of its approvals are {said}."


def _strayed(record: Record, books: Books) -> Iterator[str]:
    for errand in record.errands:
        script, stored = errand.script, books.threads.get(errand.thread)
        name = f"Thread {errand.thread} of {script.agent}"
        if errand.surprise:
            yield f"{name}: {errand.surprise}"
        if stored and stored.forks:
            yield f"{name} was run twice from the same checkpoint."
        if stored and stored.status == "finished" and isinstance(script, Dialogue):
            ending, answers = ending_of(stored.values), len(errand.decisions)
            if (ending, answers) != (script.ending, len(script.turns)):
                yield f"{name} ended with {ending} after {answers} answers, and should have {script.ending}."
        for decision in errand.decisions:
            deliveries = books.decisions[decision.id].deliveries if decision.id in books.decisions else []
            # A delivery fails if the step that asked is cut short. A manager's finding takes it up again.
            findings = sum(finding.reference == decision.reference for finding in errand.findings)
            taken_up = min(findings, deliveries.count("failed"))
            if len(deliveries) - taken_up > decision.is_final:
                yield f"Decision {decision.id} has deliveries {list(deliveries)}."


def _paid_twice(record: Record, books: Books) -> Iterator[str]:
    """By the customer's reference, which owes nothing to the idempotency key."""
    for reference, times in Counter(transfer.reference for transfer in books.transfers).items():
        if times > 1:
            yield f"Payment {reference} was made {times} times."


def _unapproved(record: Record, books: Books) -> Iterator[str]:
    approvals = [each for errand in record.errands for each in errand.decisions if each.is_final]
    for transfer in books.transfers:
        if not any(each.releases == transfer.args and each.sent_at < transfer.at for each in approvals):
            yield f"Nobody had approved {transfer.args}."


def _stuck(record: Record, books: Books) -> Iterator[str]:
    for errand in record.errands:
        if errand.thread not in books.threads:
            yield f"Thread {errand.thread} was acknowledged, and is gone."
        elif isinstance(errand.script, Payment) and not errand.decisions:
            yield f"Payment {errand.script.reference} never came to a review."
        elif isinstance(errand.script, Invoices) and len(errand.decisions) < len(errand.script.invoices):
            yield f"An invoice of thread {errand.thread} never came to a review."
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
