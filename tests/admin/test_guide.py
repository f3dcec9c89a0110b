"""A new installation's guide ticks itself off from what is stored, and then goes away."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.admin.guide import guide_for
from reviews.models import Person, Thread

from ..policy.test_undeclared_amounts import BIG, TOTAL, ask, declare, host, limit, page_of


def steps(world):
    guide = guide_for(world.admin, now=timezone.now())
    return guide and guide.steps


def ticks(world):
    return "".join("x" if step.is_done else "-" for step in steps(world))


@pytest.mark.slow
def test_each_step_is_ticked_by_doing_it_and_then_the_admin_lands_on_the_queue(world):
    browser = world.browser(world.admin)
    assert (ticks(world), browser.get("/").url) == ("------", "/admin/")
    host(world, BIG)
    assert (ticks(world), steps(world)[0].url) == ("------", "/threads/start/")
    assert browser.get("/admin/").text.count('href="/admin/reviews/agent/connect/"') == 1
    review = ask(world)
    assert (ticks(world), steps(world)[2].url) == ("x-----", page_of(review))
    assert "General, which has none yet" in steps(world)[-1].text
    world.person("dana", password="a long and private phrase")
    assert "An admin cannot decide reviews. This is done when dana signs in" in browser.get("/admin/").text
    declare(world, **TOTAL)
    assert ticks(world) == "xxx---"
    assert steps(world)[3].url == f"/admin/reviews/team/{review.team_id}/change/#limits-group"
    limit(world.reviewer, 20_000)
    assert ticks(world) == "xxxx--"
    world.decide(review, "approve")
    assert ("Get started" in browser.get("/admin/").text, browser.get("/").url) == (False, "/queue/")


def test_an_agent_with_no_numbers_needs_no_amount_and_no_limit(world):
    host(world, {"payee": "Acme"})
    review = ask(world)
    assert ticks(world) == "x-x---"
    world.decide(review, "approve")
    assert steps(world) is None


def test_an_installation_that_has_decided_for_a_fortnight_has_no_guide_whatever_it_left_out(world):
    host(world, BIG)
    world.decide(ask(world), "approve")
    assert ticks(world) == "xx---x"
    with time_machine.travel(timezone.now() + timedelta(days=14, minutes=1)):
        assert steps(world) is None


def test_an_amount_is_listed_to_declare_although_no_team_has_limits(world):
    host(world, BIG)
    ask(world)
    browser = world.browser(world.admin)
    page = browser.get("/admin/").text
    assert ("Amounts to declare" in page, "Holds up" in page) == (True, False)
    declare(world, action="pay", no_amount=True)
    assert "Amounts to declare" not in browser.get("/admin/").text


def test_reviews_that_wait_where_nobody_may_decide_are_pointed_out(world):
    world.decide(world.open_reviews(world.start("per_call"))[0], "reject")
    with time_machine.travel(timezone.now() + timedelta(days=15)):
        world.start("per_call")
        assert "where nobody may decide" not in world.browser(world.admin).get("/admin/").text
        Person.objects.filter(pk=world.reviewer.pk).update(is_active=False)
        assert "Reviews wait in General" in world.browser(world.admin).get("/admin/").text


def test_a_chat_agent_is_started_with_plain_words(world):
    world.host("per_call")
    world.browser(world.admin).post("/threads/start/", {"agent": "per_call", "input": "Please credit me"})
    assert world.work(Thread.objects.get()).values["messages"][0]["content"] == "Please credit me"
