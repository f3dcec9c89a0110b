"""A decision reaches a remote pause once, whatever becomes of the network."""

import pytest

pytestmark = pytest.mark.xdist_group("remote")


def lose(proxy, faults, *, check=False):
    """Lose the request or the reply whenever a run is asked of one of these threads."""
    by_path = {f"/threads/{thread.graph_thread_id}/runs": fault for thread, fault in faults.items()}
    proxy.fault = lambda request: (
        by_path.get(request.path) if request.starts_a_run and request.is_a_check == check else None
    )


@pytest.mark.parametrize("check", [False, True])
def test_a_lost_reply_causes_no_second_resume_and_a_lost_request_is_sent_again(world, proxied, proxy, server, check):
    threads = proxied.start("twice", "reply", "request")
    lose(proxy, dict(zip(threads, ["lose reply", "lose request"], strict=True)), check=check)
    for thread in threads:
        proxied.answer(thread, "40")
    proxied.work(*threads)
    assert [thread.pauses.get().status for thread in threads] == ["delivering", "delivering"]

    proxy.mend()
    proxied.work(*threads)
    assert [server.answers(thread) for thread in threads] == [1, 1]
    assert [world.review(thread).title for thread in threads] == ["Payee?", "Payee?"]
    for thread in threads:
        proxied.answer(thread, "Ada")
    proxied.work()
    assert [server.effects(case) for case in ("reply", "request")] == [["40 to Ada"], ["40 to Ada"]]


def test_a_lost_reply_starts_no_second_run_of_an_input_or_past_a_breakpoint(world, proxied, proxy, server):
    thread = world.start("stop_before", run=False)
    lose(proxy, {thread: "lose reply"})
    proxied.work()
    proxied.work()
    world.decide(world.review(thread), "approve", deliver=False)
    proxied.work()
    proxied.work(thread)

    assert (thread.status, thread.values["log"]) == ("finished", ["composed", "sent: Dear customer"])
    assert len(server.runs(thread)) == 2


def test_a_breakpoint_whose_edit_arrived_without_its_run_is_reviewed_again_as_edited(world, proxied, proxy):
    thread = world.start("stop_before")
    lose(proxy, {thread: "lose request"})
    world.decide(world.review(thread), "edit", args={"text": "Hello", "log": ["composed"]})
    proxy.mend()
    proxied.work(thread)

    assert sorted(pause.status for pause in thread.pauses.all()) == ["superseded", "waiting"]
    assert world.review(thread).snapshot.proposal.action.args == {"text": "Hello", "log": ["composed"]}
