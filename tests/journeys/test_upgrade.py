"""What each release stored, opened with today's code: a home, a backup, an audit pack and policy files."""

import json
import re
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from benchmarks.releases import RELEASES, install, short
from benchmarks.stack import MANAGE, Stack

from .released_home import (
    APPROVE,
    MAPPING,
    REJECT,
    STOCK,
    Staff,
    actions_in,
    attempts_in,
    begin_hard_cases,
    begin_work,
    beside,
    demo_stack,
    finish_hard_cases,
    finish_work,
    issue_tokens,
    publish_mapping,
    respond,
    signed_in,
)

pytestmark = pytest.mark.xdist_group("upgrade")

EVERY_ACTION = sorted(f"{name}: {action}" for name, stock in STOCK.items() for action in stock.actions)
# The demo's cases, with everything approved. Refunds: 80, 1,850, 48, 640 and 24.
# Transfers: 8,750, 1,250.50, 480, 365, 2,400, and 90 that the bank posts as 900. One of 320 times out unpaid.
LEDGER = {
    "refund-count": "5",
    "refunded": "£2,642.00",
    "transfer-count": "6",
    "transferred": "£14,145.50",
    "difference": "£0.00",
}
POLICIES = ("waiver", "payments")
BEFORE_THE_COPILOTS_TEAMS = "d7ce29ffc4f6fc3d714e8daef0a9de53b7edd89c"


@pytest.fixture(scope="module", params=RELEASES, ids=short)
def old(request, tmp_path_factory):
    """A home in which the release has worked, and has stopped. Its `stack` now runs today's code."""
    venv = install(request.param, tmp_path_factory.mktemp("release"))
    with demo_stack(program=[venv / "bin/merehaven"], env={"PYTHONPATH": ""}) as stack:
        stack.start()
        require_runs_from(stack, venv)
        tokens = issue_tokens(stack)
        staff = Staff(stack, tokens)
        publish_mapping(stack)
        hard_cases = begin_hard_cases(stack, staff)
        threads = begin_work(staff)

        download_pack(stack, staff, "old-pack.zip")
        (stack.folder / "public.key").write_text(stack.command("key"))
        for agent in POLICIES:
            (stack.folder / f"{agent}.json").write_text(stack.command("policy", "export", agent))
        reviews, receipts = staff.listed("reviews/"), staff.listed("receipts/")
        stack.command("backup", "backup.zip")
        assert stack.stop() == 0

        stack.program = MANAGE
        yield SimpleNamespace(
            stack=stack,
            folder=stack.folder,
            tokens=tokens,
            threads=threads,
            hard_cases=hard_cases,
            every_thread={review["thread"] for review in reviews.values()},
            reviews=reviews,
            receipts=receipts,
            actions=actions_in(stack),
        )


def require_runs_from(stack, venv):
    """Fail unless the release's command and its worker import the release's code, and none of today's."""
    code = "import merehaven, reviews; print(merehaven.__file__); print(reviews.__file__)"
    imported = stack.command("shell", "--verbosity=0", "--command", code).splitlines()
    assert [Path(file).is_relative_to(venv) for file in imported] == [True, True], imported
    assert stack.child("worker").cmdline()[:4] == [str(venv / "bin/python"), "-P", "-m", "merehaven"]


def running(stack):
    return stack if stack.is_up else stack.start()


def download_pack(stack, staff, name):
    headers = {"Authorization": f"Bearer {staff.auditor.token}"}
    pack = httpx.get(f"{stack.url}/api/v1/audit-pack/?everything=true", headers=headers, trust_env=False, timeout=60)
    (stack.folder / name).write_bytes(pack.raise_for_status().content)


def require_nothing_lost(staff, old):
    reviews, receipts = staff.listed("reviews/"), staff.listed("receipts/")
    for review_id, before in old.reviews.items():
        for field in ("reference", "agent", "thread", "title", "action", "amount", "evidence", "decision"):
            assert reviews[review_id][field] == before[field], f"{field} of {before['title']}"
    assert {receipt_id: receipts.get(receipt_id) for receipt_id in old.receipts} == old.receipts


