"""The order of the queue, and claims."""

import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from langgraph.types import interrupt

from reviews import gate
from reviews.domain.errors import ClaimLost, NotAllowed
from reviews.models import QUEUE_ORDER, Claim, Decision, Review
from reviews.queue import assign, claim, discuss
from reviews.queue.decide import decide
from reviews.queue.queries.queue import QueueFilter, claimable, queue
from reviews.scheduler.sweep import sweep
from tests.graphs.outside import chain
from tests.world import at_once, refund_thread


def rated(world, title, risk, due_in):
    world.host("rated", chain(("ask", lambda s: {"log": [gate.ask(s["text"], question="?", risk=s["log"][0]).value]})))
    review = world.review(world.start("rated", {"text": title, "log": [risk]}))
    Review.objects.filter(pk=review.pk).update(due_at=timezone.now() + timedelta(minutes=due_in))


def many(world, threads, each):
    def ask(state):
        calls = [{"name": "act", "args": {"n": n}} for n in range(each)]
        terms = [{"action_name": "act", "allowed_decisions": ["approve"]}]
        return {"log": interrupt({"action_requests": calls, "review_configs": terms})["decisions"]}

    world.host("many", chain(ask))
    return [world.start("many") for _ in range(threads)]


def test_overdue_and_nearly_due_come_first_then_risk_then_deadline(world):
    for title, risk, due_in in [
        ("5 low", "low", 100),
        ("4 high, later", "high", 300),
        ("2 nearly due", "low", 30),
        ("3 high, sooner", "high", 200),
        ("1 overdue", "low", -5),
    ]:
        rated(world, title, risk, due_in)
    sweep(now=timezone.now())
    taken = [claim.claim_next(by=world.reviewer, now=timezone.now()) for _ in range(6)]
    assert [held and held.review.title[0] for held in taken] == [*"12345", None]


def test_the_queue_is_read_from_an_index_without_sorting(world):
    many(world, 1, 20)
    with connection.cursor() as cursor:
        cursor.execute("SET enable_sort = off")
        plan = claimable(world.reviewer, timezone.now())[:1].explain()
        cursor.execute("RESET enable_sort")
    assert "review_queue" in plan or "review_team_queue" in plan
    assert "Sort" not in plan


def steps_of(plan):
    yield plan
    for step in plan.get("Plans", []):
        yield from steps_of(step)


def test_finding_the_next_review_reads_the_held_claims_once_and_not_once_for_each(world):
    many(world, 1, 41)
    now, (*held, free) = timezone.now(), Review.objects.order_by(*QUEUE_ORDER)
    terms = {"person": world.reviewer, "claimed_at": now, "expires_at": now + timedelta(minutes=5)}
    # PostgreSQL last looked when every claim had ended, so it expects none to be live.
    Claim.objects.bulk_create(Claim(review=held[n % 40], ended_at=now, **terms) for n in range(2000))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE reviews_claim, reviews_review")
    Claim.objects.bulk_create(Claim(review=review, **terms) for review in held)

    top = claimable(world.reviewer, now)[:1]
    steps = list(steps_of(json.loads(top.explain(format="json", analyze=True))[0]["Plan"]))
    compared = sum(step.get("Rows Removed by Join Filter", 0) * step["Actual Loops"] for step in steps)
    read = sum(
        (step["Actual Rows"] + step.get("Rows Removed by Filter", 0)) * step["Actual Loops"]
        for step in steps
        if step.get("Index Name") in ("claim_expiry", "one_live_claim")
    )
    assert list(top) == [free]
    assert compared + read <= 2 * len(held)


@pytest.mark.slow
def test_twenty_reviewers_drain_five_hundred_reviews_with_no_double_claim_or_decision(world):
    threads = many(world, 50, 10)
    people = [world.person(f"person{number}") for number in range(20)]

    def drain(person):
        done = []
        while held := claim.claim_next(by=person, now=timezone.now()):
            submission = world.submission(held.review, "approve")
            decide(review_id=held.review_id, token=held.token, submission=submission, by=person, now=timezone.now())
            done.append(held.review_id)
        return done

    shares = at_once(*[lambda person=person: drain(person) for person in people])
    world.work()

    decided = [review_id for share in shares for review_id in share]
    assert (len(decided), len(set(decided)), Claim.objects.count(), Decision.objects.count()) == (500,) * 4
    assert all(shares)
    assert {len(world.work(thread).values["log"]) for thread in threads} == {10}


def test_of_many_claims_on_one_review_one_wins(world):
    review = world.review(world.start("question"))
    people = [world.person(f"person{number}") for number in range(8)]
    results = at_once(*[lambda person=person: world.claim(review, person) for person in people])
    assert sorted(type(result).__name__ for result in results) == ["Claim"] + ["Conflict"] * 7


