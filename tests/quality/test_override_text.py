"""An export of overrides leaves free text out unless it is asked for."""

import json

import pytest

from reviews import gate
from reviews.domain.proposals import Action, Proposal
from reviews.erasure.personal_details import without_free_text
from reviews.models import Receipt
from reviews.quality.overrides import Override, judge_proposals

from ..graphs.outside import chain
from .test_overrides import evaluate, export, keep_the_pool, lines  # noqa: F401

SAID = "Please pay my sister Wilhelmina"


@pytest.fixture
def rejected(world):
    def ask(state):
        args = {"amount": "80.00", "currency": "GBP", "invoice": "INV-4471", "memo": "wilhelmina"}
        gate.ask("Wilhelmina’s payment", action=gate.Action(name="pay", args=args))

    world.host("clerk", chain(ask))
    world.decide(world.review(world.start("clerk", {"text": SAID})), "reject", message="Ask Wilhelmina first.")


def test_free_text_is_left_out_unless_it_is_asked_for(world, rejected, export):  # noqa: F811
    def from_page(**form):
        return b"".join(world.browser(world.manager).post("/quality/overrides/", form).streaming_content).decode()

    assert ["wilhelmina" in text.lower() for text in (export().read_text(), from_page())] == [False, False]
    (case,) = lines(export())
    kept = {"amount": "80.00", "currency": "GBP", "invoice": "INV-4471", "memo": "[text]"}
    assert (case["proposal"]["action"]["args"], case["input"]) == (kept, {"text": "[text]"})

    assert [SAID in text for text in (export(free_text="true").read_text(), from_page(free_text="on"))] == [True, True]
    receipts = Receipt.objects.filter(kind="export").order_by("sequence")
    assert [each.content["free_text"] for each in receipts] == [False, False, False, True, True]


def test_evaluate_reads_the_text_back_here_and_says_why_it_cannot_elsewhere(rejected, export):  # noqa: F811
    file = export()
    assert "still proposes what was rejected" in evaluate("clerk", file)[1]
    file.write_text(json.dumps(lines(file)[0] | {"review": None}))
    passed, said = evaluate("clerk", file)
    assert (passed, "free text was left out" in said, "free_text=true" in said) == (False, True, True)


@pytest.mark.parametrize(
    "text", ["Marta", "marta1985", "Flat 4 Oak Lane", "王伟2", "https://a.test/marta/1", "ANN LEE"]
)
def test_a_short_text_is_free_text_too(text):
    assert without_free_text({"to": [text], text + " ": 1}) == {"to": ["[text]"], "[text]": 1}


@pytest.mark.parametrize(("amount", "agrees"), [(80, None), (8, False)])
def test_text_that_was_left_out_never_counts_as_agreement(amount, agrees):
    proposal = {"action": {"name": "pay", "args": {"amount": 80, "kind": "[text]"}}}
    case = Override(input={}, free_text=False, proposal=proposal, correction={"type": "approve"})
    now = Proposal(title="Pay", allowed=["approve"], action=Action(name="pay", args={"amount": amount, "kind": "gift"}))
    assert judge_proposals(case, [now]).agrees is agrees
