import json
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from langchain_core.tools import tool
from langgraph.types import interrupt

from agents.refunds import lookups
from reviews.domain.errors import Conflict, Invalid
from reviews.models import Agent, Receipt, Review, Thread
from reviews.runtime import database

from ..graphs.callers import GO, MODES, agent
from ..graphs.outside import chain
from ..payer import ask_to_pay, host_payer
from ..world import refund_thread, refunds_paid


@pytest.fixture
def export(world, tmp_path):
    def export(**query):
        reply = world.api(world.manager).get("overrides/", **query)
        (file := tmp_path / "overrides.jsonl").write_bytes(b"".join(reply.streaming_content))
        return file

    return export


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def evaluate(agent, file, *options):
    Agent.objects.filter(name=agent).update(safe_to_replay=True)
    out = StringIO()
    try:
        call_command("evaluate", agent, file, *options, stdout=out)
    except Conflict as refusal:
        return False, f"{out.getvalue()}{refusal}"
    return True, out.getvalue()


@pytest.fixture(autouse=True)
def keep_the_pool(monkeypatch):
    monkeypatch.setattr(database, "close", lambda: None)


def checkpoints():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM checkpoints")
        return cursor.fetchone()[0]


def test_a_rejected_demo_case_fails_evaluate_and_passes_once_the_agent_is_corrected(bank, export, monkeypatch):
    thread = refund_thread(bank, "Imogen Tarrant here (imogen@bank.test). Invoice 4402 was charged twice.")
    bank.decide(bank.review(thread), "reject", reason="Already put right", message="Imogen is past the 30 days.")
    file = export(agent="refunds", free_text="true")
    (case,) = lines(file)
    assert case["input"]["message"] == "[name] [name] here ([email]). Invoice 4402 was charged twice."
    assert (case["correction"]["message"], case["reason"]) == ("[name] is past the 30 days.", "Already put right")
    assert (case["proposal"]["action"]["args"]["amount"], case["versions"]["route"]["model"]) == ("80.00", "rules")
    before = (Thread.objects.count(), Review.objects.count(), checkpoints())

    passed, said = evaluate("refunds", file)
    assert (passed, "still proposes what was rejected" in said, "below the threshold of 90%" in said) == (
        False,
        True,
        True,
    )

    diagnose = lookups.rules.diagnose

    def corrected(invoice, movements, plans, policy, *, today):
        return diagnose(invoice, movements, plans, policy | {"window_days": 30}, today=today)

    monkeypatch.setattr(lookups.rules, "diagnose", corrected)
    passed, said = evaluate("refunds", file)
    assert passed
    assert [line.split()[-4:] for line in said.splitlines() if "When people" in line] == [["0", "of", "1", "(0%)"]]
    assert ("Evaluated 20" in said, "1 of 1 (100%)" in said) == (True, True)
    assert (Thread.objects.count(), Review.objects.count(), checkpoints(), refunds_paid()) == (*before, [])
    evaluations = [each.content for each in Receipt.objects.filter(kind="agent").order_by("sequence")][-2:]
    assert [(each["change"], each["passed"]) for each in evaluations] == [("evaluated", False), ("evaluated", True)]


def test_masked_input_is_restored_here_and_is_never_a_free_pass_elsewhere(bank, export):
    thread = bank.start("payments", {"customer_id": "CUS-0000001", "message": "Send £40 to Marta"})
    bank.decide(bank.review(thread), "reject")
    file = export(free_text="true")
    assert [word for word in ("Marta", "Kowalska", "30417755", "40-11-62") if word in file.read_text()] == []
    assert "still proposes" in evaluate("payments", file)[1]

    file.write_text(json.dumps(lines(file)[0] | {"review": None}))
    passed, said = evaluate("payments", file)
    assert (passed, "because its input is masked" in said, "No case could be judged" in said) == (False, True, True)


def test_an_edit_must_be_matched_and_approvals_keep_a_silent_agent_from_passing(world, export):
    host_payer(world)
    world.decide(ask_to_pay(world, "50.00"), "edit", args={"amount": "40", "payee": "Acme"})
    world.decide(ask_to_pay(world, "7.00"), "approve")
    assert [case["correction"]["type"] for case in lines(export())] == ["edit"]
    file = export(approvals="true", free_text="true")
    passed, said = evaluate("payer", file)
    assert (passed, "differs in “amount” from what was edited" in said) == (False, True)
    assert evaluate("payer", file, "--threshold", "50%")[0]

    edit, approval = lines(file)
    file.write_text(f"{json.dumps(edit | {'input': {'text': '40.00'}})}\n\n{json.dumps(approval)}\n")
    assert evaluate("payer", file, "--threshold", "1")[0]


