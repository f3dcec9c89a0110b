"""Pages report amounts, limits and probes as they really are."""

import re

from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import strip_tags

from reviews.models import ChecklistItem, SecondLook
from reviews.oversight.queries.probe_routes import ProbeRouter
from reviews.oversight.queries.vigilance import vigilance_of
from reviews.policy.queries.backtest import backtest

from ..payer import ask_to_pay, draft_with, fresh, host_payer, rule, set_limit, set_policy, set_stage
from ..probing import claim_next, payer_probes, set_team

LOWERED = {"amount": "3.00", "payee": "Acme"}


def words(html):
    return " ".join(strip_tags(html.replace("<", " <")).split())


def test_the_backtest_and_my_decisions_give_the_amount_that_was_proposed(world):
    host_payer(world)
    world.decide(ask_to_pay(world, "30.00"), "edit", args=LOWERED)
    result = backtest(fresh(draft_with(world, "payer", rule("allow", "amount is_at_most £50"))), world.admin)
    pages = [
        render_to_string("policy/backtest.html", {"backtest": result}),
        world.browser(world.reviewer).get("/decisions/").text,
    ]
    assert [re.findall(r"£[\d.]+", page) for page in pages] == [["£30.00"], ["£30.00", "£3.00"]]


def test_a_second_look_does_not_call_an_edit_the_agents_proposal(world):
    host_payer(world)
    set_policy(world, "payer", rule("review", approvals=2))
    world.decide(review := ask_to_pay(world, "30.00"), "edit", args=LOWERED)
    set_team(second_look_percent=100)
    world.decide(review, "approve", by=world.other_reviewer)
    page = world.browser(world.manager).get(SecondLook.objects.get().get_absolute_url()).text
    assert ("The action, as edited" in page, "The agent proposes" in page) == (True, False)


def test_people_gives_each_persons_authority_team_by_team(world):
    manager = world.person("boss", "manager", teams=["Cards", "Loans", "Post"])
    both = world.person("both", teams=["Cards", "Loans", "Post", "Far"])
    world.person("postal", teams=["Post"])
    set_limit(both, 100, "Cards")
    set_limit(both, 900, "Far")
    set_limit(manager, 500, "Loans")
    set_limit(world.person("moved", teams=["Post"]), 700, "Cards")
    page = words(world.browser(manager).get("/console/people/").text)
    assert "£100.00 in Cards No amounts in Loans Unlimited in Post 0 in hand" in page
    assert all(f"{name} Reviewer Post Unlimited in Post 0 in hand" in page for name in ("postal", "moved"))


def allow_it(world):
    set_policy(world, "payer", rule("allow", "amount is_above £900"))
    set_stage(world, "payer", "bounded")


def route_elsewhere(world):
    world.person("far", teams=["Far"])
    set_policy(world, "payer", rule("review", "amount is_above £900", team="Far"))


OBSTACLES = {
    "no longer on the checklist": lambda world: ChecklistItem.objects.filter(key="evidence").delete(),
    "Rule 1 would deny it": lambda world: set_policy(world, "payer", rule("deny", "amount is_above £900")),
    "Rule 1 would allow it": allow_it,
    "now goes to Far": route_elsewhere,
    "over the limit of every reviewer": lambda world: set_limit(world.reviewer, 100),
    "inspect stage": lambda world: set_stage(world, "payer", "inspect"),
    "General serves no probes": lambda world: set_team(probe_percent=0),
}


def test_a_probe_that_cannot_be_served_says_why_and_is_not_counted(world):
    host_payer(world)
    (case,) = payer_probes(world, 1)
    set_team(probe_percent=100)
    ask_to_pay(world, "5.00")
    browser, reviewer = world.browser(world.manager), fresh(world.reviewer)
    assert "Cannot be served" not in browser.get("/quality/probes/").text
    assert vigilance_of([reviewer], world.manager, timezone.now())[0].unseen_probes == 1

    assert world.admin != world.other_admin  # Made now, so that they outlast each rollback.
    for cause, bring_about in OBSTACLES.items():
        with transaction.atomic():
            bring_about(world)
            assert cause in ProbeRouter().why_not(fresh(case))
            assert not vigilance_of([fresh(reviewer)], world.manager, timezone.now())[0].unseen_probes, cause
            held = claim_next(reviewer)
            assert not (held and held.review.is_probe and held.review.probe.plant), cause
            transaction.set_rollback(True)

    set_limit(reviewer, 100)
    for path in ("/quality/probes/", case.get_absolute_url()):
        assert re.search("Cannot be served.*over the limit", words(browser.get(path).text))
