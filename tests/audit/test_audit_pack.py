"""Audit packs, from the export to the verifier's verdict."""

import json
import random
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import transaction
from django.utils import timezone

from reviews.audit import export
from reviews.audit.log import pack, verify
from reviews.audit.log.notes import SigningKey
from reviews.audit.log.tree import keyring
from reviews.audit.seal import seal
from reviews.models import Agent, Details, Policy, Receipt, ReceiptKind
from reviews.policy.publish import put_in_force
from reviews.policy.queries.policies import describe_policy
from tests.audit.test_log import cut_to
from tests.audits import as_superuser, content_of, erase, unzipped, verified, write
from tests.world import refund_thread

HOSTILE = "<script>alert(1)</script><!-- cases -->"


@pytest.fixture
def thread(bank):
    thread = refund_thread(bank, f"I was charged twice for invoice 4471 {HOSTILE}")
    bank.decide(bank.review(thread), "approve", message="Imogen is right.")
    return thread


@pytest.fixture
def exported(world):
    api = world.api(world.auditor)
    return lambda **query: unzipped(api.get("audit-pack/", **query))


def ids(receipts):
    return {str(receipt.pk) for receipt in receipts.all()}


@pytest.mark.slow
def test_a_threads_pack_verifies_with_no_django_settings_or_home(bank, thread, tmp_path):
    other = refund_thread(bank, "I was charged twice for invoice 4488", "CUS-0000002")
    bank.decide(bank.review(other), "reject")
    client = bank.api(bank.auditor).client
    content = content_of(client.get(f"/api/v1/audit-pack/?thread={thread.pk}", headers={"accept": "application/zip"}))
    (tmp_path / "pack.zip").write_bytes(content)
    (tmp_path / "key").write_text(str(keyring().public[0]))
    (tmp_path / ".env").write_bytes(b"\xff not settings")
    program = "import sys; sys.modules['django'] = None; from merehaven.cli import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", program, "verify", "pack.zip", "--key", "key"],
        cwd=tmp_path,
        env={"PYTHONPATH": str(Path(__file__).parents[2]), "MEREHAVEN_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stderr, (tmp_path / "home").exists()) == (0, "", False)
    listed = {line.split()[1] for line in result.stdout.splitlines() if line.startswith("verified")}
    history, own = Receipt.objects.filter(agent=thread.agent, thread=None), Receipt.objects.filter(kind="export")
    assert listed == ids(thread.receipts) | ids(history) | ids(own)


def test_an_incidents_pack_holds_whole_cases_the_policies_the_card_and_a_safe_summary(bank, thread, exported, tmp_path):
    agent, decision = thread.agent, thread.receipts.get(kind="decision")
    Agent.objects.update(owner="Dana")
    write("Evaluated", {"change": "evaluated", "agreed": 9}, kind=ReceiptKind.AGENT, agent_id=agent.pk)
    for _ in range(2):
        with transaction.atomic():
            draft = Policy.objects.create(agent=agent, team=agent.policy.team, checklist=agent.policy.checklist)
            put_in_force(draft, agent, by=bank.admin, now=timezone.now())
    period = {"start": decision.at.isoformat(), "end": (decision.at + timedelta(microseconds=1)).isoformat()}
    files = exported(agent="refunds", title=HOSTILE, note="Paid twice?", **period)

    assert ids(thread.receipts) < verified(files, tmp_path).ids("verified")
    assert [policy["version"] for policy in json.loads(files["policies.json"])] == [1, 3]
    (card,) = json.loads(files["agents.json"])
    assert (card["owner"], card["stage"], card["limits"]) == (
        "Dana",
        agent.stage,
        describe_policy(Agent.objects.get(pk=agent.pk).policy),
    )
    assert [evaluation["details"]["agreed"] for evaluation in card["evaluations"]] == [9]
    assert {line["receipt"] for line in card["history"]} < verified(files, tmp_path).ids("verified")
    summary = files["summary.html"].decode()
    assert ("<script" in summary, summary.count("&lt;script&gt;")) == (False, 3)
    assert all(text in summary for text in ("Paid twice?", "Imogen is right.", "£80.00", "Dana"))
    assert Receipt.objects.get(kind="export").content["incident"]["note"] == "Paid twice?"


@pytest.mark.slow
def test_a_changed_byte_in_any_file_or_any_file_added_or_removed_fails(thread, exported, tmp_path):
    write("Erased nothing", {"receipts": []}, kind=ReceiptKind.ERASURE)
    files, draw = exported(everything="true"), random.Random(5)
    assert "holds the whole log" in verified(files, tmp_path).text
    assert verified({f"folder/{name}": content for name, content in files.items()}, tmp_path).code == 0
    for name, content in files.items():
        versions = [{other: kept for other, kept in files.items() if other != name}, files | {name: content + b"\n"}]
        for at in (0, len(content) - 3, len(content) - 1, *draw.sample(range(len(content)), 6)):
            versions.append(files | {name: content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]})
        for version in versions:
            result = verified(version, tmp_path)
            assert (result.code, name in result.text) == (1, True), result.text
    assert "'\\x1b[2J.txt' has been added" in verified(files | {"\x1b[2J.txt": b""}, tmp_path).text
    cosigned = files["manifest.txt"] + SigningKey.generate("x").sign("x\n").encode()[3:]
    assert "manifest.txt has been added to" in verified(files | {"manifest.txt": cosigned}, tmp_path).text
    assert "Wrong key" in verified(files, tmp_path, keys=[SigningKey.generate(keyring().signer.name).public]).text


