"""Asking, mentioning, attaching and holding."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from reviews.domain.errors import Invalid, NotAllowed, NotVisible
from reviews.domain.files import MAX_FILE_BYTES
from reviews.models import Claim, Enquiry, Notification, OnHold, StoredFile
from reviews.queue import assign, discuss
from reviews.queue.hold import put_on_hold
from reviews.queue.queries.queue import QueueFilter, queue
from reviews.scheduler.sweep import sweep

from ..audits import erase, unzipped
from ..graphs.desk import PDF, paying
from ..payer import ask_to_pay, fresh, host_payer, set_policy
from ..probing import claim_next, payer_probes, set_team
from ..tabs import Tab


@pytest.fixture
def requester(world):
    host_payer(world)
    return world.person("buyer", teams=["Purchasing"])


def holding(world, review):
    world.claim(review)
    return Tab(world, world.reviewer, review.get_absolute_url())


def for_you(person):
    return list(queue(fresh(person), QueueFilter(for_you=True)))


def hold(world, review, until, *, now):
    token = world.claim(review).token
    return put_on_hold(
        review_id=review.pk, token=token, until=until, message="Ringing them", by=world.reviewer, now=now
    )


def test_the_requester_answers_without_being_able_to_open_the_review_and_the_case_stays_the_askers(world, requester):
    review = ask_to_pay(world, "5.00", requested_by=requester)
    holding(world, review).fill({"note_ask_whom": requester.pk, "note_ask": "Is Acme’s account new?"}).press(
        "Send the q"
    )
    sweep(now=timezone.now() + timedelta(minutes=11))
    assert (fresh(review).assignee, claim_next(world.other_reviewer)) == (world.reviewer, None)

    note = Notification.objects.get(person=requester)
    assert "Acme" not in note.text
    tab = Tab(world, requester, note.path)
    assert ("Is Acme’s account new?" in tab.text, tab.browser.get(review.get_absolute_url()).status_code) == (True, 404)
    tab.fill({"message": "No, the same"}).press("Send your answer")
    assert fresh(note).read_at
    assert Notification.objects.get(person=world.reviewer).text == f"buyer has answered you about {review}."
    assert "No, the same" in Tab(world, world.reviewer, review.get_absolute_url()).text
    with pytest.raises(NotVisible):
        discuss.answer(enquiry_id=Enquiry.objects.get().pk, message="Yes", by=world.manager, now=timezone.now())


def test_only_the_team_and_the_requester_can_be_asked_or_mentioned(world, requester):
    review = ask_to_pay(world, "5.00")
    colleague, auditor = world.other_reviewer, world.auditor
    tab = holding(world, review)
    for outsider in (requester, auditor):
        assert tab.fill({"note_ask_whom": outsider.pk, "note_ask": "Well?"}).press("Send the question").status == 400
    tab.fill({"note_comment": "@buyer @auditor1 a@reviewer2 and thanks, @Reviewer2."}).press("Post comment")
    assert "it did not reach @buyer or @auditor1." in tab.text
    assert [each.person for each in Notification.objects.all()] == [colleague]
    assert (for_you(colleague), for_you(world.manager)) == ([review], [])

    discuss.comment(review_id=review.pk, message="Seen", by=colleague, now=timezone.now())
    assert for_you(colleague) == []


def test_a_comments_file_is_served_packed_and_erased_and_one_too_large_loses_no_words(world, requester):
    review = ask_to_pay(world, "5.00")
    browser = world.browser(world.reviewer)

    def post(content):
        form = {"intent": "comment", "note_comment": "Their letter", "file": SimpleUploadedFile("letter.pdf", content)}
        return browser.post(f"/reviews/{review.pk}/submit/", form, follow=True)

    refused = post(b"x" * (MAX_FILE_BYTES + 1))
    assert (refused.status_code, "limit is 25 MB" in refused.text, ">Their letter<" in refused.text) == (
        400,
        True,
        True,
    )
    assert "letter.pdf</a>" in post(PDF).text
    digest = StoredFile.objects.get().pk
    assert browser.get(f"/reviews/{review.pk}/files/{digest}/download/").content == PDF
    assert f"attachments/{digest}.pdf" in unzipped(world.api(world.auditor).get("audit-pack/", everything="true"))
    world.decide(review, "reject")
    erase(fresh(review.pause.thread))
    assert not StoredFile.objects.exists()


def test_a_held_turn_leaves_claim_next_until_someone_replies_and_managers_see_why(world):
    world.host("desk", paying())
    payment, email = world.open_reviews(world.start("desk", {"messages": ["go"]}))
    tab = Tab(world, world.reviewer, "/queue/").press("Claim next")
    assert "Choose how long." in tab.fill({"note_hold": "Ringing the supplier"}).press("Hold it").text
    tab.fill({"note_hold_for": "Until someone replies"}).press("Hold it")
    assert (claim_next(world.reviewer), claim_next(world.other_reviewer)) == (None, None)
    assert (tab.browser.get("/queue/").context["figures"].waiting, set(for_you(world.reviewer))) == (
        0,
        {payment, email},
    )
    assert "Ringing the supplier" in world.browser(world.manager).get("/console/").text

    discuss.comment(review_id=email.pk, message="A note to myself", by=world.reviewer, now=timezone.now())
    assert OnHold.objects.count() == 2
    discuss.comment(review_id=email.pk, message="They confirm", by=world.manager, now=timezone.now())
    assert (OnHold.objects.count(), claim_next(world.other_reviewer)) == (0, None)
    assert claim_next(world.reviewer).review == payment


@pytest.mark.parametrize("stops", [False, True])
def test_the_policy_says_whether_a_hold_stops_the_deadline(world, requester, stops):
    set_policy(world, "payer", hold_stops_deadline=stops, approval_minutes=60)
    review = ask_to_pay(world, "5.00")
    now, day = timezone.now(), timedelta(days=1)
    hold(world, review, now + day, now=now)
    for hours in (4, 5, 6):
        sweep(now=now + timedelta(hours=hours, minutes=1))
    assert (bool(fresh(review).escalated_at), OnHold.objects.exists()) == (not stops, stops)

    sweep(now=now + day + timedelta(minutes=1))
    moved = fresh(review).due_at - review.due_at
    assert (round(moved / day, 3), OnHold.objects.exists()) == (int(stops), False)
    assert Notification.objects.filter(text__contains="is off hold").exists() == stops


@pytest.mark.parametrize("way", ["claim", "reassign"])
def test_a_hold_that_ends_early_gives_back_only_the_time_that_it_lasted(world, requester, time_machine, way):
    set_policy(world, "payer", hold_stops_deadline=True)
    review = ask_to_pay(world, "5.00")
    now = timezone.now()
    hold(world, review, now + timedelta(days=7), now=now)
    time_machine.move_to(later := now + timedelta(hours=2), tick=False)
    if way == "claim":
        world.claim(review)
    else:
        assign.reassign(review_id=review.pk, to=world.other_reviewer, message="Yours", by=world.manager, now=later)
    after = fresh(review)
    gaps = (after.due_at - review.due_at, after.escalation_step_at - review.escalation_step_at)
    assert ([round(gap.total_seconds()) for gap in gaps], OnHold.objects.count()) == ([7200, 7200], 0)


def test_holds_are_no_way_round_claim_next_only(world, requester):
    reviews, now = [ask_to_pay(world, "5.00") for _ in range(4)], timezone.now()
    for review in reviews[:3]:
        hold(world, review, None, now=now)
    token = world.claim(reviews[3]).token
    set_team(claim_next_only=True)
    with pytest.raises(NotAllowed, match="3 cases on hold"):
        put_on_hold(review_id=reviews[3].pk, token=token, until=None, message="Hard", by=fresh(world.reviewer), now=now)


@pytest.mark.parametrize("days", [-1, 31])
def test_a_hold_ends_within_thirty_days(world, requester, days):
    with pytest.raises(Invalid, match="within the next 30 days"):
        hold(world, ask_to_pay(world, "5.00"), timezone.now() + timedelta(days=days), now=timezone.now())


@pytest.mark.parametrize("button", ["Send the question", "Hold it", "Post comment"])
def test_calling_anyone_to_a_probe_ends_it_and_tells_nobody(world, requester, button):
    payer_probes(world, 1)
    ask_to_pay(world, "5.00")
    set_team(probe_percent=100)
    probe = claim_next(world.reviewer).review
    typed = {"note_ask_whom": world.other_reviewer.pk, "note_ask": "Well?", "note_comment": "@reviewer2 well?"}
    tab = Tab(world, world.reviewer, probe.get_absolute_url())
    tab.fill(typed | {"note_hold": "Lunch", "note_hold_for": "For 1 hour"}).press(button)
    assert (fresh(probe).probe.score, "This was a probe" in tab.text) == ("left", True)
    assert [rows.count() for rows in (Notification.objects, OnHold.objects, Claim.objects.filter(ended_at=None))] == [
        0
    ] * 3
