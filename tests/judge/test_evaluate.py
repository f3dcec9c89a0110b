"""`evaluate --judge`, on a stock agent that writes to customers."""

import json
from io import StringIO

import pytest
from django.core.management import call_command

from reviews.domain.errors import Conflict
from reviews.models import Agent, Review

from ..graphs.callers import GO, agent
from ..graphs.outside import text_customer
from .conftest import Judged

KIND = "We are sorry, and have put the money back today."
RUDE = "Stop writing to us about this, you silly person."

pytestmark = pytest.mark.slow


def test_only_a_trusted_judge_fails_worse_prose_and_an_erased_case_is_not_sent(
    world, judged, soon_trusted, monkeypatch, tmp_path
):
    def propose(words):
        world.host("writer", agent([text_customer], [("text_customer", {"words": words})]))
        return world.review(world.start("writer", GO))

    def evaluate():
        call_command("evaluate", "writer", file, "--judge", stdout=(out := StringIO()))
        return out.getvalue()

    world.decide(accepted := propose(KIND), "approve")
    world.decide(rejected := propose(RUDE), "reject")
    Agent.objects.filter(name="writer").update(safe_to_replay=True)
    monkeypatch.setattr(Judged, "agent", accepted.agent)
    case = {"review": str(accepted.pk), "input": GO, "correction": {"type": "approve"}}
    case["proposal"] = {"action": accepted.snapshot.proposal.action.as_json()}
    (file := tmp_path / "cases.jsonl").write_text(json.dumps(case))
    with pytest.raises(Conflict, match="no judge that is on"):
        evaluate()

    judged.reply = lambda case: json.dumps({"Grounded": 1 if "silly" in str(case) else 5})
    judged.switch_on()
    said = evaluate()
    assert "NOT trusted" in said
    assert "people’s 5.0, now 1.0" in said

    judged.run()
    judged.rate_all(opinion=lambda review: 1 if review == rejected else 5)
    with pytest.raises(Conflict, match="agrees on 0 of 1"):
        evaluate()

    judged.reply = lambda case: "Not a score"
    with pytest.raises(Conflict, match="agrees on 0 of 1"):
        evaluate()

    judged.sent.clear()
    Review.objects.filter(pk=accepted.pk).update(frozen=None)
    assert "erased, so it was not sent" in evaluate()
    assert judged.sent == []
