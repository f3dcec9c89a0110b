from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.accounts.people import save_account
from reviews.domain.errors import Invalid, NotAllowed
from reviews.models import Team
from reviews.queue import assign, claim
from reviews.routing.eligibility import decidable_by, limits_of, why_unfit

from ..graphs.outside import asking
from ..payer import CREDIT, ask_to_pay, fresh, host_payer, rule, set_limit, set_policy, set_stage, told
from ..world import tool_results

TWO_OVER_100 = rule("review", "amount is_above £100", approvals=2)


@pytest.fixture
def paid(world):
    return host_payer(world)


def edit(world, review, amount, by=None, payee="Acme"):
    return world.decide(review, "edit", by=by, args={"amount": amount, "payee": payee})


def test_two_approvals_are_two_people(world, paid):
    set_policy(world, "payer", TWO_OVER_100)
    review = ask_to_pay(world, "500.00")
    assert (world.decide(review, "approve").is_final, paid) == (False, [])
    assert claim.claim_next(by=world.reviewer, now=timezone.now()) is None
    with pytest.raises(NotAllowed, match="needs someone else"):
        world.claim(review)
    assert (world.decide(review, "approve", by=world.other_reviewer).is_final, paid) == (True, ["500.00"])


def test_one_rejection_ends_it(world, paid):
    set_policy(world, "payer", TWO_OVER_100)
    review = ask_to_pay(world, "500.00")
    world.decide(review, "approve")
    world.decide(review, "reject", by=world.other_reviewer)
    assert (paid, told(review)["type"]) == ([], "reject")
    assert "Set aside" in world.browser(world.reviewer).get("/decisions/").text


def test_an_edit_starts_the_count_again_and_approving_it_sends_the_edit(world, paid):
    set_policy(world, "payer", TWO_OVER_100)
    review = ask_to_pay(world, "500.00")
    world.decide(review, "approve")
    edit(world, review, "40.00", by=world.other_reviewer)  # Lower than the rule's range, but the stricter rule stands.
    shown = world.api(world.reviewer).get(f"reviews/{review.pk}/").json()
    assert (paid, shown["action"]["args"]["amount"], shown["approvals"], shown["amount"]["value"]) == (
        [],
        "40.00",
        1,
        "40.00",
    )
    world.decide(review, "approve")
    assert (paid, told(review)["type"], fresh(review).result) == (["40.00"], "edit", "edit")


def test_an_edit_into_a_stricter_rule_needs_its_approvals(world, paid):
    set_policy(world, "payer", TWO_OVER_100)
    review = ask_to_pay(world, "10.00")
    edit(world, review, "5000.00")
    assert (paid, fresh(review).approvals_needed) == ([], 2)


def test_an_edit_cannot_get_round_another_teams_range(world, paid):
    senior = world.person("senior", teams=["Senior"])
    set_policy(world, "payer", rule("review", "amount is_above £100", team="Senior"))
    raised, lowered = ask_to_pay(world, "10.00"), ask_to_pay(world, "900.00")
    edit(world, raised, "5000.00")
    assert (paid, fresh(raised).team.name) == ([], "Senior")
    world.decide(raised, "approve", by=senior)
    edit(world, lowered, "9.00", by=senior)
    assert paid == ["5000.00", "9.00"]


def test_a_deny_refuses_an_edit(world, paid):
    set_policy(world, "payer", rule("deny", "argument payee is Evil Ltd"))
    review = ask_to_pay(world, "10.00")
    with pytest.raises(NotAllowed, match="Policy refuses this edit"):
        edit(world, review, "10.00", payee="Evil Ltd")
    assert (fresh(review).amended, review.decisions.count()) == (None, 0)


def test_a_response_needs_as_many_people_to_give_the_same_one(world):
    set_policy(world, "question", otherwise={"approvals": 2})
    thread = world.start("question")
    review = world.review(thread)
    world.decide(review, "respond", message="Leeds")
    world.claim(review, world.other_reviewer)
    assert "Leeds</textarea>" in world.browser(world.other_reviewer).get(review.get_absolute_url()).text
    world.decide(review, "respond", message="York", by=world.other_reviewer)
    assert fresh(thread).status == "waiting"
    world.decide(review, "respond", message="York")
    assert fresh(thread).values["log"] == ["York"]


def test_repeating_a_first_approval_counts_once(world, paid):
    set_policy(world, "payer", TWO_OVER_100)
    review, api = ask_to_pay(world, "500.00"), world.api(world.reviewer)
    body = world.submission(review, "edit", args={"amount": "£400", "payee": "Acme"}).model_dump(exclude={"has_value"})
    body["claim"] = str(world.claim(review).token)
    replies = [api.post(f"reviews/{review.pk}/decision/", body) for _ in range(2)]
    assert [(reply.status_code, reply.json()["final"]) for reply in replies] == [(201, False), (200, False)]
    assert (paid, len(fresh(review).approvers)) == ([], 1)


