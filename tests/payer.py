"""Setting policies, stages and limits through the real operations, and a graph to try them on."""

import json
from decimal import Decimal

from django.utils import timezone

from reviews import gate
from reviews.controls import promote, stop
from reviews.models import Agent, Limit, Review, Stage, Team
from reviews.policy.draft import import_draft
from reviews.policy.files import read_policy
from reviews.policy.publish import publish
from reviews.policy.queries.policies import content_of
from reviews.scheduler.sweep import sweep

from .graphs.outside import chain

CREDIT = {"action": "credit", "argument": "amount", "currency": "GBP"}


def rule(then, *when, **terms):
    """Each condition is words: "amount is_at_most £50", or "argument payee is Acme"."""

    def condition(words):
        keys = ["fact", *["argument"] * words.startswith("argument"), "operator", "value"]
        return dict(zip(keys, words.split(" ", len(keys) - 1), strict=True))

    return {"when": [condition(words) for words in when], "then": then} | terms


def draft_with(world, name, *rules, otherwise=None, **content):
    agent = Agent.objects.filter(name=name).first() or world.host(name)
    route = {"team": "General", "checklist": "Default"} | (otherwise or {})
    file = read_policy(json.dumps({"rules": rules, "otherwise": route} | content), name="policy")
    return import_draft(agent=agent, content=content_of(file), replace=True, by=world.admin)


def set_policy(world, name, *rules, **content):
    draft = draft_with(world, name, *rules, **content)
    return publish(policy_id=draft.pk, revision=draft.revision, by=world.other_admin, now=timezone.now())


def set_stage(world, name, stage, *, count=100, values=None):
    """Down at once, or up one stage at a time."""
    agent, wanted = Agent.objects.get(name=name), Stage(stage)
    if wanted.height < Stage(agent.stage).height:
        return promote.demote(agent_id=agent.pk, stage=wanted, message="Trial", by=world.admin, now=timezone.now())
    while agent.stage != wanted:
        asked = promote.request_promotion(
            agent_id=agent.pk,
            stage=promote.next_stage(agent),
            message="It has earned it",
            daily_count=count,
            daily_values={"GBP": Decimal(10_000)} if values is None else values,
            by=world.admin,
            now=timezone.now(),
        )
        agent = promote.confirm_promotion(promotion_id=asked.pk, by=world.other_admin, now=timezone.now())
    return agent


def set_limit(person, amount, team="General"):
    Limit.objects.create(team=Team.objects.get(name=team), person=person, amount=amount, currency="GBP")


def throw_stop(world, name=None):
    agent = Agent.objects.get(name=name) if name else None
    return stop.stop(agent=agent, message="Incident", by=world.manager, now=timezone.now())


def lift_stop(world, switch):
    stop.lift(stop_id=switch.pk, message="All clear", by=world.manager, now=timezone.now())
    sweep(now=timezone.now())
    world.work()


def host_payer(world, name="payer"):
    """The agent `payer` asks to pay what its input says. Returns the list of what it has really paid."""
    paid = []

    def ask(state):
        amount = state["text"]
        answer = gate.ask(
            "Pay a supplier",
            action=gate.Action(name="pay", args={"amount": amount, "payee": "Acme"}),
            amount=gate.Money(value=amount, currency="GBP", argument="amount"),
            editable={"amount": gate.amount_field("GBP"), "payee": {"type": "string"}},
            allowed=["approve", "edit", "reject", "respond"],
            risk="low",
        )
        return {"log": [answer.as_json()]}

    def pay(state):
        if action := state["log"][-1]["action"]:
            paid.append(action["args"]["amount"])

    world.host(name, chain(ask, pay))
    return paid


def ask_to_pay(world, amount, **about):
    """The review that this opens, whether or not policy has decided it."""
    thread = world.start("payer", {"text": amount}, **about)
    return Review.objects.filter(pause__thread=thread).latest("number")


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def told(review):
    """The answer that `payer` received, or None."""
    return next(iter(fresh(review.pause.thread).values.get("log") or ()), None)