def test_a_damaged_zip_fails_with_a_cause(world, tmp_path):
    content = content_of(world.api(world.auditor).get("audit-pack/", everything="true"))
    assert "was cut short" in verified(content[:-30], tmp_path).text
    middle = content.index(b"receipts.jsonl") + 200
    assert (
        "receipts.jsonl has been changed"
        in verified(content[:middle] + bytes(9) + content[middle + 9 :], tmp_path).text
    )


def test_the_verifier_names_each_receipt_that_was_changed_in_the_pack(thread, exported, tmp_path):
    files = exported(thread=thread.pk)
    every = list(map(json.loads, files["receipts.jsonl"].splitlines()))
    entries = {json.loads(entry["receipt"])["kind"]: entry for entry in every}
    every.remove(removed := entries["delivery"])
    entries["decision"]["details"] = entries["decision"]["details"].replace("Imogen", "Nobody")
    entries["effect"]["receipt"] = entries["effect"]["receipt"].replace('"policy":1', '"policy":2')
    entries["outcome"] |= {"details": None, "salt": None}
    result = verified(files | {"receipts.jsonl": "\n".join(map(json.dumps, every))}, tmp_path)
    assert result.ids("altered") == {entries["decision"]["id"], entries["effect"]["id"]}
    assert result.ids("missing") == {removed["id"], entries["outcome"]["id"]}


def test_what_a_superuser_changed_before_the_export_fails_too(bank, thread, exported, tmp_path):
    seal(now=timezone.now())
    of = {receipt.kind: str(receipt.pk) for receipt in thread.receipts.all()}
    as_superuser(
        "UPDATE reviews_details SET body = '\\xff' WHERE receipt_id = %(decision)s;"
        "UPDATE reviews_receipt SET body = body || ' ' WHERE id = %(delivery)s;"
        "INSERT INTO reviews_unsealed (receipt_id) VALUES (%(delivery)s);"
        "DELETE FROM reviews_details WHERE receipt_id = %(effect)s; DELETE FROM reviews_receipt WHERE id = %(outcome)s",
        **of,
    )
    result = verified(exported(thread=thread.pk), tmp_path)
    assert (result.code, result.ids("altered")) == (1, {of["decision"], of["delivery"]})
    assert result.ids("missing") == {of["effect"], of["outcome"]}
    page = bank.browser(bank.auditor).get(f"/receipts/cases/{thread.receipts.first().review_id}/").text
    assert page.count("Do not rely on this receipt") == 3


def test_erased_details_verify_only_beside_their_erasure_receipt(thread, exported, tmp_path, monkeypatch):
    monkeypatch.setattr(verify, "_ABSENT_AT_ONCE", 3)
    erasure = erase(thread)
    files = exported(thread=thread.pk)
    result = verified(files, tmp_path)
    assert (result.code, result.ids("erased")) == (0, ids(thread.receipts))
    assert str(erasure.pk) in result.ids("verified")
    assert not [name for name, content in files.items() if b"Imogen" in content or b"CUS-0000001" in content]
    forged = files["erasures.jsonl"].replace(b"Erased a", b"Erased b")
    assert verified(files | {"erasures.jsonl": forged}, tmp_path).ids("missing") == ids(thread.receipts)

    Details.objects.filter(receipt=erasure).delete()
    assert verified(exported(thread=thread.pk), tmp_path).ids("missing") == ids(thread.receipts) | {str(erasure.pk)}


def test_an_erasure_that_races_the_export_is_not_taken_for_damage(thread, exported, tmp_path, monkeypatch):
    erasures = []
    monkeypatch.setattr(export, "note_copied", lambda head: erasures or erasures.append(erase(thread)))
    result = verified(exported(thread=thread.pk), tmp_path)
    assert (result.code, result.ids("erased")) == (0, ids(thread.receipts))


def test_an_earlier_head_exposes_a_log_that_was_cut_and_signed_again(world, exported, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(pack, "RECENT_HEADS", 0)
    api, first = world.api(world.auditor), seal(now=timezone.now())
    write()
    unknown = seal(now=timezone.now())
    for _ in range(4):
        write()
    kept = api.get("tree-head/").json()
    write()
    files = exported(kind="controls")
    assert "still begins with" in verified(files, tmp_path, head=kept["note"]).text
    assert f"again with since={unknown.size}" in verified(files, tmp_path, head=unknown.note).text
    assert verified(exported(kind="controls", since=unknown.size), tmp_path, head=unknown.note).code == 0

    cut_to(first.size)
    assert api.get("audit-pack/", kind="controls").status_code == 409
    shutil.rmtree(settings.MEREHAVEN_HOME.path / "heads")
    assert "cut short" in api.get("tree-head/", since=kept["size"]).json()["detail"]
    assert "cut short" in verified(exported(kind="controls"), tmp_path, head=kept["note"]).text
    for _ in range(6):
        write()
    files = exported(kind="controls")
    assert verified(files, tmp_path).code == 0
    assert "has been rewritten" in verified(files, tmp_path, head=kept["note"]).text


def test_a_refused_export_leaves_no_receipt(world):
    auditor, nobody = world.api(world.auditor), "00000000-0000-4000-8000-000000000000"
    assert world.api(world.manager).get("audit-pack/", everything="true").status_code == 403
    assert auditor.get("audit-pack/", thread=nobody).status_code == 404
    for query in ({"thread": ""}, {"agent": "nobody"}, {"kind": "controls", "title": "No period"}, {"sample": 3}):
        assert auditor.get("audit-pack/", **query).status_code == 400
    assert not Receipt.objects.filter(kind="export").exists()