@pytest.mark.parametrize(("kind", "fields"), [("approve", {}), ("respond", {"message": "Go ahead"})])
def test_a_limit_binds_approvals_and_responses(world, paid, kind, fields):
    set_limit(world.reviewer, 100)
    with pytest.raises(NotAllowed, match=r"£100\.01 is over reviewer1’s limit of £100\.00"):
        world.decide(ask_to_pay(world, "100.01"), kind, **fields)
    with pytest.raises(NotAllowed, match="reviewer2 has no limit in GBP"):
        world.decide(ask_to_pay(world, "0.01"), kind, by=world.other_reviewer, **fields)
    assert world.decide(ask_to_pay(world, "100.00"), kind, **fields).receipt.content["authority"]["limits"].keys() == {
        "GBP"
    }


def test_a_limit_is_checked_again_after_an_edit_of_an_outside_tool(world):
    set_policy(world, "per_call", amounts=[CREDIT])
    set_limit(world.reviewer, 150)
    thread = world.start("per_call")
    review = world.review(thread, "Credit")
    for amount in (151, -151):
        with pytest.raises(NotAllowed, match="over reviewer1’s limit"):
            world.decide(review, "edit", args={"account": "A-7", "amount": amount})
    world.decide(review, "edit", args={"account": "A-7", "amount": 150})
    world.decide(world.review(thread), "approve")
    assert any("credited 150.0" in text for text in tool_results(fresh(thread)))


def test_an_unreadable_amount_cannot_slip_under_a_limit(world):
    set_policy(world, "per_call", amounts=[CREDIT | {"argument": "account"}])
    set_limit(world.reviewer, 150)
    with pytest.raises(NotAllowed, match="cannot be checked against a limit"):
        world.decide(world.review(world.start("per_call"), "Credit"), "approve")


def test_claim_next_and_a_single_review_agree_on_who_is_fit(world, paid):
    set_policy(world, "payer", TWO_OVER_100)
    people = [world.reviewer, world.other_reviewer, world.manager, world.person("far", teams=["Elsewhere"])]
    set_limit(world.reviewer, 200)
    set_limit(world.manager, 1000)
    reviews = [ask_to_pay(world, amount) for amount in ("5.00", "150.00", "150.00", "900.00", "5000.00")]
    reviews += [ask_to_pay(world, "5.00", requested_by=world.reviewer), world.review(world.start("question"))]
    world.decide(reviews[1], "approve")
    assign.stand_down(review_id=reviews[2].pk, message="My cousin", by=world.manager, now=timezone.now())
    for person in people:
        fit = {review for review in map(fresh, reviews) if not why_unfit(review, person)}
        assert set(type(reviews[0]).objects.filter(decidable_by(person, limits_of(person)))) == fit
    assert [len({r for r in map(fresh, reviews) if not why_unfit(r, person)}) for person in people] == [3, 1, 5, 0]


def test_a_move_cannot_lift_limits(world, paid):
    set_limit(world.manager, 100)
    world.person("free", teams=["Lax"])
    review, lax = ask_to_pay(world, "900.00"), Team.objects.get(name="Lax")
    with pytest.raises(Invalid, match="would lift them"):
        assign.reassign(review_id=review.pk, to=lax, message="Quicker", by=world.manager, now=timezone.now())


def test_where_the_requester_must_be_known_an_unknown_one_can_only_be_rejected(world, paid):
    set_policy(world, "payer", rule("review", needs_requester=True))
    with pytest.raises(Invalid, match="allows reject, not approve"):
        world.decide(ask_to_pay(world, "5.00"), "approve")
    known = ask_to_pay(world, "6.00", requested_by=world.reviewer)
    with pytest.raises(NotAllowed, match="requested this action"):
        world.claim(known)
    world.decide(known, "approve", by=world.other_reviewer)
    assert paid == ["6.00"]


def test_handing_over_commenting_and_standing_down(world, paid):
    set_policy(world, "payer", TWO_OVER_100)
    review, first, second = ask_to_pay(world, "500.00"), world.api(world.reviewer), world.api(world.other_reviewer)
    at, note = f"reviews/{review.pk}", {"claim": str(world.claim(review).token), "message": "You know them"}
    assert first.post(f"{at}/hand-over/", note | {"person": world.auditor.username}).status_code == 400
    assert first.post(f"{at}/hand-over/", note | {"person": "reviewer2"}).json()["assignee"] == "reviewer2"
    assert first.post(f"{at}/claim/").status_code == 403
    assert first.post(f"{at}/comments/", {"message": "<b>See</b> the invoice"}).status_code == 200
    world.decide(review, "approve", by=world.other_reviewer)
    assert second.post(f"{at}/stand-down/", {"message": "It is my cousin’s firm"}).json()["approvals"] == 0
    assert "stood down" in second.post(f"{at}/claim/").json()["detail"]

    page = world.browser(world.reviewer).get(review.get_absolute_url()).text
    assert all(words in page for words in ("You know them", "&lt;b&gt;See", "cousin’s firm", "Approved (1 of 2)"))


