"""Each of the fault harness's checks notices the damage that it is there for, and its clock charges the right fault."""

from dataclasses import replace
from decimal import Decimal

import pytest

from benchmarks.faults import checks, stock_checks
from benchmarks.faults.books import Books, StoredDecision, StoredThread, Transfer
from benchmarks.faults.causes import causes
from benchmarks.faults.faults import Fault, Kind
from benchmarks.faults.record import Acknowledged, Finding, Job, Record, Work
from benchmarks.faults.scripts.dialogues import Dialogue, Turn
from benchmarks.faults.scripts.invoices import Invoice, Invoices
from benchmarks.faults.scripts.payments import CUSTOMERS, OPENING_BALANCE, Payment
from benchmarks.faults.stints import Role, Stint
from benchmarks.faults.tally import Mark
from benchmarks.faults.timing import seconds_to_resume

ARGS = {"amount": "40.00", "account_number": "30417755", "reference": "F1"}
PAYMENT = Payment(CUSTOMERS[0], Decimal(40), "approve", bool, reference="F1")
RECORD = Record(
    [
        Job(PAYMENT, "pays", decisions=[Acknowledged("yes", "", "r1", True, ARGS, sent_at=10)]),
        Job(
            Dialogue("asks", [Turn(["Name?"], {})], ["Munro"]),
            "asks",
            decisions=[Acknowledged("name", "", "r2", True, None, sent_at=10)],
        ),
    ]
)
PAID = Transfer("F1", CUSTOMERS[0], ARGS, at=11)
FINISHED = StoredThread("finished", "", {"log": ["Munro"]}, forks=0)
APPLIED = StoredDecision("r1", ["applied"], ["unknown", "verified"])
STINT = Stint(Role.WORKER, "pays", pid=1, began_at=10, last_seen_at=12)


def books(*, thread=FINISHED, decision=APPLIED, transfers=(PAID,), astray=0, unbalanced=(), stint=STINT):
    balances = dict.fromkeys(CUSTOMERS, OPENING_BALANCE)
    balances[CUSTOMERS[0]] -= 40 * len(transfers) + astray
    threads = {"pays": FINISHED} | ({"asks": thread} if thread else {})
    decisions = {"name": StoredDecision("r2", ["applied"], [])} | ({"yes": decision} if decision else {})
    return Books(threads, decisions, transfers, balances, unbalanced, calls=[], acts=[], stints=[STINT, stint])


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
        ({"decision": replace(APPLIED, deliveries=["failed", "applied"])}, checks.STRAYED),
        ({"thread": replace(FINISHED, forks=1)}, checks.STRAYED),
        ({"thread": replace(FINISHED, values={"log": ["Munro", "Munro"]})}, checks.STRAYED),
        ({"stint": Stint(Role.WORKER, "pays", 2, 11, 13)}, checks.OVERLAPPED),
        ({"stint": Stint(Role.WORKER, "pays", 2, 11, 11)}, checks.OVERLAPPED),
        ({"stint": Stint(Role.WORKER, "pays", 2, 12.1, 13)}, None),
        ({"stint": Stint(Role.WORKER, "asks", 2, 11, 13)}, None),
        ({"stint": Stint(Role.RUNNER, "pays", 2, 11, 13)}, None),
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


EDITED = {"reference": "A", "amount": 39}
REJECTED = {"reference": "B", "amount": 40}
CALLS = (Mark(EDITED, at=11), Mark(EDITED, at=16))
RETRY = Finding("A", has_acted=False, sent_at=15)
TIME_OUT = Fault(Kind.BEFORE_ACTING, 12, "stock", reference="A")


def stock_record(findings, *, invoices="AB"):
    decisions = [
        Acknowledged("edit", "", "r1", True, EDITED, sent_at=10, reference="A"),
        Acknowledged("no", "", "r2", True, None, sent_at=10, reference="B"),
    ]
    script = Invoices("stock_batched", [Invoice("edit", reference=reference) for reference in invoices])
    return Record([Job(script, "stock", decisions=decisions, findings=list(findings))])