def require_pages_open(stack, old):
    paths = [
        *(f"/reviews/{review_id}/" for review_id in old.reviews),
        *(f"/receipts/cases/{review_id}/" for review_id in old.reviews),
        *(f"/receipts/{receipt_id}/" for receipt_id in old.receipts),
        *(f"/threads/{thread_id}/" for thread_id in old.every_thread),
    ]
    with signed_in(stack, "auditor1") as auditor:
        assert [path for path in paths if auditor.get(path).status_code != 200] == []
    with signed_in(stack, "manager1") as manager:
        paths = ["/queue/", "/decisions/", "/console/", "/console/agents/", "/attention/", "/quality/"]
        assert [path for path in paths if manager.get(path).status_code != 200] == []


def require_right_results(stack, staff, old):
    for name, stock in STOCK.items():
        values = staff.service.thread(old.threads[name], "finished")["values"]
        if "messages" in values:
            assert values["messages"][-1]["content"] == "All done.", name
        else:
            assert values["result"] in (stock.actions or ["not paid", "not waived"]), name
    with signed_in(stack, "manager1") as manager:
        ledger = dict(re.findall(r'<dd id="([\w-]+)"[^>]*>([^<]*)<', manager.get("/sandbox/ledger/").text))
    assert ledger == LEDGER
    download_pack(stack, staff, "new-pack.zip")
    assert "whole log" in stack.command("verify", "new-pack.zip", "--key", old.folder / "public.key", "--quiet")
    assert "Traceback" not in stack.output


def finish(stack, staff, old):
    """Returns the reviews that were decided, apart from the hard cases'."""
    paying, asking = old.hard_cases
    staff.decide(staff.manager.reviews(asking)[0], REJECT)
    decided = finish_work(staff, old.threads, old.every_thread - {paying, asking})
    finish_hard_cases(stack, staff, paying, asking)
    return decided


def times_decided(old, decided):
    """How many reviews were decided for each stock thread that the release left with a decision in hand."""
    counts = Counter(review["thread"] for review in decided)
    return {name: counts[old.threads[name]] for name, stock in STOCK.items() if stock.held or stock.delivered}


def test_its_home_opens_with_nothing_lost_and_its_threads_finish(old):
    assert old.actions == ["finished: credited 120", "finished: texted"]
    stack = running(old.stack)
    staff = Staff(stack, old.tokens)
    require_nothing_lost(staff, old)
    require_pages_open(stack, old)
    assert actions_in(stack) == old.actions, "The release's stop must still hold."

    decided = finish(stack, staff, old)
    assert (actions_in(stack), attempts_in(stack)) == (EVERY_ACTION, ["paid"])
    assert times_decided(old, decided) == {
        "finished": 0,
        "half decided": 1,
        "held": 0,
        "mapped and held": 0,
        "mapped and refused": 0,
        "no in words": 1,
        "second question": 1,
    }
    require_right_results(stack, staff, old)


def test_its_backup_restores_and_its_threads_finish_there(old):
    with demo_stack() as stack:
        assert "The log verifies" in stack.command("restore", old.folder / "backup.zip")
        staff = Staff(stack.start(), old.tokens)
        require_nothing_lost(staff, old)
        assert actions_in(stack) == []

        decided = finish(stack, staff, old)
        assert (sorted(old.actions + actions_in(stack)), attempts_in(stack)) == (EVERY_ACTION, [])
        # Any approval that the backup held for a stock agent is asked for again.
        assert times_decided(old, decided) == {
            "finished": 0,
            "half decided": 2,
            "held": 2,
            "mapped and held": 1,
            "mapped and refused": 0,
            "no in words": 1,
            "second question": 1,
        }
        require_right_results(stack, staff, old)


def test_its_admins_count_towards_the_changes_that_take_two(old):
    code = "from reviews.models import Person; print(*Person.objects.filter(has_been_admin=True))"
    assert running(old.stack).command("shell", "--verbosity=0", "--command", code).split() == ["admin1", "admin2"]


