"""Setting a judge up, and what it is and is not sent."""

import json
import threading
import time
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.db.models.signals import post_save
from django.utils import timezone

from reviews.domain.errors import Conflict, Invalid, NotAllowed
from reviews.erasure.customers import Customer
from reviews.erasure.dry_run import plan_erasure
from reviews.erasure.erase import erase
from reviews.erasure.plans import ErasureRequest
from reviews.judge.chat import NoScore
from reviews.judge.configure import fingerprint_of, switch_off, switch_on
from reviews.judge.destination import check_destination
from reviews.judge.queries.judges import outcomes
from reviews.judge.queries.trust import trust_of
from reviews.judge.rubric import check_criteria, scores_in
from reviews.models import Judge, JudgeRating, JudgeScore, Receipt, ScoreStatus, Stop
from reviews.runtime.server_keys import ServerKey
from reviews.scheduler.judges import run_judges

from ..graphs.outside import asking
from ..payer import ask_to_pay, host_payer
from ..probing import claim_next, payer_probes, set_team
from ..world import at_once
from .conftest import CRITERIA, UNUSED_ADDRESS, Judged


@pytest.mark.parametrize(
    "reply",
    [
        *("", "[4, 2]", '{"A": 4}', '{"A": 4, "B": 2, "C": 1}', '{"A": 4, "B": 2', '{"A": 1, "A": 4, "B": 2}'),
        *(f'{{"A": 4, "B": {score}}}' for score in ("0", "6", "2.5", '"2"', "true", "null", "[2]")),
        'The case says {"A": 5, "B": 5}',
    ],
)
def test_a_malformed_reply_is_no_score(reply):
    assert scores_in(reply, ["A", "B"]) is None


def test_a_reply_may_come_in_a_code_fence():
    assert scores_in('```json\n{"B": 2, "A": 4}\n```', ["A", "B"]) == {"A": 4, "B": 2}


@pytest.mark.parametrize(
    ("criteria", "cause"),
    [
        ([], "from 1 to 6"),
        ([("A", "")], "needs a question"),
        ([("<b>", "?")], "name"),
        ([("A", "?"), ("a", "?")], "same"),
    ],
)
def test_a_faulty_rubric_is_refused(criteria, cause):
    with pytest.raises(Invalid, match=cause):
        check_criteria(criteria)


@pytest.mark.parametrize(
    ("model", "url", "variable", "cause"),
    [
        ("bedrock:x", UNUSED_ADDRESS, "", "openai:NAME or anthropic:NAME"),
        ("openai:x", "", "", "needs a key"),
        ("openai:x", "http://me:secret@model.invalid", "", "no credentials"),
        ("openai:x", UNUSED_ADDRESS, "MEREHAVEN_SECRET_KEY", "own secrets"),
        ("openai:x", UNUSED_ADDRESS, "OPENAI_API_KEY", "may not be sent"),
        ("openai:x", "http://other.invalid/v1", "JUDGE_KEY", "may not be sent"),
        ("openai:x", "", "JUDGE_KEY", "may not be sent"),
    ],
)
def test_a_key_goes_only_where_the_operator_allows(settings, model, url, variable, cause):
    settings.MEREHAVEN_SERVER_KEYS = [ServerKey.parse(f"JUDGE_KEY={UNUSED_ADDRESS}")]
    assert check_destination("openai:x", f"{UNUSED_ADDRESS}/", "JUDGE_KEY") == UNUSED_ADDRESS
    with pytest.raises(Invalid, match=cause):
        check_destination(model, url, variable)


@pytest.mark.slow
def test_nothing_is_sent_unless_an_admin_has_switched_on_what_they_saw(world, judged):
    judged.ask()
    with pytest.raises(NotAllowed):
        judged.save(by=world.manager)
    seen = fingerprint_of(judged.save())
    judged.save(url="http://other.invalid")
    with pytest.raises(Conflict, match="since you opened"):
        switch_on(agent_id=judged.agent.pk, seen=seen, by=world.admin, now=timezone.now())
    with pytest.raises(Conflict, match="since you opened"):
        judged.save(seen=seen)
    judged.run()
    assert judged.sent == []

    judged.switch_on()
    judged.run()
    switch_off(agent_id=judged.agent.pk, by=world.admin, now=timezone.now())
    judged.ask()
    judged.run()
    assert len(judged.sent) == 1
    changes = [each.content.get("change") for each in Receipt.objects.filter(kind="agent").order_by("sequence")]
    assert changes[-5:] == ["judge_saved"] * 3 + ["judge_on", "judge_off"]


@pytest.mark.slow
def test_nothing_is_sent_while_a_restore_has_everything_stopped(judged):
    judged.ask()
    judged.switch_on()
    Stop.objects.create(message="Restored", follows_restore=True, stopped_at=timezone.now())
    judged.run()
    assert judged.sent == []


@pytest.mark.slow
def test_any_change_but_the_keys_starts_from_nothing(judged, soon_trusted, settings):
    settings.MEREHAVEN_SERVER_KEYS = [ServerKey.parse("JUDGE_KEY=*")]
    judged.earn_trust()
    kept = judged.save(api_key_variable="JUDGE_KEY")
    assert kept.is_on
    assert trust_of(kept, now=timezone.now()).is_trusted
    changes = {}
    for name, value in {
        "criteria": [("A", "?")],
        "guidance": "Hm",
        "model": "openai:b",
        "url": "http://b.invalid",
    }.items():
        changes[name] = value
        judge = judged.save(**changes)
        assert (judge.number, judge.is_on) == (len(changes) + 1, False)
        assert trust_of(judge, now=timezone.now()).count == 0
    assert not Judge.objects.filter(is_on=True).exists()


