"""Each of the fault harness's checks notices the damage that it is there for, and its clock charges the right fault."""

from dataclasses import replace
from decimal import Decimal

import pytest

from benchmarks.faults import checks
from benchmarks.faults.books import Books, StoredDecision, StoredThread, Transfer
from benchmarks.faults.faults import Fault, Kind
from benchmarks.faults.payments import CUSTOMERS, OPENING_BALANCE, Payment
from benchmarks.faults.record import Acknowledged, Errand, Record, Work
from benchmarks.faults.scripts import Dialogue, Turn
from benchmarks.faults.timing import seconds_to_resume

ARGS = {"amount": "40.00", "account_number": "30417755", "reference": "F1"}
PAYMENT = Payment(CUSTOMERS[0], Decimal(40), "approve", bool, reference="F1")
RECORD = Record(
    [
        Errand(PAYMENT, "pays", decisions=[Acknowledged("yes", "", "r1", True, ARGS, sent_at=10)]),
        Errand(
            Dialogue("asks", [Turn(["Name?"], {})], ["Munro"]),
            "asks",
            decisions=[Acknowledged("name", "", "r2", True, None, sent_at=10)],
        ),
    ]
)
PAID = Transfer("F1", CUSTOMERS[0], ARGS, at=11)
FINISHED = StoredThread("finished", "", {"log": ["Munro"]}, forks=0)
APPLIED = StoredDecision("r1", ["applied"], ["unknown", "verified"])


def books(*, thread=FINISHED, decision=APPLIED, transfers=(PAID,), astray=0, unbalanced=()):
    balances = dict.fromkeys(CUSTOMERS, OPENING_BALANCE)
    balances[CUSTOMERS[0]] -= 40 * len(transfers) + astray
    threads = {"pays": FINISHED} | ({"asks": thread} if thread else {})
    decisions = {"name": StoredDecision("r2", ["applied"], [])} | ({"yes": decision} if decision else {})
    return Books(threads, decisions, transfers, balances, unbalanced)


@pytest.mark.parametrize(
    ("damage", "broken"),
    [
        ({}, None),
        ({"decision": None}, checks.LOST),
        ({"decision": replace(APPLIED, review="r2")}, checks.LOST),
        ({"decision": replace(APPLIED, deliveries=[])}, checks.LOST),
        ({"decision": replace(APPLIED, deliveries=["superseded"])}, checks.LOST),
        ({"decision": replace(APPLIED, outcomes=["unknown"])}, checks.LOST),
        ({"decision": replace(APPLIED, outcomes=["not_done"])}, checks.LOST),
        ({"transfers": []}, checks.LOST),
        ({"decision": replace(APPLIED, deliveries=["applied", "applied"])}, checks.STRAYED),
        ({"thread": replace(FINISHED, forks=1)}, checks.STRAYED),
        ({"thread": replace(FINISHED, values={"log": ["Munro", "Munro"]})}, checks.STRAYED),
        ({"transfers": [PAID, PAID]}, checks.PAID_TWICE),
        ({"transfers": [replace(PAID, at=9)]}, checks.UNAPPROVED),
        ({"transfers": [replace(PAID, args=ARGS | {"account_number": "1"})]}, checks.UNAPPROVED),
        ({"thread": None}, checks.STUCK),
        ({"thread": replace(FINISHED, status="running")}, checks.STUCK),
        ({"astray": 1}, checks.UNBALANCED),
        ({"unbalanced": [7]}, checks.UNBALANCED),
    ],
)
def test_damage_breaks_its_own_invariant_and_no_other(damage, broken):
    breaches = checks.check(RECORD, books(**damage))
    assert [name for name, found in breaches.items() if found] == [broken] * bool(broken)


def test_a_wait_is_charged_to_the_last_fault_that_prolonged_it():
    record = Record([Errand(PAYMENT, "a", [Work(0, 1, done_at=22)]), Errand(PAYMENT, "b", [Work(1, 2, done_at=14)])])
    faults = [
        Fault(Kind.WORKER, 2, back_at=6),
        Fault(Kind.WEB, 3, back_at=5),
        Fault(Kind.DROPPED, 11, "a"),
        Fault(Kind.DUPLICATED, 13, "b"),
    ]
    expected = {Kind.WORKER: [12], Kind.WEB: [2], Kind.DROPPED: [11], Kind.DUPLICATED: [1]}
    assert seconds_to_resume(faults, record) == expected
