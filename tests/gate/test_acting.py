"""Acting once, reading back and reconciling, in a graph that knows nothing of the sandbox."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone
from langgraph.graph import END, START, StateGraph

from reviews import gate
from reviews.connections.register import FirstPolicy, register_agent
from reviews.controls.promote import confirm_promotion, request_promotion
from reviews.domain.urgency import Priority
from reviews.models import Agent, Alarm, Stage
from reviews.policy.draft import change_draft, draft_policy
from reviews.policy.publish import publish
from reviews.rules.terms import Rule
from reviews.scheduler.sweep import sweep
from tests.graphs.outside import Notes

DONE, NOT_DONE, OTHER = "It was carried out as approved", "It was not carried out", "It was carried out differently"
RIGHT, WRONG, SILENT = {"amount": 10, "to": "007"}, {"amount": "10.00", "to": "7"}, TimeoutError()


class Case(gate.Acting, total=False):
    note: str


class System:
    """Gives the replies that it is told to, raising those that are exceptions. The last readback repeats."""

    def __init__(self, world, reply, *readbacks):
        self.reply, self.readbacks, self.keys, self.reads = reply, list(readbacks), [], 0
        builder = StateGraph(Case).add_node("ask", self.ask).add_edge(START, "ask")
        builder.add_conditional_edges("ask", lambda case: "act" if case["approval"]["action"] else END)
        gate.add_effect(builder, "pay", act=self.act, read_back=self.read_back, compare=["amount", "to"], waits=(0, 0))
        world.host("payer", builder)

    def ask(self, case):
        action = gate.Action(name="pay", args={"amount": "10.00", "to": "007"})
        amount = gate.Money(value="10.00", currency="GBP", argument="amount")
        return {"approval": gate.ask("Pay", action=action, amount=amount, subject="CUS-7").as_json()}

    def act(self, attempt):
        self.keys.append(attempt.key)
        return self._give(self.reply)

    def read_back(self, attempt):
        assert attempt.key == self.keys[0]
        self.reads += 1
        return self._give(self.readbacks[min(self.reads, len(self.readbacks)) - 1])

    def _give(self, value):
        if isinstance(value, Exception):
            raise value
        return value


def make_bounded(world, name):
    bounds = {"daily_count": 100, "daily_values": {"GBP": Decimal(10_000)}}
    agent, now = Agent.objects.get(name=name), timezone.now()
    asked = request_promotion(
        agent_id=agent.pk, stage=Stage.BOUNDED, message="Ready.", by=world.admin, now=now, **bounds
    )
    confirm_promotion(promotion_id=asked.pk, by=world.other_admin, now=now)


def outcomes(review):
    return [receipt.content["status"] for receipt in review.receipts.filter(kind="outcome").order_by("sequence")]


def reconcile(world, thread, finding):
    world.decide(world.review(thread, "Reconcile"), "respond", value={"finding": finding, "basis": "I rang the bank."})


def approved(world):
    thread = world.start("payer", {"note": ""})
    review = world.review(thread)
    world.decide(review, "approve")
    return thread, review


@pytest.mark.parametrize(
    ("reply", "readbacks", "reads", "statuses"),
    [
        (RIGHT, [None, SILENT, RIGHT], 3, ["verified"]),
        (KeyError("a bug after the commit"), [RIGHT], 1, ["unknown", "verified"]),
        (SILENT, [None], 3, ["unknown", "not_done"]),
        (gate.Declined("No funds."), [None], 1, ["not_done"]),
        (SILENT, [None, SILENT], 3, ["unknown", "unknown"]),
        (RIGHT, [None], 3, ["mismatch"]),
        (RIGHT, [WRONG], 1, ["mismatch"]),
        (RIGHT, [{"amount": 10}], 1, ["mismatch"]),
        (WRONG, [RIGHT], 1, ["mismatch"]),
        (gate.Declined("No funds."), [RIGHT], 1, ["mismatch"]),
    ],
)
@pytest.mark.slow
def test_readback_decides_the_outcome_and_what_it_cannot_goes_to_a_person(world, reply, readbacks, reads, statuses):
    system = System(world, reply, *readbacks)
    thread, review = approved(world)
    in_doubt = statuses[-1] in ("unknown", "mismatch")
    assert (outcomes(review), system.reads, len(system.keys)) == (statuses, reads, 1)
    assert (len(world.open_reviews(thread)), Alarm.objects.count()) == (in_doubt, in_doubt)


@pytest.mark.parametrize(
    ("before", "finding", "after", "status"),
    [
        (SILENT, DONE, SILENT, "reconciled"),
        (SILENT, NOT_DONE, RIGHT, "verified"),
        (SILENT, DONE, None, "not_done"),
        (WRONG, OTHER, WRONG, "reconciled"),
        (WRONG, DONE, WRONG, "mismatch"),
    ],
)
def test_a_finding_acts_no_second_time_and_only_a_readback_verifies(world, before, finding, after, status):
    system = System(world, SILENT, before)
    thread, review = approved(world)
    system.readbacks = [after]

    reconcile(world, thread, finding)

    thread = world.work(thread)
    assert (outcomes(review)[-1], len(system.keys), thread.status) == (status, 1, "finished")
    assert (thread.outcome_unknown, Alarm.objects.count()) == (False, 1 + (status == "mismatch"))
    page = world.browser(world.manager).get(review.get_absolute_url()).text
    assert f"person found that {finding.lower()}" in page
    assert (">Verified<" in page) == (status == "verified")


def test_a_reconciliation_is_urgent_and_outlasts_policy_deadlines_and_new_input(world):
    rules = [Rule(when=[{"fact": "action", "operator": "is", "value": "pay"}], then="allow"), Rule(then="deny")]
    agent = register_agent(name="payer", first_policy=FirstPolicy(rules=rules), now=timezone.now())
    draft = draft_policy(agent_id=agent.pk, by=world.admin)
    changes = {"ladder": {"decline_after": 90}}
    draft = change_draft(policy_id=draft.pk, revision=draft.revision, changes=changes, by=world.admin)
    publish(policy_id=draft.pk, revision=draft.revision, by=world.other_admin, now=timezone.now())
    system = System(world, SILENT, SILENT)
    make_bounded(world, "payer")

    thread = world.start("payer", {"note": ""})

    review = world.review(thread, "Reconcile")
    assert (review.priority, review.subject, Agent.objects.get(name="payer").stage) == (
        Priority.URGENT,
        "CUS-7",
        "assisted",
    )
    assert system.keys == [thread.pauses.get(reviews__decisions=review.snapshot.proposal.reconciles).idempotency_key]
    assert world.api(world.service).post(f"threads/{thread.pk}/input/", {"input": {"note": "?"}}).status_code == 409
    for days in range(1, 7):
        sweep(now=timezone.now() + timedelta(days=30 * days))
    assert world.review(world.work(thread)) == review
    assert any("cannot be declined" in str(receipt.content) for receipt in review.receipts.all())


def test_a_graph_that_is_wired_wrongly_is_told_so():
    async def act(attempt): ...

    with pytest.raises(TypeError, match="plain functions"):
        gate.add_effect(StateGraph(Case), "pay", act=act, read_back=print, compare=["amount"])
    with pytest.raises(TypeError, match="lacks “approval”"):
        gate.add_effect(StateGraph(Notes), "pay", act=print, read_back=print, compare=["amount"])
    builder = StateGraph(Case).add_edge(START, "act")
    gate.add_effect(builder, "pay", act=pytest.fail, read_back=pytest.fail, compare=["amonut"])
    with pytest.raises(gate.NotApproved):
        builder.compile().invoke({"approval": {"type": "reject", "decision": "1"}})
    with pytest.raises(ValueError, match="would verify nothing"):
        builder.compile().invoke(
            {"approval": {"type": "approve", "decision": "1", "action": {"name": "pay", "args": RIGHT}}}
        )
