"""Whose a thread is, and whose an agent: among services, and among teams."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.utils import timezone
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from reviews import gate
from reviews.controls import promote, stop
from reviews.controls.alarms import raise_alarm
from reviews.controls.queries import is_restore_stopped
from reviews.domain.errors import NotAllowed
from reviews.models import Address, Agent, Alarm, Dispatch, Person, Receipt, Stop, Team, Thread
from reviews.oversight.second_look import give_opinion, settle, take_second_look
from reviews.queue import assign
from reviews.runtime.agents import runtime_for
from reviews.threads.fork import fork
from reviews.threads.queries.attention import alarms_for

from ..gate.test_acting import RIGHT, WRONG, Case, System
from ..graphs.outside import chain
from ..payer import ask_to_pay, fresh, host_payer, rule, set_policy
from ..probing import set_team
from ..world import OPERATOR


@pytest.fixture
def fraud(world):
    """The manager of a second team, to which `payer` sends anything over £100."""
    manager = world.person("fraud-manager", "manager", teams=["Fraud"])
    host_payer(world)
    set_policy(world, "payer", rule("review", "amount is_above £100", team="Fraud"))
    return manager


@pytest.fixture
def outsider(world):
    host_payer(world)
    return world.second_teams_manager


def reaches(world, service, thread):
    api = world.api(service)
    sent = api.post(f"threads/{thread.pk}/input/", {"input": {"text": "9.00"}})
    return api.get(f"threads/{thread.pk}/").status_code, sent.status_code


def sees(world, person, thread):
    return world.browser(person).get(f"/threads/{thread.pk}/").status_code == 200


def test_a_service_reaches_another_services_thread_only_while_it_is_granted_the_agent(world):
    host_payer(world)
    review = ask_to_pay(world, "5.00")
    thread, elsewhere = review.pause.thread, world.start("question")
    other = world.second_service
    assert (reaches(world, other, thread), fresh(review).status) == ((404, 404), "open")

    call_command("user", "service2", "--agent", "payer")
    assert Receipt.objects.latest("sequence").content["after"]["agents"] == ["payer"]
    assert [reaches(world, other, each) for each in (thread, elsewhere)] == [(200, 202), (404, 404)]

    call_command("user", "service2", "--no-agents")
    assert [reaches(world, each, thread) for each in (other, world.service)] == [(404, 404), (200, 202)]


def test_a_grant_does_not_outlive_a_change_of_role(world):
    thread = world.start("question")
    call_command("user", "service2", "--role", "service", "--agent", "question")
    for role in ("reviewer", "service"):
        call_command("user", "service2", "--role", role)
    assert reaches(world, Person.objects.get(username="service2"), thread) == (404, 404)


def test_a_thread_whose_review_a_rule_sent_elsewhere_is_not_the_default_teams(world, fraud):
    thread = ask_to_pay(world, "500.00").pause.thread
    assert [sees(world, each, thread) for each in (world.manager, world.admin, fraud)] == [False, False, True]
    assert world.api(world.manager).get(f"threads/{thread.pk}/").status_code == 404
    assert str(thread) not in world.browser(world.manager).get("/threads/").text

    replies = [
        world.browser(each).post(f"/threads/{thread.pk}/intervene/", {"remedy": "cancel"}).status_code
        for each in (world.manager, fraud)
    ]
    assert (replies, fresh(thread).status) == ([404, 302], "cancelled")


def test_a_thread_goes_with_its_review_when_a_manager_moves_that(world, fraud):
    review = ask_to_pay(world, "5.00")
    assert [sees(world, each, review.pause.thread) for each in (world.manager, fraud)] == [True, False]
    team = Team.objects.get(name="Fraud")
    assign.reassign_all(review_ids=[review.pk], to=team, message="Yours", by=world.manager, now=timezone.now())
    assert [sees(world, each, review.pause.thread) for each in (world.manager, fraud)] == [False, True]


def test_a_team_that_decided_an_earlier_step_loses_the_thread_once_it_is_anothers(world, fraud):
    review = ask_to_pay(world, "5.00")
    thread, link = review.pause.thread, f'href="/threads/{review.pause.thread_id}/"'
    world.decide(review, "approve")
    assert [sees(world, each, thread) for each in (world.reviewer, world.manager, fraud)] == [True, True, False]
    assert link in world.browser(world.reviewer).get(review.get_absolute_url()).text

    world.api(world.service).post(f"threads/{thread.pk}/input/", {"input": {"text": "500.00"}})
    world.work()
    assert [sees(world, each, thread) for each in (world.reviewer, world.manager, fraud)] == [False, False, True]
    assert link not in world.browser(world.reviewer).get(review.get_absolute_url()).text


def test_a_thread_with_no_review_yet_is_the_default_teams(world, fraud):
    thread = world.start("payer", {"text": "500.00"}, run=False)
    assert [sees(world, each, thread) for each in (world.manager, fraud)] == [True, False]


def fail_in_team(world, team, decider):
    def crash(state):
        raise ValueError("It broke")

    world.host("brittle", chain(("ask", lambda state: {"log": [interrupt("Go on?")]}), crash))
    set_policy(world, "brittle", rule("review", team=team))
    thread = world.start("brittle")
    world.decide(world.review(thread), "respond", message="Yes", by=decider)
    return thread


def told_of(thread):
    told = Person.objects.filter(notifications__text__contains=f"{thread} of Brittle has failed")
    return sorted(told.values_list("username", flat=True))


def test_a_failure_is_told_to_the_managers_who_can_open_the_thread(world, fraud):
    assert world.manager
    assert told_of(fail_in_team(world, "Fraud", fraud)) == ["fraud-manager"]


def test_a_failure_in_a_team_with_no_manager_is_told_to_the_admins(world):
    assert world.manager
    thread = fail_in_team(world, "Cards", world.person("carder", teams=["Cards"]))
    assert told_of(thread) == ["admin1", "admin2"]
    assert "Cards has no manager" in world.admin.notifications.latest("pk").text


def test_a_fork_belongs_to_its_sources_team(world, fraud):
    thread = ask_to_pay(world, "500.00").pause.thread
    Agent.objects.update(safe_to_replay=True)
    admin = world.person("fraud-admin", "admin", teams=["Fraud"])
    with runtime_for(thread.agent).read(thread) as reader:
        checkpoint = next(each for each in reader.history(10) if each.next == ("ask",))
    made = fork(thread_id=thread.pk, checkpoint=checkpoint, values={}, by=admin, now=timezone.now())
    assert [sees(world, each, made) for each in (world.manager, admin)] == [False, True]

    Thread.objects.filter(pk=made.pk).update(team=thread.team)  # As version 1 stored it.
    import_module("reviews.migrations.0005_erasure_plans").give_forks_their_sources_team(apps, None)
    assert fresh(made).team.name == "Fraud"


def told_and_shown(person):
    return person.notifications.filter(text__startswith="Alarm on").exists(), alarms_for(person).exists()


def test_a_reconciliation_and_its_alarm_stay_with_the_team_that_approved(world):
    general, fraud = world.manager, world.person("fraud-manager", "manager", teams=["Fraud"])
    System(world, RIGHT, WRONG)
    set_policy(world, "payer", rule("review", "amount is_above £5", team="Fraud"))
    thread = world.start("payer", {"note": ""})
    world.decide(world.review(thread), "approve", by=fraud)
    assert (world.review(thread).team.name, sees(world, general, thread)) == ("Fraud", False)
    assert (told_and_shown(fraud), told_and_shown(general)) == ((True, True), (False, False))


def test_an_alarm_stays_in_sight_of_those_who_were_told_when_the_thread_moves_on(world):
    def pay(state):
        given = gate.ask("Pay", action=gate.Action(name="pay"))
        return {"receipts": [gate.outcome(given, "mismatch", "Paid the wrong account")]}

    def write(state):
        gate.ask("Write to the customer", action=gate.Action(name="write"))

    fraud = world.person("fraud-manager", "manager", teams=["Fraud"])
    world.host("payer", StateGraph(Case).add_sequence([pay, write]).add_edge(START, "pay"))
    set_policy(world, "payer", rule("review", "action is pay", team="Fraud"))
    thread = world.start("payer", {"note": ""})
    world.decide(world.review(thread), "approve", by=fraud)
    assert told_and_shown(fraud) == (True, True)
    assert f"{thread}, now another team’s" in world.browser(fraud).get("/attention/").text
    assert world.browser(fraud).post(f"/alarms/{Alarm.objects.get().pk}/clear/", {"message": "Seen"}).status_code == 302


def throw(world, person, message="Incident", **body):
    return world.api(person).post("stops/", {"message": message} | body).json()["id"]


def lift(world, person, stop_id):
    return world.api(person).post(f"stops/{stop_id}/lift/", {"message": "All clear"})


def test_any_manager_stops_an_agent_but_only_its_teams_lift_the_stop(world, fraud, outsider):
    for insider in (world.manager, fraud):
        stop_id = throw(world, outsider, agent="payer")
        refused = lift(world, outsider, stop_id)
        assert (refused.status_code, "Fraud or General" in refused.json()["detail"]) == (403, True)
        assert "Lift the stop" not in world.browser(outsider).get("/console/agents/").text
        assert lift(world, insider, stop_id).status_code == 200
    assert not Stop.objects.exists()


def test_lifting_the_stop_on_every_agent_leaves_other_teams_agents_stopped(world, outsider):
    world.host("question")
    set_policy(world, "question", otherwise={"team": "Far"})
    stop_id = throw(world, outsider, "Everything is on fire")
    assert lift(world, world.person("idle", "manager", teams=["Idle"]), stop_id).status_code == 403
    assert lift(world, outsider, stop_id).status_code == 200

    (left,) = world.api(world.manager).get("stops/").json()["results"]
    assert (left["agent"], left["message"], left["by"]) == ("payer", "Everything is on fire", "far")
    assert [world.start(name).status for name in ("question", "payer")] == ["waiting", "queued"]
    assert lift(world, world.manager, left["id"]).status_code == 200


def test_a_restores_stop_holds_messages_until_every_team_has_lifted_it(world, outsider):
    set_policy(world, "question", otherwise={"team": "Far"})
    switch = stop.stop(agent=None, message="Restored", follows_restore=True, by=OPERATOR, now=timezone.now())
    lift(world, outsider, switch.pk)
    assert is_restore_stopped()
    assert "Payer is stopped. General has no manager" in world.admin.notifications.latest("pk").text
    lift(world, world.manager, Stop.objects.get().pk)
    assert not is_restore_stopped()


def test_a_second_stop_keeps_its_reason_and_outlasts_the_first(world, outsider):
    first = throw(world, world.manager, "Slow bank", agent="payer")
    second = throw(world, outsider, "Suspected fraud", agent="payer")
    assert throw(world, outsider, "Suspected fraud", agent="payer") == second
    page = world.browser(world.manager).get("/console/agents/").text
    assert ("Slow bank" in page, "Suspected fraud" in page) == (True, True)
    assert [each.content["message"] for each in Receipt.objects.filter(kind="control")] == [
        "Slow bank",
        "Suspected fraud",
    ]

    lift(world, world.manager, first)
    assert world.start("payer", {"text": "5.00"}).status == "queued"
    assert "another stop still holds" in Receipt.objects.filter(kind="control").latest("sequence").summary


def test_only_an_agents_own_managers_or_an_admin_lower_its_stage(world, outsider):
    agent = Agent.objects.get(name="payer")
    form = {"intent": "demote", "agent": agent.pk, "stage": "shadow", "message": "Because"}
    assert world.browser(outsider).post("/console/agents/control/", form).status_code == 403
    assert "Lower its stage" not in world.browser(outsider).get("/console/agents/").text
    assert fresh(agent).stage == "assisted"
    world.browser(world.manager).post("/console/agents/control/", form)
    assert fresh(agent).stage == "shadow"
    admin = world.person("far-admin", "admin", teams=["Far"])
    lowered = promote.demote(agent_id=agent.pk, stage=promote.Stage.INSPECT, message="x", by=admin, now=timezone.now())
    assert lowered.stage == "inspect"


def test_only_an_agents_own_managers_are_told_of_its_alarm_and_clear_it(world, outsider):
    assert world.manager
    for team in Team.objects.all():
        Address.objects.create(name=team.name, kind="email", target="a@bank.test", events=["alarm.raised"], team=team)
    raise_alarm("demotion", "It dropped.", agent=Agent.objects.get(name="payer"), thread=None, now=timezone.now())
    assert [each.address.name for each in Dispatch.objects.all()] == ["General"]
    assert [each.notifications.count() for each in (outsider, world.manager)] == [0, 1]
    path = f"/alarms/{Alarm.objects.get().pk}/clear/"
    assert path not in world.browser(outsider).get("/attention/").text
    replies = [world.browser(each).post(path, {"message": "Fine"}) for each in (outsider, world.manager)]
    assert [reply.status_code for reply in replies] == [403, 302]


def test_a_manager_settles_neither_their_own_decision_nor_their_own_second_look(world):
    host_payer(world)
    set_team(second_look_percent=100)
    assert world.admin
    decider, looker, now = world.manager, world.person("manager2", "manager"), timezone.now()
    world.decide(ask_to_pay(world, "5.00"), "approve", by=decider)
    look = take_second_look(by=looker, now=now)
    give_opinion(look_id=look.pk, agrees=False, message="No invoice", by=looker, now=now)
    for manager in (decider, looker):
        with pytest.raises(NotAllowed, match="another manager"):
            settle(look_id=look.pk, upheld=False, message="I say so", by=manager, now=now)
    assert "General has no manager at work who may settle" in world.admin.notifications.latest("pk").text
