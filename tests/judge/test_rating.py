"""People's ratings, and the pages."""

from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviews.domain.errors import Conflict, Invalid, NotAllowed, NotVisible
from reviews.judge.queries.trust import trust_of
from reviews.judge.rate import rate
from reviews.models import Judge, JudgeRating, Receipt

from ..payer import set_policy
from .conftest import deserved, score_rule


@pytest.mark.slow
def test_a_backlog_of_open_reviews_does_not_crowd_out_those_to_rate(judged, monkeypatch):
    monkeypatch.setattr("reviews.judge.queries.ratings._DRAWN_FROM", 1)
    closed = judged.decided()
    judged.switch_on()
    judged.run()
    judged.ask()
    judged.run()
    assert judged.draw().score.review == closed


@pytest.mark.slow
def test_a_person_rates_only_the_closed_review_that_was_drawn_for_them(world, judged):
    closed = {judged.decided(), judged.decided()}
    judged.ask()
    judged.switch_on()
    judged.run()
    drawn = judged.draw()
    assert judged.draw() == drawn
    assert {drawn.score.review, judged.draw(world.manager).score.review} == closed
    assert judged.draw(world.other_reviewer) is None
    assert judged.draw(world.person("outside", "admin", teams=["Far"])) is None

    def give(ratings, by):
        rate(rating_id=drawn.pk, ratings=ratings, by=by, now=timezone.now())

    for error, score, by in (
        (Invalid, 6, world.reviewer),
        (NotVisible, 3, world.manager),
        (NotAllowed, 3, world.auditor),
    ):
        with pytest.raises(error):
            give({"Grounded": score}, by)
    give({"Grounded": 3}, world.reviewer)
    with pytest.raises(Conflict, match="final"):
        give({"Grounded": 4}, world.reviewer)
    assert drawn.score.review.receipts.get(kind="opinion").content["ratings"] == {"Grounded": 3}


@pytest.mark.slow
def test_whoever_has_seen_a_miss_cannot_rate_it_for_a_later_version(world, judged):
    review = judged.decided(1, args={"payee": "<script>Acme"})
    address = judged.switch_on().get_absolute_url()
    judged.run()
    judged.rate_all(opinion=lambda review: 5)
    page = world.browser(world.manager).get(address).text
    assert "Grounded: judge 1, person 5" in page
    assert "<script>Acme" not in page
    assert str(review) not in world.browser(world.person("outside", "admin", teams=["Far"])).get(address).text
    assert world.browser(world.second_teams_manager).get(address).status_code == 404

    judged.switch_on(model="openai:larger")
    judged.run()
    assert judged.draw(world.manager) is None
    assert judged.draw(world.reviewer).score.review == review


@pytest.mark.slow
def test_whoever_has_seen_a_rules_explanation_cannot_rate_that_proposal(world, judged, soon_trusted):
    judged.earn_trust()
    set_policy(world, "payments", score_rule(priority="raised"))
    review = judged.ask(1)
    judged.run()
    on_the_page, by_api, late = (world.person(name) for name in ("page", "api", "late"))
    assert "the judge scores at most 2" in world.browser(on_the_page).get(review.get_absolute_url()).text
    assert world.api(by_api).get(f"reviews/{review.pk}/").status_code == 200
    world.decide(review, "reject")
    assert [judged.draw(each) for each in (on_the_page, by_api, world.reviewer, world.manager)] == [None] * 4

    drawn = judged.draw(late)
    browser = world.browser(late)
    assert "judge scores" not in browser.get(f"{judged.judge.get_absolute_url()}rate/").text
    assert judged.draw(late) == drawn
    browser.get(review.get_absolute_url())
    with pytest.raises(Conflict, match="would not count"):
        rate(rating_id=drawn.pk, ratings={"Grounded": 1}, by=late, now=timezone.now())
    assert judged.draw(late) is None
    assert judged.draw(world.other_reviewer).score.review == review


@pytest.mark.slow
def test_trust_is_lost_when_people_disagree_or_stop_rating_and_has_receipts(judged, soon_trusted):
    judged.earn_trust()
    assert not trust_of(judged.judge, now=timezone.now() + timedelta(days=91)).is_trusted
    judged.decided(1)
    judged.decided(5)
    judged.run()
    judged.rate_all(opinion=lambda review: 6 - deserved(review))
    said = [each.summary for each in Receipt.objects.filter(kind="agent", actor_type="system").order_by("sequence")]
    assert [text.partition(" is ")[2] for text in said[-2:]] == ["now trusted", "no longer trusted"]


@pytest.mark.slow
def test_the_forms_keep_faulty_input_and_work_without_javascript(world, judged):
    judged.decided()
    address = f"/quality/judge/{judged.agent.pk}/"
    admin = world.browser(world.admin)
    typed = {"criteria": "Grounded: Is it so: really?\r\n", "model": "small", "url": "http://model.invalid"}
    refused = admin.post(f"{address}edit/", typed)
    assert refused.status_code == 400
    assert "Is it so: really?" in refused.text
    page = admin.post(f"{address}edit/", typed | {"model": "openai:small"}, follow=True)
    assert "What would be sent, and where" in page.text
    assert Judge.objects.get().criteria == {"Grounded": "Is it so: really?"}
    switching = {"intent": "on", "seen": page.context["seen"]}
    second = world.browser(world.other_admin)
    assert admin.post(f"{address}switch/", switching).status_code == 403
    second.post(f"{address}switch/", switching)
    judged.run()

    reviewer = world.browser(world.reviewer)
    drawn = reviewer.post(f"{address}draw/", follow=True).context["drawn"]
    assert "Choose from 1 to 5" in reviewer.post(f"{address}rate/", {"rating": drawn.pk}).text
    given = {"rating": drawn.pk, "criterion_1": 2}
    assert "nothing more for you to rate" in reviewer.post(f"{address}rate/", given, follow=True).text
    assert "already rated" in reviewer.post(f"{address}rate/", given | {"criterion_1": 5}, follow=True).text
    assert JudgeRating.objects.get().ratings == {"Grounded": 2}


@pytest.mark.slow
def test_a_database_outage_during_a_reviewers_page_is_still_explained(world, judged):
    review = judged.ask()
    browser = world.browser(world.reviewer)
    browser.raise_request_exception = False

    def fail_on_reviews(execute, sql, *rest):
        if "reviews_review" in sql:
            raise OperationalError
        return execute(sql, *rest)

    with connection.execute_wrapper(fail_on_reviews):
        assert browser.get(review.get_absolute_url()).status_code == 503


@pytest.mark.slow
def test_a_held_pages_background_requests_ask_nothing_about_scores(world, judged):
    review = judged.ask()
    world.claim(review)
    browser = world.browser(world.reviewer)
    with CaptureQueriesContext(connection) as queries:
        assert browser.get(f"{review.get_absolute_url()}pulse/").status_code == 200
        assert not [each for each in queries if "judgescore" in each["sql"]]
