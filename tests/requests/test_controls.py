"""Limits, deadlines, probes and the log apply to a request as to any other pause."""

import pytest

from reviews.domain.errors import NotAllowed
from reviews.models import Review

from ..audits import faults
from ..payer import CREDIT, set_limit, set_policy
from ..probing import probe_from
from ..queue.test_deadlines import LADDER, take_every_step
from .conftest import calls, open_reviews


def test_a_reviewers_limit_binds_a_request(world, caller):
    caller.withdraw(caller.ask())
    set_policy(world, "payments", amounts=[CREDIT | {"action": "pay"}])
    set_limit(world.reviewer, 100)
    payload = calls()
    payload["action_requests"][0]["args"]["amount"] = 101

    with pytest.raises(NotAllowed, match="over reviewer1’s limit"):
        world.decide(*open_reviews(caller.ask(payload=payload)), "approve")


def test_a_request_that_nobody_decides_in_time_is_told_no(world, caller):
    caller.withdraw(caller.ask())
    set_policy(world, "payments", ladder={"decline_after": LADDER["decline_after"]})
    request = caller.ask()

    assert take_every_step(*open_reviews(request)).decided_by == "timeout"
    assert [(each["type"], each["action"]) for each in caller.take(request).json()["decisions"]] == [("reject", None)]


def test_a_request_can_be_made_into_a_probe_and_its_receipts_verify(world, caller):
    request = caller.taken()
    caller.report(request)

    case = probe_from(world, Review.objects.get(), field="action.args.supplier", value="Mallory")

    assert "Mallory" in str(case.flawed)
    assert not faults()
