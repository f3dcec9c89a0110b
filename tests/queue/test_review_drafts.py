"""What a person has typed on the review screen is kept, and is never put over a colleague's work unasked."""

import re

import pytest
from django.utils import timezone
from langgraph.types import interrupt

from reviews import gate
from reviews.models import Claim, Draft, Receipt

from ..graphs.outside import chain
from ..payer import ask_to_pay, fresh, host_payer, rule, set_limit, set_policy
from ..tabs import Tab

CHECKS = {"checklist.evidence": "yes", "checklist.consistent": "yes"}
MY_EDIT = CHECKS | {"type": "edit", "args.payee": "Acme Ltd", "message.edit": "Their legal name"}


@pytest.fixture
def review(world):
    host_payer(world)
    return ask_to_pay(world, "500.00")


@pytest.fixture
def shared(world):
    """A review that needs two people."""
    host_payer(world)
    set_policy(world, "payer", rule("review", approvals=2))
    return ask_to_pay(world, "500.00")


def holding(world, review, person=None):
    world.claim(review, person)
    return Tab(world, person or world.reviewer, review.get_absolute_url())


def colleague_edits(world, review):
    Claim.objects.filter(ended_at=None).update(expires_at=timezone.now())
    world.decide(review, "edit", by=world.other_reviewer, args={"amount": "50.00", "payee": "Acme"})


def test_a_colleagues_edit_keeps_my_draft_and_shows_both(world, shared):
    tab = holding(world, shared).fill(MY_EDIT).press("Save draft")
    colleague_edits(world, shared)
    tab.reload().press("Claim this review")
    assert "Their legal name" in tab.text
    assert all(words in tab.text for words in ("reviewer2 changed this", "£50.00", "Acme Ltd"))
    assert "Acme Ltd" in tab.press("Release").reload().press("Claim this review").text


def test_claiming_again_puts_nothing_over_the_edit_until_asked_and_then_only_what_i_changed(world, shared):
    tab = holding(world, shared).fill(MY_EDIT)
    colleague_edits(world, shared)
    assert "A colleague has changed it" in tab.browser.get(f"{tab.path}pulse/", {"version": 1}).json()["lost"]
    tab.press("Save draft")  # "Claim it again" sends the same.
    assert tab.value("args.amount") != "500.00"
    tab.press("Add my changes to theirs")
    assert (tab.value("args.amount"), tab.value("args.payee")) == ("50.00", "Acme Ltd")
    tab.press("Approve edit only")
    assert fresh(shared).current.proposal.action.args == {"amount": "50.00", "payee": "Acme Ltd"}


def test_going_on_from_their_version_keeps_my_words_and_asks_the_checks_again(world, shared):
    tab = holding(world, shared).fill(MY_EDIT)
    colleague_edits(world, shared)
    tab.press("Save draft").press("Go on from their version")
    names = ("args.amount", "args.payee", "message.edit", "type", "checklist.evidence")
    assert [tab.value(name) for name in names] == ["50.00", "Acme", "Their legal name", None, None]


def test_a_value_that_a_receipt_writes_another_way_is_not_taken_for_my_change(world):
    args = {"amount": 5000.0, "lines": [2.0, 1e-7], "extra": {"b": 1, "a": 2}, "note": "Rent", "fee": 25.0}
    editable = {"amount": {"type": "number"}, "lines": {}, "extra": {}, "note": {"type": "string"}}
    editable["fee"] = gate.amount_field("GBP")

    def ask(state):
        gate.ask("Pay", action=gate.Action(name="pay", args=args), editable=editable, allowed=["approve", "edit"])

    world.host("floats", chain(ask))
    set_policy(world, "floats", rule("review", approvals=2))
    review = world.review(world.start("floats"))
    tab = holding(world, review).fill(CHECKS | {"type": "edit", "message.edit": "Mine", "args.note": "May’s rent"})
    Claim.objects.filter(ended_at=None).update(expires_at=timezone.now())
    theirs = args | {"amount": 4000, "lines": [3], "extra": {"c": 3}, "fee": "9.00"}
    world.decide(review, "edit", by=world.other_reviewer, args=theirs)

    tab.press("Save draft").press("Add my changes to theirs").press("Approve edit only")
    assert fresh(review).current.proposal.action.args == theirs | {"note": "May’s rent"}


def test_a_refused_hand_over_opens_its_panel_again(world, review):
    colleague = world.other_reviewer
    tab = holding(world, review).fill({"note_to": colleague.pk}).press("Hand it over")
    assert re.search(r'<details name="pass-on" open>\s*<summary>Hand over', tab.text)
    assert re.findall(r"<details ([^>]*) open>", tab.text) == ['class="menu more"', 'name="pass-on"']


def test_my_changes_to_a_list_and_a_group_join_theirs_at_a_later_version(world):
    text = {"type": "string"}
    editable = {
        "steps": {"type": "array", "items": text},
        "ways": {"type": "array", "uniqueItems": True, "items": {"enum": ["post", "email"]}},
        "to": {"type": "object", "properties": {"name": text, "town": text}},
    }
    args = {"steps": ["ring", "write"], "ways": ["post"], "to": {"name": "Ann", "town": "York"}}

    def ask(state):
        gate.ask("Plan", action=gate.Action(name="plan", args=args), editable=editable, allowed=["approve", "edit"])

    world.host("planner", chain(ask))
    set_policy(world, "planner", rule("review", approvals=2))
    review = world.review(world.start("planner"))
    second = args | {"to": {"name": "Ann", "town": "Hull"}}
    world.decide(review, "edit", by=world.manager, args=second)
    tab = holding(world, review).fill(CHECKS | {"type": "edit", "message.edit": "Mine"})
    tab.fill({"args.steps:order": "1 0", "args.to.name": "Anne"})
    Claim.objects.filter(ended_at=None).update(expires_at=timezone.now())
    third = args | {"ways": ["email"], "to": {"name": "Ann", "town": "Bath"}}
    world.decide(review, "edit", by=world.other_reviewer, args=third)

    tab.press("Save draft").press("Add my changes to theirs").press("Approve edit only")
    merged = {"steps": ["write", "ring"], "ways": ["email"], "to": {"name": "Anne", "town": "Bath"}}
    assert fresh(review).current.proposal.action.args == merged


