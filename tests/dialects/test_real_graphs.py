"""Each dialect, from a real graph's pause to what that graph receives."""

import pytest
from deepagents import create_deep_agent

from reviews.domain.errors import Invalid
from tests.graphs.outside import CALLS, Script, credit
from tests.world import tool_results


@pytest.mark.parametrize(("name", "pauses"), [("batched", 1), ("per_call", 2)])
def test_middleware_runs_the_edited_call_and_not_the_rejected_one(world, name, pauses):
    thread = world.start(name)
    text = world.review(thread, "Text customer")
    assert text.snapshot.proposal.allowed == ("approve", "reject")

    world.decide(text, "reject", message="No texts at night.")
    world.decide(world.review(thread), "edit", args={"account": "A-7", "amount": 60.5})

    thread.refresh_from_db()
    results = " | ".join(tool_results(thread))
    assert (thread.status, thread.pauses.count()) == ("finished", pauses)
    assert "credited 60.5 to A-7" in results
    assert "No texts at night." in results
    assert "texted" not in results


def test_a_batch_is_not_delivered_until_every_call_is_decided(world):
    thread = world.start("batched")
    world.decide(world.review(thread, "Credit"), "approve")
    thread.refresh_from_db()
    assert (thread.status, tool_results(thread)) == ("waiting", [])


@pytest.mark.parametrize("name", ["batched", "per_call"])
def test_an_edit_is_held_to_the_tools_own_schema(world, name):
    review = world.review(world.start(name), "Credit")
    with pytest.raises(Invalid, match="Amount must be a number"):
        world.decide(review, "edit", args={"account": "A-7", "amount": "lots"})


@pytest.mark.parametrize(
    ("kind", "fields", "expected"),
    [
        ("approve", {}, "credited 120.0 to A-7"),
        ("edit", {"args": {"account": "A-7", "amount": 15}}, "credited 15.0 to A-7"),
        ("reject", {"message": "Wrong account."}, "with reason: Wrong account."),
    ],
)
def test_a_deep_agent_is_approved_edited_and_rejected(world, kind, fields, expected):
    world.host("deep", create_deep_agent(Script(calls=CALLS[:1]), [credit], interrupt_on={"credit": True}))
    thread = world.start("deep", {"messages": ["Please credit me"]})
    world.decide(world.review(thread), kind, **fields)
    thread.refresh_from_db()
    (result,) = tool_results(thread)
    assert thread.status == "finished"
    assert result.endswith(expected)


@pytest.mark.parametrize(
    ("name", "kind", "fields", "log"),
    [
        ("question", "respond", {"message": "Leeds"}, ["Leeds"]),
        ("question", "respond", {"message": "42"}, ["42"]),
        ("question", "respond", {"value": None}, [None]),
        ("question", "respond", {"value": False}, [False]),
        ("question", "respond", {"value": {}}, [{}]),
        ("own_format", "respond", {"value": {"waive": False}}, [{"waive": False}]),
        ("timestamped", "respond", {"message": "Go"}, ["Go"]),
        (
            "typed",
            "respond",
            {"value": {"verdict": "keep", "ceiling": 900}},
            [{"verdict": "keep", "ceiling": 900, "remark": ""}],
        ),
        (
            "inbox",
            "approve",
            {},
            [[{"type": "accept", "args": {"action": "freeze_card", "args": {"days": 7, "notify": True}}}]],
        ),
        (
            "inbox",
            "edit",
            {"args": {"days": 3, "notify": True}},
            [[{"type": "edit", "args": {"action": "freeze_card", "args": {"days": 3, "notify": True}}}]],
        ),
        ("inbox", "reject", {}, [[{"type": "ignore", "args": None}]]),
        ("inbox", "respond", {"message": "Ring them"}, [[{"type": "response", "args": "Ring them"}]]),
        ("stop_before", "approve", {}, ["composed", "sent: Dear customer"]),
        ("stop_after", "approve", {}, ["composed", "sent: Dear customer"]),
        ("stop_in_subgraph", "approve", {}, ["composed", "sent: Dear customer"]),
        ("stop_before", "edit", {"args": {"text": "Hello", "log": ["redone"]}}, ["redone", "sent: Hello"]),
        ("stop_after", "edit", {"args": {"text": "Hello", "log": ["composed"]}}, ["composed", "sent: Hello"]),
    ],
)
def test_the_graph_receives_its_own_kind_of_answer(world, name, kind, fields, log):
    thread = world.start(name)
    world.decide(world.review(thread), kind, **fields)
    thread.refresh_from_db()
    assert (thread.status, thread.values["log"]) == ("finished", log)
    assert [pause.status for pause in thread.pauses.all()] == ["applied"]


@pytest.mark.parametrize("name", ["stop_before", "stop_after", "stop_in_subgraph"])
def test_rejecting_a_breakpoint_cancels_the_thread_without_running_the_node(world, name):
    thread = world.start(name)
    world.decide(world.review(thread), "reject")
    thread = world.work(thread)
    assert thread.status == "cancelled"
    assert "sent" not in str(thread.values)


def test_a_free_form_payload_offers_nothing_but_respond_and_reject(world):
    review = world.review(world.start("own_format"))
    assert (review.title, review.snapshot.proposal.allowed) == ("Waive the fee?", ("reject", "respond"))
    with pytest.raises(Invalid, match="allows reject or respond, not approve"):
        world.decide(review, "approve")


def test_a_typed_answer_outside_its_schema_is_refused(world):
    review = world.review(world.start("typed"))
    with pytest.raises(Invalid, match="Ceiling must be at most 3000"):
        world.decide(review, "respond", value={"verdict": "extend", "ceiling": 3001})


def test_questions_asked_together_are_answered_together_and_in_order(world):
    thread = world.start("ask_user")
    world.decide(world.review(thread, "What is it for?"), "respond", message="Rent")
    world.decide(world.review(thread), "respond", message="EUR")
    thread.refresh_from_db()
    assert thread.values["log"] == [{"answers": ["EUR", "Rent"]}]


@pytest.mark.parametrize("name", ["same_node", "sequential", "loop", "subgraph", "functional"])
def test_repeated_questions_each_get_their_own_review(world, name):
    thread = world.start(name)
    for answer in ("first answer", "second answer"):
        world.decide(world.review(thread), "respond", message=answer)
    thread.refresh_from_db()
    assert (thread.status, thread.values["log"]) == ("finished", ["first answer", "second answer"])


def test_parallel_questions_can_be_answered_in_any_order(world):
    thread = world.start("parallel")
    reviews = {name: world.review(thread, f"Vet {name}") for name in "xyz"}
    for name in "zxy":
        world.decide(reviews[name], "respond", message=name.upper())
    thread.refresh_from_db()
    assert sorted(thread.values["log"]) == ["x=X", "y=Y", "z=Z"]
