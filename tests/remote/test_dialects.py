"""Every dialect, from a pause on a real Agent Server to what its graph receives."""

import pytest

from reviews.domain.errors import Invalid
from tests.world import tool_results

pytestmark = pytest.mark.xdist_group("remote")


def respond(message, title=""):
    return title, "respond", {"message": message}


def edit(**args):
    return "", "edit", {"args": args}


APPROVE = ("", "approve", {})
SENT = ["composed", "sent: Dear customer"]
FREEZE = {"action": "freeze_card", "args": {"days": 3, "notify": True}}
TYPED = {"verdict": "keep", "ceiling": 900, "remark": ""}

# A graph, the decisions made on it in turn, and the log that it ends with.
JOURNEYS = [
    ("question", [respond("Leeds")], ["Leeds"]),
    ("question", [("", "respond", {"value": None})], [None]),
    ("question", [("", "respond", {"value": False})], [False]),
    ("own_format", [("", "respond", {"value": {"waive": False}})], [{"waive": False}]),
    ("timestamped", [respond("Go")], ["Go"]),
    ("typed", [("", "respond", {"value": TYPED})], [TYPED]),
    ("inbox", [edit(days=3, notify=True)], [[{"type": "edit", "args": FREEZE}]]),
    ("ask_user", [respond("Rent", "What is it for?"), respond("EUR")], [{"answers": ["EUR", "Rent"]}]),
    ("stop_before", [APPROVE], SENT),
    ("stop_after", [APPROVE], SENT),
    ("stop_in_subgraph", [APPROVE], SENT),
    ("stop_before", [edit(text="Hello", log=["redone"])], ["redone", "sent: Hello"]),
    ("stop_after", [edit(text="Hello", log=["composed"])], ["composed", "sent: Hello"]),
    *[
        (graph, [respond("one"), respond("two")], ["one", "two"])
        for graph in ("same_node", "sequential", "loop", "subgraph", "functional")
    ],
    ("parallel", [respond(name.upper(), f"Vet {name}") for name in "zxy"], ["x=X", "y=Y", "z=Z"]),
]


def test_each_graph_receives_its_own_kind_of_answer(world, remote):
    threads = [world.start(graph, run=False) for graph, _, _ in JOURNEYS]
    remote.work()
    for turn in range(3):
        for thread, (graph, decisions, _) in zip(threads, JOURNEYS, strict=True):
            for title, kind, fields in decisions[turn : turn + 1]:
                assert world.open_reviews(thread), f"{graph} has no review for decision {turn + 1}"
                world.decide(world.review(thread, title), kind, deliver=False, **fields)
        remote.work(*threads)
    remote.poll(audit=True)
    remote.work(*threads)

    ended = [
        (t.agent.name, t.status, t.cause, t.values["log"], {pause.status for pause in t.pauses.all()}) for t in threads
    ]
    assert ended == [(graph, "finished", "", log, {"applied"}) for graph, _, log in JOURNEYS]


def test_middleware_runs_the_edited_call_and_not_the_rejected_one(world, remote):
    threads = [world.start(graph, run=False) for graph in ("batched", "per_call")]
    remote.work()
    for thread in threads:
        world.decide(world.review(thread, "Text customer"), "reject", message="No texts at night.", deliver=False)
        world.decide(world.review(thread), "edit", args={"account": "A-7", "amount": 60}, deliver=False)
    remote.work(*threads)

    assert [(thread.status, thread.pauses.count()) for thread in threads] == [("finished", 1), ("finished", 2)]
    for results in (" | ".join(tool_results(thread)) for thread in threads):
        assert "credited 60.0 to A-7" in results
        assert "No texts at night." in results
        assert "texted" not in results


def test_a_refused_answer_and_a_rejected_breakpoint_start_no_run(world, remote, server):
    typed, stopped = (world.start(graph, run=False) for graph in ("typed", "stop_before"))
    remote.work()
    with pytest.raises(Invalid, match="Ceiling must be at most 3000"):
        world.decide(world.review(typed), "respond", value={"verdict": "extend", "ceiling": 3001})
    world.decide(world.review(stopped), "reject")
    remote.poll(audit=True)

    stopped.refresh_from_db()
    assert (stopped.status, world.open_reviews(stopped)) == ("cancelled", [])
    assert [len(server.runs(thread)) for thread in (typed, stopped)] == [1, 1]
