"""A complaint that an earlier version of the agent left at any of its pauses is finished by today's."""

import sys
from importlib import import_module

import pytest

import agents
from benchmarks.releases import RELEASES, git, require_in_history, short
from reviews.models import Review
from reviews.runtime import catalog
from tests.world import SANDBOX

from .sandbox import booked, decide, fail, proposal, write
from .test_complaints import EVERYTHING, FEE, paid

BEFORE_THE_SHARED_GRAPH = "d7ce29f"
DELAY = "My pension was held up for days."


@pytest.fixture(scope="module", params=[*map(short, RELEASES), BEFORE_THE_SHARED_GRAPH])
def old_graph(request, tmp_path_factory):
    """The commit's own `agents/complaints`, imported beside today's."""
    commit = request.param
    require_in_history(commit)
    package = tmp_path_factory.mktemp("old") / f"complaints_{commit}"
    package.mkdir()
    for name in git("ls-tree", "--name-only", f"{commit}:agents/complaints").decode().splitlines():
        (package / name).write_bytes(git("cat-file", "blob", f"{commit}:agents/complaints/{name}"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agents, "__path__", [*agents.__path__, str(package.parent)])
        yield import_module(f"agents.{package.name}.graph").graph
    for name in [name for name in sys.modules if name.startswith(f"agents.{package.name}")]:
        del sys.modules[name]


@pytest.fixture
def old(bank, old_graph):
    bank.host("complaints", old_graph, repeatable=["*"])
    return bank


def upgrade(bank, thread):
    """Deploy today's agent, having made sure that the thread is the old one's."""
    thread.refresh_from_db()
    assert ("discovered" in thread.values, "missed" in thread.values) == (True, False)
    catalog.add(SANDBOX["complaints"])
    bank.host("complaints")


def finish(bank, thread):
    """Approve all that is asked. Returns the reply, and the titles of the reviews."""
    titles = []
    while bank.open_reviews(thread):
        titles.append(bank.review(thread).title)
        thread = decide(bank, thread)
    assert thread.status == "finished"
    return thread.values["reply"], titles


@pytest.mark.parametrize("approved_before", [0, 1, 2], ids=["the plan", "a new plan", "the redress"])
def test_it_finishes_from_each_approval_and_asks_nothing_twice(old, approved_before):
    thread = write(old, "complaints", 29, DELAY)
    for _ in range(approved_before):
        decide(old, thread)
    upgrade(old, thread)
    reply, _ = finish(old, thread)
    assert ("We have paid £185.00" in reply, paid(), Review.objects.count()) == (True, [185], 3)


def test_a_plan_of_twelve_steps_runs_as_it_was_approved(old):
    thread = write(old, "complaints", 1, EVERYTHING)
    steps = proposal(old, thread).action.args["steps"]
    upgrade(old, thread)
    thread = decide(old, thread)
    assert (len(steps), thread.values["done"], thread.values["missed"]) == (12, steps, "")
    assert "We have paid £45.00" in finish(old, thread)[0]


def test_an_old_plan_can_still_be_edited(old):
    thread = write(old, "complaints", 1, FEE)
    upgrade(old, thread)
    decide(old, thread, "edit", changes={"steps": ["Find the policy on the fee", "Write the final letter"]})
    assert finish(old, thread)[1] == ["Agree a new plan for a complaint", "Pay redress for a complaint"]
    assert paid() == [45]


def test_rejecting_an_old_new_plan_keeps_to_the_plan_before(old):
    thread = decide(old, write(old, "complaints", 29, DELAY))
    upgrade(old, thread)
    decide(old, thread, "reject")
    assert (finish(old, thread)[1], paid()) == (["Pay redress for a complaint"], [125])


def test_a_hand_over_is_answered(old):
    thread = write(old, "complaints", 1, "I dislike your logo.")
    upgrade(old, thread)
    assert decide(old, thread, "respond", message="I will ring you.").values["reply"] == "I will ring you."


def test_a_reconciliation_is_settled_without_paying_again(old):
    thread = decide(old, write(old, "complaints", 1, FEE))
    fail(1, "readback", times=3)
    assert old.review(decide(old, thread)).title.startswith("Reconcile")
    upgrade(old, thread)
    thread = decide(old, thread, "respond", value={"finding": "It was carried out as approved", "basis": "The ledger"})
    assert ("We have paid £45.00" in thread.values["reply"], paid(), len(booked())) == (True, [45], 1)
