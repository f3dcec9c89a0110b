"""A seeded slice of `python -m benchmarks.faults`: every kind of fault, every check and both controls."""

from benchmarks.faults.report import report
from benchmarks.faults.run import Plan, run
from benchmarks.faults.site import rigged_site


def test_the_invariants_hold_under_faults_and_break_without_their_safeguards():
    with rigged_site() as site:
        outcome = run(Plan(seed=1, sample=12, customers=12, kills=1, faults=80, seconds=120), site, print)

    assert outcome.has_passed, report(outcome)
