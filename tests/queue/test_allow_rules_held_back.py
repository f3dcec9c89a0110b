"""An allow rule leaves to people what nobody could approve."""

from reviews.models import Agent

from ..payer import ask_to_pay, host_payer, rule, set_policy, set_stage
from ..policy.test_undeclared_amounts import BIG, ask, host, limit


def allow(world, name):
    set_policy(world, name, rule("allow"))
    set_stage(world, name, "bounded")


def test_any_undeclared_number_stops_it_in_a_team_with_limits(world):
    paid = host(world, {"seats": 2})
    allow(world, "buyer")
    limit(world.reviewer, 5000)
    assert (ask(world).status, paid) == ("open", [])


def test_it_sees_the_tool_calls_behind_a_breakpoint(world):
    paid = host(world, BIG, interrupt_before=["tools"])
    allow(world, "buyer")
    assert (ask(world).status, paid) == ("open", [])


def test_it_approves_nothing_for_a_removed_agent(world):
    paid = host_payer(world)
    allow(world, "payer")
    thread = world.start("payer", {"text": "5.00"}, run=False)
    Agent.objects.filter(name="payer").update(is_available=False)
    assert (len(world.open_reviews(world.work(thread))), paid) == (1, [])
    host_payer(world)
    assert ask_to_pay(world, "6.00").decided_by == "rule"
