"""A review whose agent's graph has gone."""

import pytest
from django.utils import timezone

from reviews.connections.connect import disconnect, register_graphs
from reviews.connections.versions import mark_the_rest_unavailable
from reviews.domain.errors import Conflict
from reviews.models import Agent, Draft, Server
from reviews.runtime import catalog

from ..payer import ask_to_pay, fresh, host_payer
from ..probing import claim_next
from ..world import OPERATOR


@pytest.fixture
def review(world):
    host_payer(world)
    return ask_to_pay(world, "5.00")


def remove():
    del catalog._added["payer"]
    mark_the_rest_unavailable([])


@pytest.mark.parametrize(
    ("kind", "fields"),
    [("approve", {}), ("respond", {"message": "Go"}), ("edit", {"args": {"amount": "4.00", "payee": "Acme"}})],
)
def test_only_a_rejection_is_accepted(world, review, kind, fields):
    remove()
    body = world.submission(review, kind, **fields).model_dump(exclude={"has_value"})
    body["claim"] = str(world.claim(review).token)
    reply = world.api(world.reviewer).post(f"reviews/{review.pk}/decision/", body)
    assert (reply.status_code, review.decisions.count()) == (409, 0)
    assert "no longer in Merehaven’s configuration" in reply.json()["detail"]
    assert world.decide(review, "reject", deliver=False).is_final


def test_the_page_says_why_and_keeps_the_draft_until_the_agent_is_back(world, review):
    browser, held = world.browser(world.reviewer), world.claim(review)
    remove()
    assert "an approval could go nowhere" in browser.get(review.get_absolute_url()).text
    form = {f"checklist.{check.id}": "yes" for check in review.snapshot.checklist}
    form |= {"claim": held.token, "intent": "decide", "type": "approve", "message.approve": "I rang them"}
    reply = browser.post(f"/reviews/{review.pk}/submit/", form)
    assert (reply.status_code, Draft.objects.get().fields["message.approve"]) == (409, ["I rang them"])
    assert '<input type="hidden" name="message.approve" value="I rang them">' in reply.text
    assert 'name="type" value="edit" disabled' in reply.text
    paid = host_payer(world)
    browser.post(f"/reviews/{review.pk}/submit/", form)
    world.work()
    assert paid == ["5.00"]


def test_claim_next_passes_over_it_meanwhile(world, review):
    remove()
    assert claim_next(world.reviewer) is None
    assert "Agent removed" in world.browser(world.reviewer).get("/queue/").text
    host_payer(world)
    assert claim_next(world.reviewer).review == review


@pytest.fixture
def server(review):
    made = Server.objects.create(url="http://agents.invalid")
    Agent.objects.filter(pk=review.agent_id).update(server=made)
    return made


def test_a_graph_that_has_gone_from_its_server_takes_no_approval(world, review, server):
    register_graphs(server, [], by=OPERATOR, now=timezone.now())
    assert claim_next(world.reviewer) is None
    with pytest.raises(Conflict, match="no longer on its Agent Server"):
        world.decide(review, "approve", deliver=False)


def test_a_disconnected_server_still_takes_decisions(world, review, server):
    disconnect(server=server, by=world.admin, now=timezone.now())
    assert claim_next(world.reviewer).review == review
    world.decide(review, "approve", deliver=False)
    assert fresh(review.pause).status == "ready"
