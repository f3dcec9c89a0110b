"""An approval governs a remote agent too, as far as the server's API allows."""

from io import StringIO

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone

from reviews.connections.connect import RECENT
from reviews.domain.steps import Gated
from reviews.models import Agent, Review, Server, Thread
from reviews.runtime.agents import runtime_for
from reviews.runtime.base import TrialStopped
from reviews.threads.deliver import MAX_CHANGES
from reviews.threads.intervene import intervene
from reviews.threads.queries.attention import Remedy, remedies
from tests.graphs.callers import GO
from tests.payer import set_policy
from tests.world import tool_results

from .conftest import Connection

pytestmark = pytest.mark.xdist_group("remote")


def start(remote, *graphs, value=None):
    threads = [remote.world.start(graph, value or {"log": []}, run=False) for graph in graphs]
    remote.work(*threads)
    return threads


def decide(remote, threads, kind, **fields):
    for thread in threads:
        remote.world.decide(remote.world.review(thread), kind, deliver=False, **fields)
    remote.work(*threads)


def apply(world, thread, remedy, **details):
    intervene(thread_id=thread.pk, remedy=remedy, by=world.manager, now=timezone.now(), **details)


def effects(server, *threads):
    return [server.effects(thread.graph_thread_id) for thread in threads]


def begun_elsewhere(remote, server, graph, **options):
    thread_id = server.call("POST", "/threads", {})["thread_id"]
    server.send(thread_id, graph, input={"log": []}, **options)
    server.rest()
    remote.poll()
    return Thread.objects.get(graph_thread_id=thread_id)


def test_a_tool_that_acts_and_then_times_out_is_left_to_a_manager(world, remote, server):
    *acted, unpaid = threads = start(remote, "payer", "payer_per_call", "payer", value=GO)
    (server.files / "bank_is_slow").write_text("1")
    decide(remote, threads, "approve")
    remote.poll(audit=True)
    remote.work(*threads)
    assert [thread.trouble for thread in threads] == ["may_have_acted"] * 3

    (server.files / "bank_is_slow").unlink()
    for thread in acted:
        apply(world, thread, Remedy.GO_ON_WITHOUT, result="By hand")
    apply(world, unpaid, Remedy.RETRY)
    remote.work(*threads)

    assert [(thread.status, tool_results(thread)) for thread in acted] == [("finished", ["By hand"])] * 2
    assert effects(server, *threads) == [["paid 900"], ["paid 900"], ["paid 900"] * 2]


def test_going_on_without_a_step_writes_its_result_once_although_a_reply_is_lost(world, proxied, proxy, server):
    (server.files / "bank_is_slow").write_text("1")
    (order,), (payment,) = start(proxied, "shipping"), start(proxied, "payer", value=GO)
    decide(proxied, [order], "respond", message="Yes")
    decide(proxied, [payment], "approve")
    apply(world, order, Remedy.GO_ON_WITHOUT, result='{"log": ["by hand"]}')
    apply(world, payment, Remedy.GO_ON_WITHOUT, result="By hand")

    proxy.fault = lambda request: "lose reply" if request.method == "POST" and request.path.endswith("/state") else None
    proxied.work()
    proxy.mend()
    proxied.work(order, payment)

    assert effects(server, order, payment) == [["shipped", "billed"], ["paid 900"]]
    assert (order.status, order.values["log"]) == ("finished", ["by hand"])
    assert (payment.status, tool_results(payment)) == ("finished", ["By hand"])


def test_another_clients_update_is_not_taken_for_the_result_of_a_step_that_acted(world, remote, server):
    (order,) = start(remote, "shipping")
    decide(remote, [order], "respond", message="Yes")
    correction = {"values": {"log": ["corrected"]}, "as_node": "confirm"}
    server.call("POST", f"/threads/{order.graph_thread_id}/state", correction)
    apply(world, order, Remedy.GO_ON_WITHOUT)
    remote.work(order)

    assert effects(server, order) == [["shipped", "billed"]]


def test_a_call_that_is_no_longer_gated_runs_only_if_it_was_approved_and_a_manager_agrees(world, remote, server):
    rejected, approved = threads = start(remote, "payer", "payer", value=GO)
    (server.files / "limit").write_text("1000")
    decide(remote, [rejected], "reject")
    decide(remote, [approved], "approve")
    remote.poll(audit=True)
    remote.work(*threads)
    assert [(thread.trouble, thread.pauses.get().status) for thread in threads] == [("no_longer_asks", "stale")] * 2
    assert (effects(server, *threads), remedies(rejected)) == ([[], []], [Remedy.CANCEL])

    apply(world, approved, Remedy.GO_ON)
    remote.work(approved)
    assert (approved.status, effects(server, approved)) == ("finished", [["paid 900"]])


def test_a_changed_request_is_reviewed_again_and_a_fresh_time_or_uuid_is_not(world, remote, server):
    (thread,) = start(remote, "booking")
    assert "cannot be seen" in world.browser(world.reviewer).get(world.review(thread).get_absolute_url()).text
    (server.files / "fare").write_text("4000")

    decide(remote, [thread], "respond", value=True)
    assert (effects(server, thread), thread.trouble) == ([[]], "stale")
    decide(remote, [thread], "respond", value=True)
    assert (effects(server, thread), thread.status) == ([["booked at 4000"]], "finished")


