"""A worker that dies around any write of a run or a delivery leaves the same thread as one that does not."""

from itertools import count

import pytest

from reviews.models import Receipt, Thread
from reviews.runtime.base import LeaseLost
from reviews.runtime.checkpoints import saving
from tests.world import tool_results


class Power:
    """Takes the thread's lease from its worker at the nth moment before or after a write."""

    def __init__(self, monkeypatch):
        self.cut_at(None)
        write = saving._write

        def guarded(connection, lease, *args):
            self._tick(lease)
            write(connection, lease, *args)
            self._tick(lease)

        monkeypatch.setattr(saving, "_write", guarded)

    def cut_at(self, moment):
        self.moment, self.moments, self.was_cut = moment, count(), False

    def _tick(self, lease):
        if next(self.moments) == self.moment:
            self.was_cut = True
            lease.lose()
            raise LeaseLost


def recover(world):
    Thread.objects.update(retry_at=None)
    world.work()


def answer_each(world, thread):
    return [("respond", {"message": f"to {review.title}"}) for review in world.open_reviews(thread)]


def edit_and_reject(world, thread):
    edit = ("edit", {"args": {"account": "A-7", "amount": 5}})
    return [edit if review.title == "Credit" else ("reject", {}) for review in world.open_reviews(thread)]


def edit_state(world, thread):
    return [("edit", {"args": {"text": "Edited", "log": ["x"]}}) for _ in world.open_reviews(thread)]


def approve(world, thread):
    return [("approve", {}) for _ in world.open_reviews(thread)]


def play(world, name, choose):
    """What the thread ends with, and the reviews that it took."""
    thread = world.start(name)
    recover(world)
    while reviews := world.open_reviews(thread):
        kind, fields = choose(world, thread)[0]
        world.decide(reviews[0], kind, **fields)
        recover(world)
    thread.refresh_from_db()
    ended = sorted(tool_results(thread)) if "messages" in thread.values else thread.values["log"]
    receipts = Receipt.objects.filter(thread=thread, kind="delivery")
    return thread.status, ended, sorted((receipt.review.title, receipt.content["status"]) for receipt in receipts)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "choose"),
    [
        ("same_node", answer_each),
        ("loop", answer_each),
        ("parallel", answer_each),
        ("subgraph", answer_each),
        ("batched", edit_and_reject),
        ("stop_before", edit_state),
        ("stop_after", approve),
        ("stop_in_subgraph", approve),
    ],
)
def test_a_cut_around_any_write_changes_nothing_about_how_the_thread_ends(world, monkeypatch, name, choose):
    world.host(name, repeatable=["*"])
    power = Power(monkeypatch)
    expected = play(world, name, choose)
    moments = next(power.moments)
    assert (expected[0], moments > 10) == ("finished", True)

    for moment in range(moments):
        power.cut_at(moment)
        assert play(world, name, choose) == expected, f"cut at moment {moment} of {moments}"
        assert power.was_cut
