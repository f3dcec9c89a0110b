"""The calls of one turn: on one page, claimed together, and each decided by itself."""

import pytest
from django.utils import timezone

from reviews.models import Claim, Decision, Review, Team
from reviews.queue import claim

from ..graphs.desk import paying, send_email, stock_agent
from ..payer import fresh, rule, set_limit, set_policy
from ..probing import set_team
from ..tabs import Tab
from ..world import at_once, tool_results

MODES = pytest.mark.parametrize("mode", ["batched", "per_call"])


def turn(world, *rules, mode="batched", **policy):
    world.host("desk", paying(mode=mode))
    if rules or policy:
        set_policy(world, "desk", *rules, **policy)
    thread = world.start("desk", {"messages": ["go"]})
    return world.review(thread, "Pay"), world.review(thread, "email")


def claimed(world, review):
    return Tab(world, fresh(world.reviewer), review.get_absolute_url()).press("Claim this review")


def yes(review):
    return {f"checklist.{check.id}": "yes" for check in review.snapshot.checklist}


def held_by(person):
    return {each.review for each in Claim.objects.filter(person=person, ended_at=None)}


@MODES
def test_claim_next_takes_both_and_one_form_gives_each_its_own_decision_and_receipt(world, mode):
    payment, email = turn(world, mode=mode)
    tab = Tab(world, world.reviewer, "/queue/").press("Claim next")
    assert held_by(world.reviewer) == {payment, email}
    assert [tab.text.count(words) for words in ("Get order · PO-118", payment.snapshot.checklist[0].text)] == [1, 1]

    tab.fill(yes(payment) | {"type": "reject", "message.reject": "New IBAN", f"{email}/type": "approve"})
    tab.press("Send these decisions and stay here")
    decisions = [review.decisions.get() for review in (payment, email)]
    assert [(each.type, each.receipt.review) for each in decisions] == [("reject", payment), ("approve", email)]
    assert list(decisions[1].submission.checklist.values()) == ["yes", "yes"]
    results = tool_results(world.work(payment.pause.thread))[1:]
    assert ("New IBAN" in results[0], results[1]) == (True, "Delivered to accounts@brightwater.example")


def test_a_fault_in_one_call_sends_neither_and_keeps_both_drafts(world):
    payment, email = turn(world)
    tab = claimed(world, payment).fill({"type": "reject", "message.reject": "New IBAN", f"{email}/type": "reject"})
    tab.press("Reject both and claim next")
    assert (tab.status, Decision.objects.count()) == (400, 0)
    assert f'<a href="#{email}/message.reject">2. Send email: Write a message' in tab.text
    from_the_other = Tab(world, world.reviewer, email.get_absolute_url())
    assert (from_the_other.value("type"), from_the_other.value(f"{payment}/message.reject")) == ("reject", "New IBAN")


def test_a_refusal_by_policy_of_the_second_call_undoes_the_first(world):
    payment, email = turn(world, rule("deny", "action is send_email", "argument to is x@evil.example"))
    tab = claimed(world, payment).fill(yes(payment) | {"type": "approve", f"{email}/type": "edit"})
    tab.fill({f"{email}/args.to": "x@evil.example", f"{email}/message.edit": "Theirs"}).press("and stay here")
    assert (tab.status, Decision.objects.count(), fresh(payment).pause.status) == (403, 0, "waiting")


def test_a_shared_no_blocks_each_approval_and_a_call_can_be_left_for_later(world):
    payment, email = turn(world)
    check = next(iter(yes(payment)))
    tab = claimed(world, payment).fill(yes(payment) | {check: "no", "type": "reject", "message.reject": "No"})
    assert "so this cannot be approved" in tab.fill({f"{email}/type": "approve"}).press("and stay here").text
    assert f"You still hold {email}" in tab.fill({f"{email}/type": "none"}).press("and stay here").text
    tab.fill(yes(email) | {"type": "approve"}).press("Approve only")
    assert [fresh(review).result for review in (payment, email)] == ["reject", "approve"]


@MODES
def test_another_teams_call_is_shown_and_cannot_be_decided(world, mode):
    outsider = world.second_teams_manager
    payment, email = turn(world, rule("review", "action is send_email", team="Far"), mode=mode)
    held = world.claim(email, outsider)
    Tab(world, outsider, email.get_absolute_url()).fill({"note_comment": "Far’s own note"}).press("Post comment")
    tab = claimed(world, payment)
    assert held_by(world.reviewer) == {payment}
    assert ("BG-2207 is paid" in tab.text, "This one is for Far to decide." in tab.text) == (True, True)
    assert (str(email.pk) in tab.text, "own note" in tab.text) == (False, False)

    forged = {f"{email}/claim": held.token, f"{email}/type": "approve", "intent": "decide", "type": "approve"}
    reply = tab.post(f"/reviews/{payment.pk}/submit/", [*tab.body("decision"), *(forged | yes(payment)).items()])
    assert (reply.status_code, Decision.objects.count()) == (409, 0)