def test_a_node_that_differs_on_every_run_is_stopped(remote, server):
    (thread,) = start(remote, "fickle")
    for _ in range(MAX_CHANGES):
        decide(remote, [thread], "respond", value=True)
    remote.poll(audit=True)
    remote.work(thread)
    assert (thread.trouble, "“draft”" in thread.cause, effects(server, thread)) == ("keeps_changing", True, [[]])


def test_a_resume_carries_the_paused_runs_context(remote, server):
    thread = begun_elsewhere(remote, server, "branch", context={"name": "Leeds"})
    decide(remote, [thread], "respond", message="Yes")
    assert thread.values["log"] == ["Leeds"]


@pytest.mark.parametrize("breakpoint", [{"interrupt_before": ["send"]}, {"interrupt_after": ["choose"]}])
def test_a_resume_carries_the_paused_runs_configurable_and_breakpoints(remote, server, breakpoint):
    config = {"configurable": {"model": "small", "user_id": "u7"}}
    thread = begun_elsewhere(remote, server, "configured", config=config, **breakpoint)
    decide(remote, [thread], "respond", message="Yes")
    assert (thread.status, thread.values["log"]) == ("waiting", ["small", "u7"])
    decide(remote, [thread], "approve")
    assert (thread.status, thread.values["log"][-1]) == ("finished", "sent")


def test_an_edit_takes_the_route_that_it_gives_and_keeps_one_that_a_node_commanded(remote):
    threads = start(remote, "routed", "steered", "ending")
    decide(remote, threads, "edit", args={"is_due": False, "log": []})
    assert [(thread.status, thread.values["log"]) for thread in threads] == [
        ("finished", []),
        ("finished", ["sent"]),
        ("finished", []),
    ]
    assert [thread.pauses.get().status for thread in threads] == ["applied"] * 3


def test_a_breakpoint_after_the_last_node_of_another_clients_thread_gets_one_review(remote, server):
    thread = begun_elsewhere(remote, server, "ending")
    decide(remote, [thread], "approve")
    remote.poll(audit=True)
    remote.work(thread)
    assert (thread.status, Review.objects.get().title) == ("finished", "Finish after “Assess”")


def test_an_unset_key_is_written_by_an_edit_or_a_mapping(world, remote):
    (edited,) = start(remote, "judged")
    decide(remote, [edited], "edit", args={"is_due": True, "log": [], "verdict": "refuse"})
    (mapped,) = start(remote, "judged")
    set_policy(world, "judged", mapping={"breakpoint": "judge", "answers": {"approve": {"verdict": "grant"}}})
    remote.work()
    decide(remote, [mapped], "approve")
    assert [thread.values["log"] for thread in (edited, mapped)] == [["refuse"], ["grant"]]


def test_a_new_pause_on_a_cancelled_or_failed_thread_is_reviewed_and_an_old_one_is_not(world, remote, server):
    cancelled, failed, left = threads = remote.start("payment", "cancelled", "failed", "left")
    decide(remote, [cancelled, left], "reject")
    decide(remote, [failed], "respond", message="nonsense")
    assert [thread.status for thread in threads] == ["cancelled", "failed", "cancelled"]
    for thread in (cancelled, failed):
        server.send(thread.graph_thread_id, "payment", input={"log": []})
    server.rest()

    remote.poll(audit=True)
    remote.work(*threads)

    assert [(thread.status, len(world.open_reviews(thread))) for thread in threads] == [
        ("waiting", 1),
        ("waiting", 1),
        ("cancelled", 0),
    ]
    decide(remote, [cancelled, failed], "respond", message="yes")
    assert [server.effects(case) for case in ("cancelled", "failed")] == [["paid yes"]] * 2


def test_a_first_connection_leaves_out_old_pauses_counts_them_and_fetches_them_when_asked(world, server):
    for _ in range(2):
        server.begin("question", {"log": []})
    server.rest()
    output = StringIO()
    with time_machine.travel(timezone.now() + RECENT):
        call_command("connect", server.url, stdout=output)
    remote = Connection(world, server.url)
    server.begin("question", {"log": []})
    server.rest()

    assert (remote.poll(audit=True).older_pauses, Review.objects.count()) == (2, 1)
    assert "2 paused threads" in output.getvalue()
    admin = world.browser(world.admin)
    assert "Fetch the older pauses" in admin.get(f"/admin/reviews/server/{remote.id}/change/").text
    admin.post("/admin/reviews/server/", {"action": "take_older", "_selected_action": remote.id})
    assert (remote.poll().older_pauses, Review.objects.count(), Server.objects.count()) == (0, 3, 1)


def test_a_trial_is_stopped_before_a_tool_that_is_no_longer_gated(remote, server):
    runtime, gated = runtime_for(Agent.objects.get(name="payer")), Gated(tools=["pay"])
    assert "action_requests" in runtime.trial(GO, gated).interrupts[0].value
    (server.files / "limit").write_text("1000")
    with pytest.raises(TrialStopped, match="pay"):
        runtime.trial(GO, gated)
    assert server.effects("any") == []
