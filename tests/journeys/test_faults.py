"""A seeded slice of `python -m benchmarks.faults`: every kind of fault, every check and every control."""

import time
from dataclasses import replace

import psycopg

from benchmarks.faults import checks
from benchmarks.faults.audit import audit, keep_head
from benchmarks.faults.books import read_books
from benchmarks.faults.client import Client
from benchmarks.faults.report import report
from benchmarks.faults.run import Plan, run
from benchmarks.faults.scripts.dialogues import DIALOGUES
from benchmarks.faults.shared_files import Safeguard
from benchmarks.faults.site import rigged_site
from benchmarks.faults.stints import Role


def test_the_invariants_hold_under_faults_and_break_without_their_safeguards():
    with rigged_site() as site:
        outcome = run(Plan(seed=1, sample=12, customers=12, kills=1, faults=80, seconds=120), site, print)

    text = report(outcome)
    assert outcome.has_passed, text
    assert {control.removed for control in outcome.controls} == set(Safeguard)
    assert {stint.role for stint in outcome.books.stints} == set(Role)
    findings = [finding for job in outcome.record.jobs for finding in job.findings]
    assert {finding.has_acted for finding in findings} == {True, False}
    assert f"A manager settled {len(findings)} steps" in text


def test_the_harness_notices_a_refused_request_and_a_receipt_cut_from_the_log():
    with rigged_site() as site:
        client = Client(site, ends_at=time.monotonic() + 300)
        client.run(DIALOGUES[0])
        client.run(replace(DIALOGUES[0], agent="nobody"))
        [refusal] = checks.check(client.record, read_books(site.database, site.files))[checks.REFUSED]
        assert refusal.startswith("threads/ gave 4")

        head = keep_head(site.auditor)
        assert list(audit(site.auditor, client.record.receipts, head)) == []

        receipt = client.record.jobs[0].decisions[0].receipt
        with psycopg.connect(site.database.address, options="-c session_replication_role=replica") as past_triggers:
            past_triggers.execute("DELETE FROM reviews_receipt WHERE id = %s", [receipt])
        self_check, offline, missing = audit(site.auditor, client.record.receipts, head)

    assert self_check.startswith("“merehaven log check” failed")
    assert offline.startswith("“merehaven verify” failed")
    assert missing.startswith(f"The pack lacks receipt {receipt}")