@pytest.mark.parametrize(("minutes_later", "is_paid"), [(59, True), (61, False)])
def test_an_approval_that_is_not_delivered_in_time_expires_and_is_asked_again(world, paid, minutes_later, is_paid):
    set_policy(world, "payer", approval_minutes=60)
    review = ask_to_pay(world, "5.00")
    world.decide(review, "approve", deliver=False)
    with time_machine.travel(timezone.now() + timedelta(minutes=minutes_later)):
        thread = world.work(review.pause.thread)
    assert (bool(paid), [again.replaces for again in world.open_reviews(thread)]) == (is_paid, [review] * (not is_paid))
    assert is_paid or "expired" in review.receipts.get(kind="delivery").content["cause"]


def test_an_edit_cannot_slip_past_a_deny_by_putting_it_in_doubt(world, paid):
    set_policy(world, "payer", rule("deny", "confidence is_below 50%"), rule("deny", "argument payee is Evil Ltd"))
    review = ask_to_pay(world, "10.00")
    with pytest.raises(NotAllowed, match="Rule 2 could not be ruled out"):
        edit(world, review, "10.00", payee="evil ltd")
    edit(world, review, "9.00")
    assert paid == ["9.00"]


def test_an_edit_does_not_move_a_review_to_an_easier_rule(world, paid):
    senior = world.person("senior", teams=["Senior"])
    set_policy(world, "payer", rule("review", "argument payee is Acme", team="Senior", approvals=2))
    review = ask_to_pay(world, "9000.00")
    edit(world, review, "9000.00", by=senior, payee="Other")
    assert (fresh(review).team.name, fresh(review).approvals_needed) == ("Senior", 2)


def test_an_editor_whose_edit_moved_the_review_away_is_told_and_may_repeat_it(world, paid):
    world.person("senior", teams=["Senior"])
    set_policy(world, "payer", rule("review", "amount is_above £100", team="Senior"))
    review = ask_to_pay(world, "10.00")
    said, token = {"message": "More", "args": {"amount": "500.00", "payee": "Acme"}}, world.claim(review).token
    checks = {check.id: "yes" for check in review.snapshot.checklist}
    form = {"claim": token, "intent": "decide", "type": "edit", "message.edit": "More"}
    form |= {f"args.{key}": text for key, text in said["args"].items()} | {f"checklist.{key}": "yes" for key in checks}
    assert (
        "is for Senior to approve"
        in world.browser(world.reviewer).post(f"/reviews/{review.pk}/submit/", form, follow=True).text
    )
    body = said | {"claim": str(token), "type": "edit", "checklist": checks}
    assert world.api(world.reviewer).post(f"reviews/{review.pk}/decision/", body).status_code == 200


@pytest.mark.parametrize(
    ("rules", "refusal"), [([rule("deny", "action is pay")], "allows reject"), ([TWO_OVER_100], "against a limit")]
)
def test_an_unreadable_payload_escapes_no_control(world, rules, refusal):
    world.host("garbled", asking({"action_requests": "pay everyone"}))
    set_policy(world, "garbled", *rules)
    set_limit(world.reviewer, 10)
    review = world.review(world.start("garbled"))
    assert review.approvals_needed == rules[0].get("approvals", 1)
    with pytest.raises((Invalid, NotAllowed), match=refusal):
        world.decide(review, "respond", value={"decisions": [{"type": "approve"}]})


def test_a_rule_does_not_overturn_people_when_a_request_is_asked_again(world, paid):
    set_policy(world, "payer", rule("allow"), approval_minutes=1)
    review = ask_to_pay(world, "40.00")
    assign.stand_down(review_id=review.pk, message="My cousin", by=world.other_reviewer, now=timezone.now())
    world.decide(review, "edit", args={"amount": "5.00", "payee": "Acme"}, deliver=False)
    set_stage(world, "payer", "bounded")
    with time_machine.travel(timezone.now() + timedelta(minutes=2)):
        again = world.review(world.work(review.pause.thread))
    assert (paid, again.left_to_policy, again.stood_down) == ([], False, [world.other_reviewer.pk])


def test_a_token_does_not_outlive_a_change_of_role(world):
    api, world.service.role = world.api(world.service), "manager"
    save_account(world.service, teams=world.service.own_teams, by=world.admin, now=timezone.now())
    assert api.get("reviews/").status_code == 401