def test_a_claim_lasts_while_renewed_and_no_longer(world):
    review = world.review(world.start("question"))
    held, start = world.claim(review), timezone.now()

    claim.renew(review_id=review.pk, token=held.token, by=world.reviewer, now=start + timedelta(minutes=9))
    assert claim.claim_next(by=world.other_reviewer, now=start + timedelta(minutes=18)) is None
    with pytest.raises(ClaimLost):
        claim.renew(review_id=review.pk, token=held.token, by=world.reviewer, now=start + timedelta(minutes=20))
    assert claim.claim_next(by=world.other_reviewer, now=start + timedelta(minutes=20)).review == review


def test_a_skipped_review_is_passed_over_only_for_whoever_skipped_it(world):
    review, now = world.review(world.start("question")), timezone.now()
    claim.release(review_id=review.pk, token=world.claim(review).token, skip=True, by=world.reviewer, now=now)
    assert not claimable(world.reviewer, now).exists()
    assert claimable(world.other_reviewer, now).get() == claimable(world.reviewer, now + timedelta(hours=2)).get()


def test_whoever_requested_an_action_cannot_claim_it(world):
    review = world.review(world.start("question", requested_by=world.reviewer))
    assert claim.claim_next(by=world.reviewer, now=timezone.now()) is None
    with pytest.raises(NotAllowed, match="requested this action"):
        world.claim(review)
    assert world.claim(review, world.other_reviewer).review == review


def test_an_escalated_review_is_for_managers_until_one_reassigns_it(world):
    review, now = world.review(world.start("question")), timezone.now()
    assign.escalate(review_id=review.pk, token=world.claim(review).token, message="Unsure", by=world.reviewer, now=now)
    assert [claimable(person, now).exists() for person in (world.other_reviewer, world.manager)] == [
        False,
        True,
    ]

    assign.reassign(review_id=review.pk, to=world.other_reviewer, message="Yours", by=world.manager, now=now)
    assert [claimable(person, now).exists() for person in (world.reviewer, world.other_reviewer)] == [
        False,
        True,
    ]


def test_a_decision_without_the_live_claim_is_refused_and_the_draft_is_kept(world):
    review = world.review(world.start("question"))
    token, browser = world.claim(review).token, world.browser(world.reviewer)
    Claim.objects.update(expires_at=timezone.now())
    form = {"claim": token, "intent": "decide", "message.respond": "My careful answer"}
    form |= {f"checklist.{check.id}": "yes" for check in review.snapshot.checklist}

    refused = browser.post(f"/reviews/{review.pk}/submit/", form)

    assert (refused.status_code, Decision.objects.count()) == (409, 0)
    assert "My careful answer" in browser.post(f"/reviews/{review.pk}/claim/", follow=True).text


@pytest.mark.parametrize(
    ("search", "found"),
    [("4471", 1), ("cus-0000001", 1), ("imogen tarr", 1), ("duplicate", 2), ("4471 4488", 0), ("'&|!:*", 0), ("{}", 1)],
)
def test_search_finds_reviews_by_reference_customer_and_text(bank, search, found):
    review = bank.review(refund_thread(bank))
    refund_thread(bank, "Charged twice on invoice 4488", "CUS-0000002")
    assert queue(bank.reviewer, QueueFilter(search=search.format(review))).count() == found


def test_the_queue_page_costs_the_same_queries_however_long_it_is(world):
    browser, counts = world.browser(world.reviewer), []
    for size in (1, 60):
        many(world, 1, size)
        with CaptureQueriesContext(connection) as queries:
            assert browser.get("/queue/").status_code == 200
        # Reads only: noting that the reader is active is a write, now and then.
        counts.append(sum(query["sql"].startswith("SELECT") for query in queries))
    assert counts[0] == counts[1]


def test_the_review_page_costs_the_same_queries_however_many_have_commented(bank):
    review, browser, counts = bank.review(refund_thread(bank)), bank.browser(bank.reviewer), []
    bank.claim(review)
    for names in (["first"], [f"later-{number}" for number in range(8)]):
        for name in names:
            colleague = bank.person(name, teams=[review.team.name])
            discuss.comment(review_id=review.pk, message=f"Seen by {name}", by=colleague, now=timezone.now())
        with CaptureQueriesContext(connection) as queries:
            assert f"Seen by {names[-1]}" in browser.get(review.get_absolute_url()).text
        counts.append(sum(query["sql"].startswith("SELECT") for query in queries))
    assert counts[0] == counts[1]
