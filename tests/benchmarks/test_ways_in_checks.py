"""Each check of the ways in notices the damage that it is there for, and work is charged to the right fault."""

from dataclasses import replace

import pytest

from benchmarks.faults.tally import Mark
from benchmarks.faults.ways_in import checks
from benchmarks.faults.ways_in.books import Books
from benchmarks.faults.ways_in.causes import cause_of
from benchmarks.faults.ways_in.kinds import Kind, Way
from benchmarks.faults.ways_in.record import Case, Decision, Fault, Finding, Invoice, Record

CASE = Case(Way.CLIENT, "per_call", [Invoice("edit", reference="A"), Invoice("reject", reference="B")])
EDITED = {"reference": "A", "amount": 39}
APPROVAL = Decision("yes", "", "A", EDITED, sent_at=10)
REJECTION = Decision("no", "", "B", None, sent_at=10)
CALLS = (Mark(EDITED, at=11), Mark(EDITED, at=16))
AGAIN = Finding(CASE, "not_reported", "let_it_try_again", ["A"], ["its-request"], sent_at=15)
KILL = Fault(Kind.REPLICA, 12, back_at=14)
DELIVERIES = {"yes": ["applied"], "no": ["applied"]}


def run(
    *,
    decisions=(APPROVAL, REJECTION),
    calls=CALLS,
    acts=CALLS[1:],
    findings=(AGAIN,),
    faults=(KILL,),
    deliveries=DELIVERIES,
    time_outs=(),
):
    """Undamaged: a kill cuts an edited call short, and a manager lets it run again. Another call is rejected."""
    cases = dict.fromkeys("AB", CASE)
    record = Record(cases, dict.fromkeys("AB", 1), {}, list(decisions), list(findings), list(faults))
    return record, Books(deliveries, calls, acts, time_outs)


@pytest.mark.parametrize(
    ("damage", "broken"),
    [
        ({}, []),
        ({"findings": []}, [checks.TWICE]),
        ({"findings": [replace(AGAIN, remedy="it_acted")]}, [checks.TWICE]),
        ({"findings": [replace(AGAIN, trouble="gave_up", remedy="retry")]}, [checks.TWICE]),
        ({"findings": [replace(AGAIN, references=["B"])]}, [checks.TWICE]),
        ({"acts": CALLS}, [checks.TWICE]),
        ({"calls": [*CALLS, Mark(EDITED, at=18)]}, [checks.TWICE]),
        ({"calls": [*CALLS, Mark({"reference": "B", "amount": 40}, at=11)]}, [checks.REFUSED]),
        ({"calls": [Mark(EDITED, at=9), CALLS[1]]}, [checks.REFUSED]),
        ({"decisions": [APPROVAL, REJECTION, replace(REJECTION, reference="A", sent_at=13)]}, [checks.REFUSED]),
        ({"calls": [CALLS[0], Mark(EDITED | {"amount": 40}, at=16)]}, [checks.ALTERED]),
        ({"deliveries": {"yes": ["applied"]}}, [checks.LOST]),
        ({"deliveries": DELIVERIES | {"no": []}}, [checks.LOST]),
        ({"acts": []}, [checks.LOST]),
        ({"acts": [], "calls": CALLS[:1], "findings": [replace(AGAIN, remedy="it_did_not_act")]}, []),
        ({"faults": [replace(KILL, kind=Kind.REPLICA_RESTART)]}, [checks.RESTART_LEFT_WORK]),
        ({"faults": []}, [checks.NEEDLESS_WORK]),
        ({"faults": [replace(KILL, kind=Kind.RUNNER)]}, [checks.NEEDLESS_WORK]),
        ({"faults": [replace(KILL, kind=Kind.SCHEDULER)]}, [checks.NEEDLESS_WORK]),
        ({"faults": [replace(KILL, at=5, back_at=9)]}, [checks.NEEDLESS_WORK]),
        ({"decisions": [APPROVAL]}, [checks.STUCK]),
    ],
)
def test_damage_breaks_its_own_invariant_and_no_other(damage, broken):
    assert [name for name, found in checks.check(*run(**damage)).items() if found] == broken


def test_work_is_charged_to_the_tools_own_time_out_or_else_to_an_outage_and_only_giving_up_to_lost_messages():
    time_out = Fault(Kind.BEFORE_ACTING, 11.5, "A")
    lost = Fault(Kind.REPLY_LOST, 10.5, "/api/v1/requests/its-request/take/")
    anothers = Fault(Kind.REPLY_LOST, 10.6, "/api/v1/requests/another/take/")
    assert cause_of(AGAIN, *run(faults=[lost, KILL], time_outs=[time_out])) == time_out
    assert cause_of(AGAIN, *run(faults=[lost, KILL])) == KILL
    assert cause_of(AGAIN, *run(faults=[lost])) is None
    assert cause_of(replace(AGAIN, trouble="gave_up"), *run(faults=[lost, anothers, KILL])) == lost
