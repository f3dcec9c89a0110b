"""Whatever a real graph pauses with, a person sees it, or sees why not."""

from datetime import UTC, date, datetime
from decimal import Decimal
from html import unescape

import pytest
from django.utils.html import strip_tags
from langchain_core.messages import AIMessage
from langgraph.types import interrupt
from pydantic import BaseModel

from tests.graphs.outside import asking, chain


class Locker(BaseModel):
    keys: int
    fee: Decimal


def pause_with(world, payload, name="awkward"):
    world.host(name, asking(payload))
    return world.start(name)


def words_on(world, review):
    response = world.browser(world.reviewer).get(review.get_absolute_url())
    assert response.status_code == 200
    return " ".join(unescape(strip_tags(response.text.replace("><", "> <"))).split())


def wrapped(depth):
    return {"in": wrapped(depth - 1)} if depth else "core"


def inbox(args):
    return {"action_request": {"action": "pay", "args": args}, "config": {"allow_accept": True, "allow_edit": True}}


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (Decimal("1250.50"), "1250.50"),
        ([date(2031, 1, 31), datetime(2031, 1, 31, 9, 30, tzinfo=UTC)], "2031-01-31 2031-01-31T09:30:00+00:00"),
        (Locker(keys=2, fee=Decimal("1.50")), "Keys 2 Fee 1.50"),
        (AIMessage("Shall I?"), "Content Shall I?"),
        ("a\0b", "a␀b"),
        ([float("nan"), float("inf"), 1e20, 1e300], "NaN Infinity 1e+20 1e+300"),
        (2**63 - 1, "9223372036854775807"),
        ("退款 возврат استرداد 👩‍🔧", "退款 возврат استرداد 👩‍🔧"),
        ("<b>10\u202e00</b>", "<b>10⟨U+202E⟩00</b>"),
        ({"items": {3}, 7: None}, "Items 3 7 None"),
    ],
    ids=["decimal", "dates", "model", "message", "nul", "floats", "integer", "scripts", "markup", "keys"],
)
def test_an_awkward_value_is_shown_faithfully_and_can_be_approved(world, value, shown):
    def ask(state):
        return {"log": [interrupt(inbox({"detail": value}))[0]["type"]]}

    world.host("awkward", chain(ask))
    thread = world.start("awkward")
    review = world.review(thread)
    world.claim(review)
    assert f"Detail {shown}" in words_on(world, review)

    world.decide(review, "approve")
    thread.refresh_from_db()
    assert (thread.status, thread.values["log"]) == ("finished", ["accept"])
    assert f"Detail {shown}" in words_on(world, review)


def test_an_edit_reaches_the_graph_in_its_own_types(world):
    def ask(state):
        (answer,) = interrupt(inbox({"fee": Decimal("1.50"), "on": date(2031, 1, 31), "ref": "a\0b"}))
        return {"log": [repr(value) for value in answer["args"]["args"].values()]}

    world.host("awkward", chain(ask))
    thread = world.start("awkward")
    world.decide(world.review(thread), "edit", args={"fee": "2.25", "on": "2031-02-01", "ref": "a␀b"})
    thread.refresh_from_db()
    assert thread.values["log"] == ["Decimal('2.25')", "datetime.date(2031, 2, 1)", "'a\\x00b'"]


@pytest.mark.parametrize(
    ("payload", "cause", "allowed"),
    [
        ("x" * 1_000_000, "The payload is 1,000,002 bytes, and the limit is 1,000,000.", ("reject",)),
        (wrapped(33), "nested more than 32 levels deep", ("reject",)),
        (wrapped(100), "nested more than 32 levels deep", ("reject",)),
        ({"action_requests": "pay"}, "“action_requests” is wrong", ("reject", "respond")),
    ],
    ids=["oversize", "too deep", "far too deep", "malformed"],
)
def test_an_unreadable_payload_is_a_review_that_names_the_cause(world, payload, cause, allowed):
    thread = pause_with(world, payload)
    review = world.review(thread)
    assert cause in words_on(world, review)
    assert review.snapshot.proposal.allowed == allowed

    world.decide(review, "reject")
    assert world.work(thread).status == "cancelled"


def test_the_deepest_payload_allowed_is_shown_and_approved(world):
    thread = pause_with(world, inbox(wrapped(30)))
    review = world.review(thread)
    world.claim(review)
    assert "In core" in words_on(world, review)
    world.decide(review, "approve")
    assert world.work(thread).status == "finished"


def test_one_bad_thread_holds_up_no_other(world):
    world.host("unsaveable", asking({"count": 10**30, "lock": object()}))
    world.host("malformed", asking({"merehaven": "soon"}))
    threads = [world.start(name, run=False) for name in ("unsaveable", "malformed", "question")]
    unsaveable, malformed, sound = (world.work(thread) for thread in threads)
    assert (unsaveable.status, "serializable" in unsaveable.cause) == ("failed", True)
    assert world.review(malformed).title == "A request that could not be read"
    assert world.review(sound).title == "Which branch holds the account?"


def test_evidence_read_at_the_end_of_time_is_shown_as_unreadable(world):
    evidence = [{"title": "Account", "read_at": "9999-12-31T23:59:59-05:00"}]
    payload = {"merehaven": 1, "title": "x", "question": "q", "allowed": ["respond"], "evidence": evidence}
    review = world.review(pause_with(world, payload))
    assert "nothing was read in the year 9999" in world.browser(world.reviewer).get(review.get_absolute_url()).text
