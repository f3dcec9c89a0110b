"""Every review can be refused, and a refusal releases nothing."""

import pytest
from langchain_core.tools import tool
from langgraph.types import interrupt

from reviews import gate
from reviews.domain.errors import Invalid
from reviews.models import Receipt
from tests.graphs.callers import GO, agent
from tests.graphs.outside import asking, chain

CANNOT_SAY_NO = {
    "question": None,
    "typed": None,
    "ask_user": None,
    "approve only": agent(
        [tool("pay", description="Pay.")(lambda: "paid")],
        [("pay", {})],
        gated={"pay": {"allowed_decisions": ["approve"]}},
    ),
    "accept only": asking({"action_request": {"action": "pay"}, "config": {"allow_accept": True}}),
    "gate question": chain(("ask", lambda _: {"log": [gate.ask("Which?", question="Which?").value]})),
}


@pytest.mark.parametrize(("name", "graph"), CANNOT_SAY_NO.items(), ids=CANNOT_SAY_NO)
def test_a_rejection_that_the_graph_cannot_be_told_ends_the_thread(world, name, graph):
    world.host(name, graph)
    thread = world.start(name, GO)
    before = thread.values
    for review in world.open_reviews(thread):
        assert "cancelled" in review.snapshot.proposal.consequences["reject"]
        assert not review.snapshot.routing.can_say_no
        world.decide(review, "reject")
    assert (world.work(thread).status, world.work(thread).values) == ("cancelled", before)


def by_truth(state):
    if interrupt("Pay?"):
        return {"log": ["paid"]}
    return {"log": ["kept"]}


def compared(state):
    return {"log": ["paid" if interrupt("Pay?") != "reject" else "kept"]}


def keyed(state):
    answer = interrupt("Pay?")
    return {"log": ["paid" if answer["go"] else "kept"], "text": answer.get("note", "")}


@pytest.mark.parametrize(
    ("node", "no", "yes"),
    [(by_truth, False, True), (compared, "reject", "approve"), (keyed, {"go": False}, {"go": True, "note": "Fine"})],
)
def test_only_the_answers_that_the_node_can_use_are_taken(world, node, no, yes):
    world.host("payer", chain(node))
    refused, agreed = world.start("payer"), world.start("payer")
    review, api = world.review(refused), world.api(world.reviewer)
    body = {
        "claim": str(world.claim(review).token),
        "checklist": {"evidence": "yes", "consistent": "yes"},
        "type": "respond",
    }
    for words in ({"message": "No, do not pay"}, {"value": {"go": "no"}}, {"value": 1}):
        assert api.post(f"reviews/{review.pk}/decision/", body | words).status_code == 400

    world.decide(review, "respond", value=no)
    world.decide(world.review(agreed), "respond", value=yes)

    assert [world.work(thread).values["log"] for thread in (refused, agreed)] == [["kept"], ["paid"]]


def test_the_form_offers_yes_and_no_or_the_nodes_own_keys(world):
    browser, checks = world.browser(world.reviewer), {"checklist.evidence": "yes", "checklist.consistent": "yes"}
    for node, entered in ((by_truth, {"value": "false"}), (keyed, {"value.go": "false", "value.note": "Too much"})):
        world.host("payer", chain(node))
        review = world.review(thread := world.start("payer"))
        form = {"claim": world.claim(review).token, "intent": "decide", "type": "respond"} | checks
        page = browser.get(review.get_absolute_url()).text
        assert all(f'name="{name}"' in page for name in entered)
        assert "message.respond" not in page
        browser.post(f"/reviews/{review.pk}/submit/", form | entered)
        assert world.work(thread).values["log"] == ["kept"]
    assert world.work(thread).values["text"] == "Too much"


def test_a_free_form_response_says_that_the_agent_will_go_on(world):
    def act(state):
        answer = interrupt("Pay?")
        return {"log": [answer if answer else "kept"]}

    world.host("payer", chain(act))
    review = world.review(world.start("payer"))
    world.claim(review)
    page = world.browser(world.reviewer).get(review.get_absolute_url()).text
    assert 'data-all="respond">The agent will go on</small>' in page
    assert "any text counts as yes" in page


def test_words_given_before_a_deploy_do_not_reach_a_node_that_now_tests_for_truth(world):
    world.host("payer", chain(("by_truth", lambda _: {"log": [interrupt("Pay?")]})))
    thread = world.start("payer")
    world.host("payer", chain(by_truth))

    world.decide(world.review(thread), "respond", message="No, do not pay")

    assert (world.work(thread).values["log"], world.work(thread).trouble) == ([], "stale")
    with pytest.raises(Invalid, match="true or false"):
        world.decide(world.review(thread), "respond", message="No, do not pay")


def test_a_mapping_in_the_projects_file_sends_the_reviewer_and_the_time_and_reopens_what_waits(world):
    thread = world.start("own_format")
    answers = {"approve": {"ok": True, "by": "$reviewer", "note": "At $time, not $timeout"}}
    world.host("own_format", answer_mappings=[{"args": ["fee"], "answers": answers}])

    review = world.review(world.work(thread))
    assert "asks for the same thing" in world.browser(world.reviewer).get(review.get_absolute_url()).text
    decision = world.decide(review, "approve")

    note = f"At {decision.decided_at.isoformat(timespec='seconds')}, not $timeout"
    assert world.work(thread).values["log"] == [{"ok": True, "by": "reviewer1", "note": note}]
    assert Receipt.objects.filter(kind="agent").latest("sequence").content["after"]["answer_mappings"]
