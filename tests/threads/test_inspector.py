"""Looking into a thread, and forking it."""

import re
import time

import pytest
from django.utils import timezone
from langgraph.types import interrupt

from reviews import gate
from reviews.models import Agent, Review, Thread
from reviews.runtime.agents import runtime_for
from reviews.threads.queries.attention import Remedy
from tests.graphs.outside import chain, compose, send

from .test_attention import apply


def history(thread):
    with runtime_for(thread.agent).read(thread) as reader:
        return reader.history(100)


def fork(world, thread, before, **fields):
    (checkpoint,) = [entry for entry in history(thread) if entry.next == before]
    form = {"intent": "fork"} | {f"args.{name}": value for name, value in fields.items()}
    reply = world.browser(world.admin).post(f"/threads/{thread.pk}/checkpoints/{checkpoint.id}/fork/", form)
    return reply, world.work(Thread.objects.filter(forked_from=thread).first())


@pytest.fixture
def letter(world):
    def shout(state):
        return {"text": state["text"].upper()}

    def check(state):
        return {"log": [interrupt(f"Send {state['text']}?")]}

    world.host("letter", chain(compose, shout, check, send))
    Agent.objects.update(safe_to_replay=True)
    return world.start("letter")


def test_the_inspector_shows_the_path_the_current_node_and_the_decisions(world):
    thread = world.start("batched")
    url, manager = thread.get_absolute_url(), world.browser(world.manager)
    page = manager.get(url).text
    assert re.findall(r'class="box current".*?<title>(.*?)<', page) == ["HumanInTheLoopMiddleware.after_model"]
    assert "Calls credit" in page

    seen = re.search(r"seen=(\w+)", page)[1]
    assert manager.get(url, {"seen": seen}, headers={"hx-request": "true"}).status_code == 204
    for review in world.open_reviews(thread):
        world.decide(review, "approve")
    live = manager.get(url, {"seen": seen}, headers={"hx-request": "true"}).text
    assert live.index("Approved: Credit") < live.index("credited 120.0 to A-7")


def test_a_reviewer_gets_the_inspector_only_after_deciding(world):
    thread = world.start("question")
    review, reviewer = world.review(thread), world.browser(world.reviewer)
    world.claim(review)
    assert str(thread.pk) not in reviewer.get(review.get_absolute_url()).text
    assert reviewer.get(thread.get_absolute_url()).status_code == 404
    world.decide(review, "respond", message="Leeds")
    assert reviewer.get(thread.get_absolute_url()).status_code == 200


def test_any_checkpoints_state_can_be_read(world, letter):
    pages = [
        world.browser(world.auditor).get(f"/threads/{letter.pk}/checkpoints/{c.id}/").text for c in history(letter)
    ]
    assert [("Dear customer" in page, "DEAR CUSTOMER" in page) for page in pages[2:]] == [(True, False), (False, True)]


def test_a_fork_runs_on_with_changed_state_gets_no_review_and_leaves_the_original(world, letter):
    before = history(letter)
    _, made = fork(world, letter, ("shout",), text="Hello", **{"log.0": "replaced"})
    assert (made.status, made.values) == ("cancelled", {"text": "HELLO", "log": ["replaced"]})
    assert made.pauses.get().payload == "Send HELLO?"
    assert not Review.objects.filter(pause__thread=made).exists()
    assert history(letter) == before


def test_a_fork_shows_its_calls_as_a_review_would_and_its_payload_only_as_json(world):
    thread = world.start("batched")
    Agent.objects.update(safe_to_replay=True)
    _, made = fork(world, thread, ("model",))
    page = world.browser(world.admin).get(made.get_absolute_url()).text
    shown, _, as_json = page.partition("What it asks")[2].partition("As JSON")
    assert re.findall("<h4.*?>(.*?)<", shown)[0] == "Credit"
    assert ("<dt>Amount</dt>" in shown, "Review configs" in shown, "review_configs" in as_json) == (True, False, True)


@pytest.mark.parametrize("name", ["stop_before", "stop_after"])
@pytest.mark.parametrize("changes", [{}, {"text": "Changed"}])
def test_a_fork_never_passes_a_breakpoint(world, name, changes):
    thread = world.start(name)
    Agent.objects.update(safe_to_replay=True)
    _, made = fork(world, thread, ("send",), **changes)
    assert (made.status, made.values["log"]) == ("cancelled", ["composed"])
    assert "<h4" in world.browser(world.admin).get(made.get_absolute_url()).text


@pytest.mark.parametrize(
    ("before", "allowed"), [(("shout",), True), (("check",), False), (("send",), False), ((), False)]
)
def test_forking_at_or_after_a_delivered_answer_is_refused(world, letter, before, allowed):
    world.decide(world.review(letter), "respond", message="yes")
    reply, made = fork(world, letter, before)
    assert (made is not None, "A decision was delivered" not in reply.text) == (allowed, allowed)


def test_only_an_agent_marked_safe_to_replay_is_forked(world, letter):
    Agent.objects.update(safe_to_replay=False)
    reply, made = fork(world, letter, ("shout",))
    assert (made, "not marked as safe to replay" in reply.text) == (None, True)
    assert f'href="/admin/reviews/agent/{letter.agent_id}/change/"' in reply.text


def test_a_fork_cannot_turn_a_delivered_rejection_into_an_approval(world):
    def check(state):
        return {"text": str(gate.ask("Send", action=gate.Action(name="send")).approved)}

    world.host("checked", chain(check, send))
    Agent.objects.update(safe_to_replay=True)
    thread = world.start("checked")
    world.decide(world.review(thread), "reject")
    reply, made = fork(world, thread, ("send",), text="True")
    assert (made, "A decision was delivered" in reply.text) == (None, True)


def test_the_wait_for_a_retry_is_not_counted_as_the_nodes_work(world):
    divisors = [1, 0]
    world.host("shaky", chain(("divide", lambda _: {"log": [1 / divisors.pop()]})))
    thread = world.start("shaky")
    time.sleep(0.2)
    waited = (timezone.now() - history(thread)[-1].at).total_seconds()
    apply(world, thread, Remedy.RETRY)
    step, _ = world.browser(world.manager).get(thread.get_absolute_url()).context["steps"][-1]
    before, after = history(thread)[-2:]
    assert step.seconds <= (after.at - before.at).total_seconds() - waited


def test_a_running_thread_is_not_called_cancelled_until_it_has_stopped(world):
    thread = world.start("question", run=False)
    Thread.objects.update(status="running")
    with world.holding(thread):
        page = world.browser(world.manager).post(f"/threads/{thread.pk}/intervene/", {"remedy": "cancel"}, follow=True)
    assert ("Cancelling." in page.text, "is cancelled" in page.text) == (True, False)
    assert world.work(thread).status == "cancelled"


def test_a_pause_whose_evidence_cites_a_passage_is_shown(world):
    def ask(state):
        gate.ask("Reply", question="Send it?", evidence=[gate.Evidence(title="Draft", markdown="It is allowed [1].")])

    world.host("citing", chain(ask))
    assert "It is allowed [1]." in world.browser(world.admin).get(world.start("citing").get_absolute_url()).text
