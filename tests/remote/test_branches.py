"""Remote threads in which one resume could release more than was reviewed."""

import pytest

from reviews.models import Thread
from reviews.threads.queries.attention import Remedy, remedies

pytestmark = pytest.mark.xdist_group("remote")


def test_every_breakpoint_that_a_resume_would_pass_is_approved_first(world, remote, server):
    fan, mixed = (world.start(graph, {"case": graph}, run=False) for graph in ("fan", "mixed"))
    remote.work()
    *first, last = world.open_reviews(fan)
    assert last.snapshot.proposal.action.args["amount"] == 9999
    for review in first:
        world.decide(review, "approve")
    world.decide(world.review(mixed, "Colour"), "respond", message="blue")
    assert server.effects("fan") == server.effects("mixed") == []

    for review in (last, world.review(mixed)):
        world.decide(review, "approve", deliver=False)
    remote.work(fan, mixed)
    assert (sorted(server.effects("fan")), fan.status) == (["1", "5000", "9999"], "finished")
    assert (server.effects("mixed"), mixed.values["log"]) == (["None"], ["blue"])


def test_what_the_server_cannot_show_or_keep_apart_is_said_plainly(world, remote):
    sends, calls = world.start("sends", {"case": "x"}, run=False), world.start("calls", {"messages": ["x"]}, run=False)
    remote.work()
    flags = [review.snapshot.proposal.evidence[0].flags[0].text for review in world.open_reviews(sends)]
    assert flags == ["Input unknown"] * 3
    proposal = world.review(calls).snapshot.proposal
    assert (proposal.allowed, "could reach the wrong one" in proposal.fault) == (("reject",), True)


def test_an_entrypoint_is_not_offered_an_ask_again_that_would_repeat_its_tasks(world, remote):
    (thread,) = remote.start("flow", "flow")
    remote.answer(thread, "yes")
    remote.work(thread)
    assert (thread.status, remedies(thread)) == ("failed", [Remedy.RETRY, Remedy.CANCEL])


def test_no_answer_is_sent_once_the_node_that_waited_has_gone(remote, server):
    (thread,) = remote.start("payment", "moved")
    assert thread.waits_at == ["ask"]
    Thread.objects.update(waits_at=["ask_as_it_was_called"])  # What a deploy on the server amounts to.
    remote.answer(thread, "yes")
    remote.work(thread)
    assert (thread.trouble, len(server.runs(thread))) == ("graph_changed", 1)
