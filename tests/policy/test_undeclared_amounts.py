"""A number of which no admin has said whether it is money, and what declaring it does."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import StructuredTool
from langgraph.graph import START, StateGraph
from typing_extensions import TypedDict

from agents.scenarios import CASES, play
from reviews import gate
from reviews.domain.errors import Conflict, Invalid, NotAllowed
from reviews.domain.proposals import Proposal
from reviews.models import Agent, Limit, Notification, Policy, Receipt, Review, Team
from reviews.policy.declare_amount import declare_amount
from reviews.policy.publish import publish
from reviews.policy.queries.policies import describe_policy
from reviews.queue import assign
from reviews.queue.queries.console import stranded
from reviews.routing.ask_about_amount import ask_about_open_reviews
from reviews.rules.valuation import AmountSource

from ..graphs.outside import Script, asking, chain
from ..payer import draft_with, fresh, rule, set_policy, set_stage
from ..probing import claim_next, probe_from, set_team

TOTAL = {"action": "pay", "argument": "total_eur", "currency": "EUR"}
BIG = {"payee": "Acme", "total_eur": 14175}
CHAT = {"messages": ["Pay Acme"]}


def limit(person, amount, team="General"):
    Limit.objects.create(team=Team.objects.get(name=team), person=person, amount=amount, currency="EUR")


def host(world, args, **options):
    """A stock agent that calls `pay` with these arguments. Returns the list of its real calls."""
    paid = []
    schema = {"type": "object", "properties": {name: {} for name in args}}
    pay = StructuredTool(name="pay", description="Pay.", args_schema=schema, func=lambda **given: paid.append(given))
    model = Script(calls=[{"id": "1", "name": "pay", "args": args}])
    world.host(
        "buyer", create_agent(model, [pay], **options or {"middleware": [HumanInTheLoopMiddleware({"pay": True})]})
    )
    return paid


def ask(world, value=CHAT):
    return Review.objects.filter(pause__thread=world.start("buyer", value)).latest("number")


def declare(world, **source):
    agent = Agent.objects.get(name="buyer")
    return declare_amount(agent_id=agent.pk, source=AmountSource(**source), by=world.admin, now=timezone.now())


def page_of(review):
    return f"/admin/reviews/policy/amounts/{review.pk}/"


def questions_to(admin):
    return list(Notification.objects.filter(person=admin, path__contains="/amounts/", read_at=None))


def refused(world, review, kind="approve", match="beyond everyone’s limit", **fields):
    with pytest.raises(NotAllowed, match=match):
        world.decide(review, kind, **fields)


@pytest.fixture
def limited(world):
    limit(world.reviewer, 5000)
    limit(world.manager, 20000)
    assert world.admin


@pytest.mark.parametrize(
    ("args", "argument"),
    [
        (BIG, "total_eur"),
        ({"order": {"lines": [{"price": 4175}, {"price": 5000}, {"price": 5000}]}}, "order.lines.*.price"),
        ({"due": "14175.00"}, "due"),
        ({"due": "€14,175"}, "due"),
        ({"due": "14.175,00 EUR"}, "due"),
    ],
)
def test_an_undeclared_number_is_beyond_everyone_until_it_is_declared(world, limited, args, argument):
    paid = host(world, args)
    review = ask(world)
    refused(world, review)
    declare(world, action="pay", argument=argument, currency="EUR")
    refused(world, review, match="€14,175.00 is over reviewer1’s limit")
    assert float(world.api(world.reviewer).get(f"reviews/{review.pk}/").json()["amount"]["value"]) == 14175
    assert "€14,175.00" in world.browser(world.reviewer).get("/queue/").text
    assign.reassign(review_id=review.pk, to=world.manager, message="Yours", by=world.manager, now=timezone.now())
    receipt = world.decide(review, "approve", by=world.manager).receipt.content
    assert paid == [args]
    assert (float(receipt["shown"]["proposal"]["amount"]["value"]), receipt["amounts_version"]) == (14175, 2)
    assert receipt["about"]["amount"] == "14175.000000"


class Order(TypedDict):
    total_eur: int


def at_a_breakpoint():
    return StateGraph(Order).add_node("pay", lambda _: None).add_edge(START, "pay").compile(interrupt_before=["pay"])


def through_the_gate():
    return chain(("ask", lambda _: {"log": [gate.ask("Pay", action=gate.Action(name="pay", args=BIG)).as_json()]}))


@pytest.mark.parametrize("kind", ["breakpoint", "tool breakpoint", "gate", "mapped", "question"])
def test_every_kind_of_request_is_held_and_can_be_declared(world, limited, kind):
    source, value, decision = TOTAL, {"log": []}, {"kind": "approve"}
    if kind == "breakpoint":
        world.host("buyer", at_a_breakpoint())
        value = {"total_eur": 14175}
    elif kind == "tool breakpoint":
        host(world, BIG, interrupt_before=["tools"])
        source, value = TOTAL | {"action": "tools", "argument": "tool_calls.*.args.total_eur"}, CHAT
    elif kind == "gate":
        world.host("buyer", through_the_gate())
    elif kind == "mapped":
        world.host("buyer", asking(BIG))
        set_policy(world, "buyer", mapping={"action": "pay", "args": ["payee"], "answers": {"approve": True}})
    else:
        world.host("buyer", asking(BIG))
        source, decision = TOTAL | {"action": "ask"}, {"kind": "respond", "message": "yes"}
    review = ask(world, value)
    refused(world, review, **decision)
    assert f"<code>{source['argument']}</code>" in world.browser(world.admin).get(page_of(review)).text
    declare(world, **source)
    for each in (review, ask(world, value)):
        refused(world, each, match="€14,175.00 is over", **decision)


def test_a_response_cannot_raise_the_declared_amount_over_the_limit(world, limited):
    world.host("buyer", asking({"total_eur": 10}))
    declare(world, **TOTAL | {"action": "ask"})
    review = ask(world, {"log": []})
    refused(world, review, "respond", match="€14,175.00 is over", value={"total_eur": 14175})
    assert world.decide(review, "respond", value={"total_eur": 20}).is_final


def test_without_a_number_or_without_limits_nothing_is_asked(world):
    assert world.admin
    paid = host(world, BIG)
    world.decide(ask(world), "approve")
    limit(world.reviewer, 5000)
    also_paid = host(world, {"customer": "CUS-0001", "on": "2026-03-01", "urgent": True})
    world.decide(ask(world), "approve")
    assert (len(paid), len(also_paid), questions_to(world.admin)) == (1, 1, [])


def test_it_stays_findable_and_can_be_rejected(world, limited):
    paid = host(world, BIG)
    review, browser = ask(world), world.browser(world.reviewer)
    assert claim_next(world.reviewer) is None
    assert stranded(fresh(world.manager), timezone.now()) == [review]
    assert "Waits for an admin" in browser.get("/queue/").text
    assert "The admins have been asked" in browser.get(review.get_absolute_url()).text
    assert (world.decide(review, "reject").is_final, paid) == (True, [])


def test_an_edit_neither_brings_a_number_in_nor_talks_one_away(world, limited):
    host(world, {"due": "to be agreed"})
    review = ask(world)
    refused(world, review, "edit", args={"due": "14175"})
    (question,) = questions_to(world.admin)
    assert "<code>due</code>" in world.browser(world.admin).get(question.path).text
    host(world, {"due": "14175"})
    worded = ask(world)
    refused(world, worded, "edit", args={"due": "about 14175 in all"})
    declare(world, **TOTAL | {"argument": "due"})
    refused(world, review, "edit", match="is over", args={"due": "14175"})
    assert world.decide(worded, "edit", args={"due": "4000"}).is_final


def test_a_move_does_not_lift_the_limit(world, limited):
    world.person("free", teams=["Unlimited"])
    host(world, BIG)
    unlimited = Team.objects.get(name="Unlimited")
    with pytest.raises(Invalid, match="the move would lift them"):
        assign.reassign(review_id=ask(world).pk, to=unlimited, message="Go", by=world.manager, now=timezone.now())


def test_a_sole_admin_is_asked_once_and_answers_on_the_page(world, limited):
    host(world, BIG)
    review, browser = ask(world), world.browser(world.admin)
    ask(world)
    (question,) = questions_to(world.admin)
    assert "total_eur" not in question.text
    assert "Holds up 2 reviews" in browser.get("/admin/").text
    page = browser.get(question.path)
    assert (page.context["question"].suggestion.argument, page.context["form"]["currency"].value()) == (
        "total_eur",
        "EUR",
    )
    assert browser.post(question.path, {"choice": "argument:total_eur", "currency": "euro"}).status_code == 400
    browser.post(question.path, {"choice": "argument:total_eur", "currency": "eur"})
    receipt = Receipt.objects.filter(kind="policy").latest("sequence").content
    assert (receipt["second_person"], receipt["policy"]["amounts"]) == (False, [TOTAL])
    assert (fresh(review).amount, questions_to(world.admin)) == (14175, [])
    assert "Amounts to declare" not in browser.get("/admin/").text
    with pytest.raises(Conflict, match="already declares"):
        declare(world, action="pay", no_amount=True)


def test_a_teams_first_limit_raises_the_question_for_its_open_reviews(world):
    host(world, BIG)
    review = ask(world)
    ask(world)
    assert questions_to(world.admin) == []
    limit(world.reviewer, 5000)
    ask_about_open_reviews(review.team, now=timezone.now())
    assert [each.path for each in questions_to(world.admin)] == [page_of(review)]


def test_an_admin_outside_the_team_sees_no_values(world, limited):
    host(world, BIG)
    page = world.browser(world.person("far", "admin", teams=["Elsewhere"])).get(page_of(ask(world))).text
    assert ("total_eur" in page, "14175" in page) == (True, False)


def test_saying_that_none_is_an_amount_frees_it_and_can_be_corrected(world, limited):
    paid = host(world, {"amount": 3})
    first, second = ask(world), ask(world)
    world.browser(world.admin).post(page_of(first), {"choice": "none", "currency": "EUR"})
    assert describe_policy(fresh(first.agent).policy)["amounts"] == [{"action": "pay", "no_amount": True}]
    assert claim_next(world.reviewer).review == first
    world.decide(first, "approve")
    set_policy(world, "buyer", amounts=[TOTAL | {"argument": "amount", "currency": "GBP"}])
    refused(world, second, match="no limit in GBP")
    assert paid == [{"amount": 3}]


def test_someone_elses_draft_is_neither_published_nor_lost(world, limited):
    host(world, BIG)
    draft = draft_with(world, "buyer", rule("deny", "argument payee is Evil"))
    published = declare(world, **TOTAL)
    draft = fresh(draft)
    assert (published.number, published.rules, len(draft.rules), draft.amounts) == (2, [], 1, [TOTAL])


def test_a_declaration_that_rules_would_read_needs_a_second_admin(world, limited):
    host(world, BIG)
    set_policy(world, "buyer", rule("deny", "amount is_above €10,000"))
    review, draft = ask(world), declare(world, **TOTAL)
    assert (draft.number, fresh(review).amount) == (None, None)
    with pytest.raises(NotAllowed, match="another admin"):
        publish(policy_id=draft.pk, revision=draft.revision, by=world.admin, now=timezone.now())
    publish(policy_id=draft.pk, revision=draft.revision, by=world.other_admin, now=timezone.now())
    assert "denies it at this amount" in fresh(review).current.routing.bar
    with pytest.raises(Invalid, match="allows reject"):
        world.decide(review, "approve", by=world.manager)


def test_a_declared_amount_takes_the_stricter_rule(world):
    seniors = [world.person(name, teams=["Senior"]) for name in ("senior1", "senior2", "senior3")]
    paid = host(world, BIG)
    set_policy(world, "buyer", otherwise={"approvals": 2})
    review = ask(world)
    world.decide(review, "approve")
    set_policy(world, "buyer", rule("review", "amount is_above €10,000", team="Senior", approvals=3), amounts=[TOTAL])
    assert (fresh(review).team.name, fresh(review).approvers) == ("Senior", [])
    assert [world.decide(review, "approve", by=each).is_final for each in seniors] == [False, False, True]
    assert paid == [BIG]


def test_an_earlier_approval_counts_only_within_its_givers_limit(world):
    host(world, BIG)
    set_policy(world, "buyer", otherwise={"approvals": 3})
    review = ask(world)
    world.decide(review, "approve")
    world.decide(review, "approve", by=world.manager)
    limit(world.reviewer, 5000)
    limit(world.manager, 20000)
    declare(world, **TOTAL)
    assert fresh(review).approvers == [world.manager.pk]
    assert world.reviewer.notifications.filter(text__contains="no longer counts").exists()


def test_a_standing_edit_is_what_gets_valued_and_sent(world):
    paid = host(world, BIG)
    set_policy(world, "buyer", otherwise={"approvals": 2})
    review = ask(world)
    world.decide(review, "edit", args=BIG | {"total_eur": 400})
    declare(world, **TOTAL)
    assert fresh(review).amount == 400
    world.decide(review, "approve", by=world.manager)
    assert paid == [BIG | {"total_eur": 400}]


@pytest.mark.parametrize(
    ("args", "is_allowed"), [(BIG, False), ({"x": 14175}, False), ({"seats": 2, "id": 4471}, True)]
)
def test_an_allow_rule_does_not_take_undeclared_money_past_the_daily_value(world, args, is_allowed):
    paid = host(world, args)
    set_policy(world, "buyer", rule("allow", "action is pay"))
    set_stage(world, "buyer", "bounded", values={"EUR": 5000})
    ask(world)
    assert (bool(paid), bool(questions_to(world.admin))) == (is_allowed, not is_allowed)


def test_a_probe_is_served_only_once_its_amount_is_declared(world):
    host(world, {"payee": "Acme", "total_eur": 10})
    world.decide(past := ask(world), "approve", by=world.other_reviewer)
    probe_from(world, past, field="action.args.total_eur")
    limit(world.reviewer, 5000)
    set_team(probe_percent=100)
    host(world, {"payee": "Acme"})
    for _ in range(2):
        ask(world)
    held = claim_next(world.reviewer)
    assert not held.review.is_probe
    declare(world, **TOTAL)
    served = claim_next(world.reviewer).review
    assert (served.is_probe, served.currency) == (True, "EUR")


def test_the_upgrade_marks_a_question_whose_snapshot_has_no_node(world, limited, monkeypatch):
    world.host("buyer", asking(BIG))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("reviews.dialects._checked", lambda each, _: Proposal(**dict(each) | {"node": ""}))
        review = ask(world, {"log": []})
    assert review.undeclared == ""
    with connection.schema_editor() as editor:
        import_module("reviews.migrations.0003_undeclared_amounts").mark_open_reviews(apps, editor)
    refused(world, review, "respond", message="yes")
    (question,) = questions_to(world.admin)
    world.browser(world.admin).post(question.path, {"choice": "argument:total_eur", "currency": "EUR"})
    refused(world, review, "respond", match="is over", message="yes")


def test_a_review_that_missed_the_publication_is_valued_from_the_page(world, limited, monkeypatch):
    host(world, BIG)
    review = ask(world)
    with monkeypatch.context() as missed:
        missed.setattr("reviews.policy.publish.lock_affected", lambda *_: [])
        set_policy(world, "buyer", amounts=[TOTAL])
    browser = world.browser(world.admin)
    assert page_of(review) in browser.get("/admin/").text
    browser.post(page_of(review))
    assert (fresh(review).amount, Policy.objects.filter(agent=review.agent).count()) == (14175, 2)


@pytest.mark.slow
def test_no_case_of_the_sandbox_needs_a_declaration(bank):
    limit(bank.reviewer, 5000)
    for key in CASES:
        play(key, by=bank.service, now=timezone.now())
    bank.work()
    assert Review.objects.filter(agent__name="cards", amount=None).exists()
    assert list(Review.objects.exclude(undeclared="").values_list("title", flat=True)) == []