def test_a_form_made_from_an_earlier_version_decides_nothing_even_under_a_live_claim(world, shared):
    tab = holding(world, shared).fill(CHECKS | {"type": "approve"})
    colleague_edits(world, shared)
    tab.fill({"claim": world.claim(shared).token}).press("Approve only")
    assert (tab.status, fresh(shared).status) == (409, "open")


def test_an_old_tab_does_not_save_over_a_draft_of_the_newer_version(world, shared):
    old = holding(world, shared).fill(MY_EDIT)
    colleague_edits(world, shared)
    new = holding(world, shared).fill({"message.reject": "Newer words"}).press("Save draft")
    assert old.post(f"/reviews/{shared.pk}/draft/", old.body("decision")).status_code == 409
    assert new.reload().value("message.reject") == "Newer words"


def test_my_response_does_not_replace_a_colleagues_unasked(world):
    world.host("asker", chain(lambda state: {"log": [interrupt("Which city?")]}))
    set_policy(world, "asker", rule("review", approvals=2))
    review = world.review(world.start("asker"))
    tab = holding(world, review).fill({"message.respond": "Leeds"})
    Claim.objects.update(expires_at=timezone.now())
    world.decide(review, "respond", by=world.other_reviewer, message="York")
    assert tab.press("Save draft").value("message.respond") is None
    assert all(city in tab.text for city in ("Leeds", "York"))
    assert tab.press("Go on from their version").value("message.respond") == "York"


def test_the_api_refuses_a_decision_that_was_made_from_an_earlier_version(world, shared):
    api, at = world.api(world.reviewer), f"reviews/{shared.pk}/"
    args = api.get(at).json()["action"]["args"] | {"payee": "Acme Ltd"}
    colleague_edits(world, shared)
    claimed = api.post(f"{at}claim/").json()
    common = {"claim": claimed["claim"]["token"], "checklist": {"evidence": "yes", "consistent": "yes"}}
    edit = common | {"type": "edit", "args": args, "message": "Their legal name", "version": 1}
    assert api.post(f"{at}decision/", edit).status_code == 409
    assert api.post(f"{at}decision/", common | {"type": "approve", "version": 1}).status_code == 409
    edit["version"] = claimed["version"]
    assert [api.post(f"{at}decision/", edit).status_code for _ in range(2)] == [201, 200]


@pytest.mark.parametrize("button", ["Send to a manager", "Stand down from", "Approve only"])
def test_a_comment_that_is_not_posted_survives_another_action(world, review, button):
    typed = {"note_comment": "Half a thought", "note_stand_down": "My cousin", "type": "approve"}
    tab = holding(world, review).fill(CHECKS | typed).press(button)
    assert (tab.status, tab.reload().value("note_comment")) == (200, "Half a thought")
    assert not Receipt.objects.filter(kind="comment").exists()
    assert tab.press("Post comment").value("note_comment") == ""
    assert Receipt.objects.get(kind="comment").content["message"] == "Half a thought"


def test_a_comment_survives_claiming_and_a_colleagues_decision_and_nothing_else_outlives_the_review(world, review):
    tab = Tab(world, world.reviewer, review.get_absolute_url()).fill({"note_comment": "Half a thought"})
    assert tab.press("Claim this review").value("note_comment") == "Half a thought"
    tab.fill({"message.reject": "No"}).press("Release")
    world.decide(review, "approve", by=world.other_reviewer)
    assert Draft.objects.get().fields == {"note_comment": ["Half a thought"]}
    assert tab.reload().fill({"note_comment": "More"}).press("Claim next").reload().value("note_comment") == "More"


def test_an_error_in_hand_over_keeps_the_choice(world, review):
    colleague = world.other_reviewer
    tab = holding(world, review).fill({"note_to": colleague.pk}).press("Hand it over")
    assert (tab.status, tab.value("note_to")) == (400, str(colleague.pk))
    assert 'href="#note_hand_over"' in tab.text


def test_an_error_in_manage_stays_on_the_review_with_all_that_was_typed(world, review):
    set_limit(world.reviewer, 1000)
    tab = Tab(world, world.manager, review.get_absolute_url()).fill({"note_comment": "Half a thought"})
    assert tab.press("Set priority").value("note_comment") == "Half a thought"
    tab.fill({"note_manage_priority": "urgent"}).press("Set priority")
    assert (tab.status, tab.value("note_manage_priority")) == (400, "urgent")
    tab.fill({"note_manage_message": "A complaint"}).press("Set priority")
    assert (fresh(review).priority, tab.reload().value("note_manage_message")) == (0, "")


def test_the_consoles_forms_keep_their_input_when_refused(world, review):
    work = Tab(world, world.manager, "/console/work/")
    work.fill({"review": review.pk, "priority": "urgent", "message": " "}).press("Set priority")
    kept = [work.value("priority")]
    for path, form in (
        (f"/quality/reviewers/{world.reviewer.pk}/", {"intent": "lift"}),
        ("/console/agents/control/", {"intent": "demote", "agent": review.agent_id, "stage": "bounded"}),
    ):
        kept.append("A long reason</textarea>" in work.post(path, form | {"message": "A long reason"}).text)
    assert kept == ["urgent", True, True]