def test_its_audit_pack_verifies(old):
    assert "whole log" in old.stack.command("verify", "old-pack.zip", "--key", "public.key", "--quiet")


def test_its_policy_files_import(old):
    files = {agent: json.loads((old.folder / f"{agent}.json").read_text()) for agent in POLICIES}
    assert files["waiver"]["mapping"]["answers"] == MAPPING["answers"]
    assert files["payments"]["rules"]
    stack = running(old.stack)
    for agent, file in files.items():
        # Into an agent that has neither a mapping nor rules, so that these can only come from the file.
        draft = stack.command("policy", "import", "question", f"{agent}.json", "--replace").split()[-1]
        with signed_in(stack, "admin1") as admin:
            imported = admin.get(beside(draft, "export")).json()
        assert imported["rules"] == file["rules"]
        if file["mapping"]:
            assert file["mapping"].items() <= imported["mapping"].items()


def pause_copilots(stack, staff):
    """Leave a copilot thread at each of its pauses. Returns their ids by name."""
    outages = [("CUS-0000003", "diligence", 2), ("CUS-0000020", "readback", 3)]
    code = (
        "from django.apps import apps; Outage = apps.get_model('sandbox', 'Outage'); "
        f"[Outage.objects.create(customer_id=c, service=s, failures_left=n) for c, s, n in {outages}]"
    )
    stack.command("shell", "--verbosity=0", "--command", code, env={"MEREHAVEN_DEMO": "true"})
    customers = {"approved": 1, "edited": 2, "escalated": 3, "reconciled": 20, "rejected": 22, "half approved": 23}
    threads = {
        name: staff.service.start("copilot", {"customer_id": f"CUS-{number:07}", "message": "Raise it by £40,000"})
        for name, number in customers.items()
    }
    for name in ("reconciled", "half approved"):
        staff.decide(staff.manager.reviews(threads[name])[0], APPROVE)
    return threads


@pytest.mark.parametrize("commit", [*RELEASES, BEFORE_THE_COPILOTS_TEAMS], ids=short)
def test_a_copilot_thread_finishes_from_each_of_its_pauses(commit, tmp_path):
    venv = install(commit, tmp_path)
    with Stack("--demo", program=[venv / "bin/merehaven"], env={"PYTHONPATH": ""}) as stack:
        require_runs_from(stack.start(), venv)
        tokens = issue_tokens(stack)
        staff = Staff(stack, tokens)
        threads = pause_copilots(stack, staff)
        reviews = {name: staff.manager.reviews(thread)[0] for name, thread in threads.items()}
        assert reviews["reconciled"]["title"].startswith("Reconcile")
        assert reviews["escalated"]["title"] == "Advise a relationship manager"
        assert stack.stop() == 0

        stack.program = MANAGE
        staff = Staff(stack.start(), tokens)
        lowered = reviews["edited"]["action"]["args"] | {"amount": "10000.00"}
        endings = {
            "approved": (APPROVE, "is now £190,000"),
            "half approved": (APPROVE, "Compliance: Customer checks are 31 months old"),
            "edited": ({"kind": "edit", "args": lowered, "message": "Less."}, "is now £160,000"),
            "rejected": (REJECT, "The increase was refused."),
            "escalated": (respond(message="Ask me tomorrow."), "Ask me tomorrow."),
            "reconciled": (
                respond(value={"finding": "It was carried out as approved", "basis": "The file"}),
                "is now £190,000",
            ),
        }
        # Each review is the one that the old code opened, and the only one that its thread needs.
        for name, (answer, words) in endings.items():
            staff.decide(reviews[name], answer)
            assert words in staff.service.thread(threads[name], "finished")["values"]["reply"], name

        follow_up = {"input": {"customer_id": "CUS-0000022", "message": "Raise it by £5,000"}}
        assert staff.service.post(f"threads/{threads['rejected']}/input/", follow_up).status == 202
        (review,) = staff.manager.reviews(threads["rejected"])
        assert "The path through the teams" in [each["title"] for each in review["evidence"]]
        assert "Traceback" not in stack.output