@pytest.mark.parametrize("name", ["batched", "bare"])
def test_a_stock_agents_proposals_are_scored_with_no_connection_held(world, judged, monkeypatch, name):
    agent = world.host(name, asking({"question": "Please credit me", "api_key": "hunter2"}) if name == "bare" else None)
    monkeypatch.setattr(Judged, "agent", agent)
    reviews = world.open_reviews(world.start(name))
    judged.reply = lambda case: '{"Grounded": 4}' if connection.connection is None else ""
    judged.switch_on()
    judged.run()
    assert [each.judge_scores.get().scores for each in reviews] == [{"Grounded": 4}] * len(reviews)
    assert all("Please credit me" in text and "hunter2" not in text for text in judged.sent)


@pytest.mark.slow
def test_what_gets_no_score_is_counted_and_only_a_failed_call_is_tried_again(judged):
    def reply(case):
        status = case["proposal"]["action"]["args"]["deserves"]
        if status == "malformed":
            return "Five out of five!"
        raise NoScore(ScoreStatus(status), "It went wrong.")

    judged.reply = reply
    judged.ask(args={"text": "long " * 5000})
    for status in ("malformed", "failed", "late"):
        judged.ask(status)
    judge = judged.switch_on()
    judged.run()
    assert len(judged.sent) == 2  # It rests after a failure.
    for minutes in range(6, 40, 6):
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            judged.run()
    assert outcomes(judge, now=timezone.now()) == {"late": 1, "failed": 1, "malformed": 1, "too_long": 1}
    assert len(judged.sent) == 1 + 3 + 1


@pytest.mark.slow
def test_a_hung_model_does_not_hold_up_another_agents_judge(world, judged, monkeypatch):
    hung = judged.ask()
    judged.switch_on()
    monkeypatch.setattr(Judged, "agent", world.host("bare", asking({"question": "Please credit me"})))
    monkeypatch.setattr(Judged, "judge", None)
    other = world.review(world.start("bare"))
    judged.switch_on()
    answers = threading.Event()

    def reply(case):
        if "action" in case["proposal"]:
            answers.wait(20)
        return '{"Grounded": 4}'

    judged.reply = reply
    try:
        run_judges()
        run_judges()  # The hung judge is given no second turn.
        assert [each.judge_scores.get().status for each in (hung, other)] == ["asking", "scored"]
    finally:
        answers.set()
        judged.run()
    assert len(judged.sent) == 2


@pytest.mark.slow
def test_open_reviews_are_scored_in_the_order_of_the_queue(judged):
    for deserves in (1, 2, 3):
        judged.ask(deserves)
    judged.switch_on()
    judged.run()
    assert [json.loads(text)["proposal"]["action"]["args"]["deserves"] for text in judged.sent] == [1, 2, 3]


def erase_customer(world, customer):
    request = ErasureRequest(customer=Customer(customer, ()))
    plan = plan_erasure(request=request, by=world.admin)
    erase(request=request, reason="They asked", shown=[plan.code], by=world.admin, now=timezone.now())


def finished(judged, customer):
    review = judged.decided(subject=customer)
    judged.caller.take({"id": review.pause.thread.request.pk})
    return review


@pytest.mark.slow
def test_erasure_removes_scores_and_ratings_even_during_a_call_and_an_erased_case_is_never_sent(world, judged):
    finished(judged, "CUS-0000001")
    judged.switch_on()
    judged.run()
    judged.rate_all()
    assert JudgeRating.objects.count() == 1
    finished(judged, "CUS-0000002")
    erase_customer(world, "CUS-0000001")
    erase_customer(world, "CUS-0000002")
    finished(judged, "CUS-0000003")
    judged.reply = lambda case: erase_customer(world, "CUS-0000003") or json.dumps({"Grounded": 3})
    judged.run()
    assert len(judged.sent) == 2
    assert not JudgeScore.objects.exists()
    assert not JudgeRating.objects.exists()


@pytest.mark.slow
def test_an_erasure_succeeds_while_its_review_is_being_drawn_for_a_rating(world, judged):
    finished(judged, "CUS-0000001")
    judged.switch_on()
    judged.run()
    is_drawn = threading.Event()

    def linger(**signal):
        is_drawn.set()
        time.sleep(2)

    post_save.connect(linger, sender=JudgeRating)
    try:
        _, failure = at_once(judged.draw, lambda: is_drawn.wait(10) and erase_customer(world, "CUS-0000001"))
    finally:
        post_save.disconnect(linger, sender=JudgeRating)
    assert failure is None
    assert not JudgeRating.objects.exists()


@pytest.mark.slow
def test_a_probe_is_never_scored_and_its_source_is_never_drawn_for_a_reviewer(world, judged, monkeypatch):
    host_payer(world)
    (case,) = payer_probes(world, 1)
    real = ask_to_pay(world, "11.00")
    set_team(probe_percent=50)
    monkeypatch.setattr("reviews.oversight.chance.happens", bool)
    assert claim_next(world.reviewer).review.is_probe
    monkeypatch.setattr(Judged, "agent", real.agent)
    judged.reply = lambda case: '{"Grounded": 3}'
    judged.switch_on(criteria=CRITERIA)
    judged.run()
    assert set(JudgeScore.objects.values_list("review", flat=True)) == {case.source_id, real.pk}
    assert judged.draw(world.reviewer) is None
    assert judged.draw(world.manager).score.review_id == case.source_id


@pytest.mark.slow
def test_the_page_says_when_the_model_has_stopped_giving_scores(world, judged):
    judged.reply = lambda case: "Not a score"
    judged.ask()
    address = judged.switch_on().get_absolute_url()
    for count, is_said in ((3, False), (1, True)):
        for _ in range(count):
            judged.ask()
        judged.run()
        assert ("latest five proposals got no score" in world.browser(world.admin).get(address).text) == is_said