def test_choosing_a_call_does_not_claim_one_of_a_claim_next_only_team(world):
    world.reviewer.teams.add(*world.second_teams_manager.team_ids)
    Team.objects.filter(name="Far").update(claim_next_only=True)
    _, email = turn(world, rule("review", "action is pay_invoice", team="Far"))
    claimed(world, email)
    assert held_by(world.reviewer) == {email}


def test_only_what_is_within_ones_limit_and_daily_cap_is_claimed_with_it(world):
    amounts = [{"action": "pay_invoice", "argument": "total_eur", "currency": "GBP"}]
    payment, email = turn(world, amounts=amounts)
    set_limit(world.reviewer, 100)
    assert "is over reviewer1’s limit" in claimed(world, email).text
    assert held_by(world.reviewer) == {email}

    second, _ = turn(world)
    set_limit(world.other_reviewer, 9000)
    set_team(daily_cap=1)
    claim.claim_turn(review_id=second.pk, by=fresh(world.other_reviewer), now=timezone.now())
    assert (held_by(world.other_reviewer), fresh(payment).status) == ({second}, "open")


@pytest.mark.parametrize("button", ["Release", "Send to a manager", "Stand down from"])
def test_letting_go_lets_go_of_all(world, button):
    payment, _ = turn(world)
    claimed(world, payment).fill({"note_stand_down": "My cousin’s firm"}).press(button)
    assert held_by(world.reviewer) == set()


def test_working_on_the_page_renews_every_claim_and_a_second_tab_is_given_the_new_ones(world):
    payment, email = turn(world)
    first = claimed(world, payment)
    Tab(world, world.reviewer, payment.get_absolute_url()).press("Release")
    claimed(world, payment)
    first.fill(yes(payment) | {"type": "approve"}).press("and stay here")
    assert (
        first.status,
        "perhaps in another tab" in first.text,
        "token" in first.text.partition("<main")[2][:3000],
    ) == (409, True, False)

    tokens = first.browser.get(f"/reviews/{payment.pk}/pulse/").json()["claims"]
    assert tokens.keys() == {"claim", f"{email}/claim"}
    first.browser.post(f"/reviews/{payment.pk}/pulse/", {"claim": tokens["claim"]})
    assert len({each.expires_at for each in Claim.objects.filter(ended_at=None)}) == 1


@MODES
def test_two_people_claiming_a_turn_at_once_never_share_a_call(world, mode):
    reviews = turn(world, mode=mode)
    people = world.reviewer, world.other_reviewer
    at_once(
        *(
            lambda r=r, p=p: claim.claim_turn(review_id=r.pk, by=p, now=timezone.now())
            for r, p in zip(reviews, people, strict=True)
        )
    )
    assert sorted(each.review.number for each in Claim.objects.filter(ended_at=None)) == [
        each.number for each in reviews
    ]


def test_a_long_turn_is_claimed_a_page_at_a_time(world):
    calls = [
        ("send_email", {"to": f"{number}@shop.example", "subject": "Sale", "body": "Now on"}) for number in range(12)
    ]
    world.host("mailer", stock_agent([send_email], [calls], reviewed=["send_email"]))
    world.start("mailer", {"messages": ["go"]})
    tab = Tab(world, world.reviewer, "/queue/").press("Claim next")
    assert (len(held_by(world.reviewer)), "12 actions, of which 10 here" in tab.text) == (10, True)


def test_a_saved_reply_is_the_reason_that_the_agent_receives(world):
    payment, email = turn(world)
    editor, late = (Tab(world, world.manager, "/console/replies/") for _ in range(2))
    editor.fill({"replies": "The bank details differ.\r\n\r\n Nothing was paid. "}).press("Save")
    assert Team.objects.get().saved_replies == ["The bank details differ.", "Nothing was paid."]
    assert (late.fill({"replies": "Mine"}).press("Save").status, late.value("replies")) == (409, "Mine")

    tab = claimed(world, payment).fill({"type": "reject", "reply.reject": "The bank details differ."})
    tab.fill(
        {f"{email}/type": "reject", f"{email}/reply.reject": "Nothing was paid.", f"{email}/message.reject": "Wait"}
    )
    tab.press("Reject both and claim next")
    messages = [each.decisions.get().submission.message for each in Review.objects.order_by("number")]
    assert messages == ["The bank details differ.", "Nothing was paid.\nWait"]