def test_a_later_pause_is_exported_but_not_judged(bank, export):
    thread = refund_thread(bank, "I was charged twice")
    bank.api(bank.service).post(f"threads/{thread.pk}/input/", {"input": {"message": "Invoice 4471"}})
    bank.decide(bank.review(bank.work(thread)), "reject")
    assert "not its thread’s first pause" in evaluate("refunds", export())[1]


def test_an_export_is_scoped_to_the_managers_teams_and_recorded(world, export):
    host_payer(world)
    world.decide(ask_to_pay(world, "5.00"), "reject")
    far = world.api(world.person("far", "manager", teams=["Far"]))
    assert (b"".join(far.get("overrides/").streaming_content), len(lines(export()))) == (b"", 1)
    assert (far.get("overrides/", agent="nobody").status_code, Receipt.objects.filter(kind="export").count()) == (
        400,
        2,
    )


def test_only_an_agent_that_is_safe_to_replay_is_evaluated(world, export):
    host_payer(world)
    world.decide(ask_to_pay(world, "5.00"), "reject")
    with pytest.raises(Conflict, match="not marked safe to replay"):
        call_command("evaluate", "payer", export())


CASE = {"input": {"text": "5.00"}, "proposal": {"action": {"name": "pay"}}, "correction": {"type": "reject"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no cases"),
        ("[]", "line 1: each line must be one JSON object"),
        (json.dumps(CASE) + "\n{", "line 2: this is not one whole JSON object"),
        (json.dumps({"input": {}}), "“proposal” is missing"),
        (json.dumps(CASE | {"correction": {"type": "edit"}}), "only an edit, has “args”"),
        (json.dumps(CASE | {"agent": "refunds"}), "is for “refunds”"),
        (json.dumps(CASE | {"merehaven_override": 2}), "merehaven_override"),
    ],
)
def test_a_faulty_file_is_refused_by_line_before_anything_runs(world, tmp_path, text, cause):
    host_payer(world)
    (file := tmp_path / "cases.jsonl").write_text(text)
    with pytest.raises(Invalid, match=cause):
        evaluate("payer", file)


def test_what_has_been_carried_out_and_a_missing_config_are_not_scored(bank, export, settings):
    bank.decide(bank.review(refund_thread(bank)), "approve")
    file = export(approvals="true")
    assert "carried out since" in evaluate("refunds", file)[1]
    settings.MEREHAVEN_CONFIG = []  # So that the fixture puts it back.
    with pytest.raises(Invalid, match="Cannot read"):
        evaluate("refunds", file, "--config", "nope.json")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("still_gated", [{}, {"wire": True}])
def test_a_tool_that_was_gated_in_the_cases_thread_is_never_run(world, export, mode, still_gated):
    ran = []

    @tool
    def wire(amount: int):
        """Send money."""
        ran.append("wire")

    @tool
    def close_account():
        """Close it."""
        ran.append("close_account")

    tools, calls = [wire, close_account], [("wire", {"amount": 5}), ("close_account", {})]
    world.host("clerk", agent(tools, calls, mode=mode))
    thread = world.start("clerk", GO)
    world.decide(world.review(thread, "Wire"), "reject")
    # With `wire` still gated, the candidate goes straight to the other tool, which no case is about.
    world.host("clerk", agent(tools, calls[1:] if still_gated else calls, gated=still_gated, mode=mode))

    passed, said = evaluate("clerk", export())
    assert (passed, ran, "without asking, and was stopped" in said) == (False, [], True)


def test_a_node_that_stood_behind_a_breakpoint_is_never_run(world, export):
    ran = []
    nodes = [("draft", lambda _: {"log": ["draft"]}), ("send", lambda _: ran.append("send"))]
    world.host("sender", chain(*nodes, interrupt_before=["send"]))
    world.decide(world.review(world.start("sender")), "reject")
    world.host("sender", chain(*nodes))
    passed, said = evaluate("sender", export())
    assert (passed, ran, "“send” without asking" in said) == (False, [], True)


def test_a_tool_that_asks_inside_itself_is_not_run_to_see_whether_it_still_does(world, export):
    ran = []

    @tool
    def wire(amount: int):
        """Send money."""
        ran.append("began")
        request = {"action_request": {"action": "wire", "args": {"amount": amount}}, "config": {"allow_ignore": True}}
        return str(interrupt(request))

    world.host("clerk", agent([wire], [("wire", {"amount": 5})], gated={}))
    world.decide(world.review(world.start("clerk", GO)), "reject")
    ran.clear()
    passed, said = evaluate("clerk", export())
    assert (passed, ran, "Only running “wire” would show" in said) == (False, [], True)