def stock_breaches(
    *,
    calls=CALLS,
    acts=CALLS[1:],
    findings=(RETRY,),
    receipts=1,
    told="paid 39 for A",
    fault=TIME_OUT,
    invoices="AB",
    deliveries=("applied",),
):
    """Undamaged: an edited call times out before it acts, and a manager has it run again. Another is rejected."""
    thread = StoredThread("finished", "", {"messages": [{"type": "tool", "content": told}]}, 0, receipts)
    decisions = {"edit": StoredDecision("r1", deliveries, []), "no": StoredDecision("r2", ["applied"], [])}
    stored = Books({"stock": thread}, decisions, [], dict.fromkeys(CUSTOMERS, OPENING_BALANCE), [], calls, acts)
    return checks.check(stock_record(findings, invoices=invoices), stored, [fault])


@pytest.mark.parametrize(
    ("damage", "broken"),
    [
        ({}, []),
        ({"findings": [], "receipts": 0}, [stock_checks.CALLED_TWICE]),
        ({"findings": [replace(RETRY, has_acted=True)]}, [stock_checks.CALLED_TWICE]),
        ({"findings": [replace(RETRY, sent_at=17)]}, [stock_checks.CALLED_TWICE]),
        ({"calls": [*CALLS, Mark(EDITED, at=18)]}, [stock_checks.CALLED_TWICE]),
        (
            {"findings": [replace(RETRY, reference="B")]},
            [stock_checks.CALLED_TWICE, stock_checks.NEEDLESS_WORK, stock_checks.ASKED_OF_A_REJECTION],
        ),
        ({"calls": [*CALLS, Mark(REJECTED, at=11)]}, [stock_checks.UNRELEASED]),
        ({"calls": [Mark(EDITED, at=9), CALLS[1]]}, [stock_checks.UNRELEASED]),
        ({"calls": [CALLS[0], Mark(EDITED | {"amount": 40}, at=16)]}, [stock_checks.ALTERED]),
        ({"acts": []}, [stock_checks.NOT_ONCE]),
        ({"acts": CALLS}, [stock_checks.NOT_ONCE]),
        ({"told": "It failed."}, [stock_checks.NOT_ONCE]),
        ({"receipts": 0}, [stock_checks.UNRECEIPTED]),
        ({"receipts": 2}, [stock_checks.UNRECEIPTED]),
        ({"fault": Fault(Kind.RESTART, 12, back_at=14)}, [stock_checks.RESTART_LEFT_WORK]),
        ({"fault": Fault(Kind.RUNNER, 12, back_at=14)}, []),
        ({"fault": Fault(Kind.RUNNER_AFTER_WRITE, 12, "stock")}, []),
        ({"fault": Fault(Kind.DUPLICATED, 12, "stock")}, [stock_checks.NEEDLESS_WORK]),
        ({"fault": Fault(Kind.WORKER, 5, back_at=9)}, [stock_checks.NEEDLESS_WORK]),
        ({"fault": replace(TIME_OUT, reference="B")}, [stock_checks.NEEDLESS_WORK]),
        ({"deliveries": ["failed", "applied"]}, []),
        ({"deliveries": ["failed", "failed", "applied"]}, [checks.STRAYED]),
        ({"deliveries": ["applied", "applied"]}, [checks.STRAYED]),
        ({"invoices": "ABC"}, [checks.STUCK]),
    ],
)
def test_damage_to_the_stock_agents_work_breaks_its_own_invariants_and_no_other(damage, broken):
    assert [name for name, found in stock_breaches(**damage).items() if found] == broken


def test_each_finding_is_charged_to_a_fault_since_its_call_was_last_let_run():
    second = Finding("A", has_acted=True, sent_at=25)
    kill = Fault(Kind.WORKER, 16, back_at=20)
    faults = [TIME_OUT, Fault(Kind.POSTGRES, 13, back_at=14), kill, Fault(Kind.AFTER_WRITE, 21, "another")]
    assert list(causes(stock_record([RETRY, second]), faults)) == [(RETRY, TIME_OUT), (second, kill)]


def test_a_wait_is_charged_to_the_last_fault_that_prolonged_it():
    record = Record([Job(PAYMENT, "a", [Work(0, 1, done_at=22)]), Job(PAYMENT, "b", [Work(1, 2, done_at=14)])])
    faults = [
        Fault(Kind.WORKER, 2, back_at=6),
        Fault(Kind.WEB, 3, back_at=5),
        Fault(Kind.DROPPED, 11, "a"),
        Fault(Kind.DUPLICATED, 13, "b"),
    ]
    expected = {Kind.WORKER: [12], Kind.WEB: [2], Kind.DROPPED: [11], Kind.DUPLICATED: [1]}
    assert seconds_to_resume(faults, record) == expected
