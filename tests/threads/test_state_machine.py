"""Any order of claims, expiries, decisions, moves, input, stops and deliveries does what `review_model` says."""

import sys
from collections import Counter, defaultdict
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from langgraph.config import get_config

from reviews import gate
from reviews.controls import stop
from reviews.domain.errors import Refusal
from reviews.models import Claim, Decision, Receipt, Review, Stop, Team, Thread
from reviews.queue import assign, claim
from reviews.queue.decide import decide
from reviews.scheduler.sweep import sweep
from reviews.threads import start
from reviews.threads.advance import advance
from tests import payer
from tests.graphs.outside import chain
from tests.review_model import CLAIM, MANAGER, TWO_APPROVALS_FROM, Conversation, Hold, edited

PEOPLE = ["ann", "bob", MANAGER]
SEQUELS = ["stop deliver lift crash input stop deliver lift", "input deliver", "lift crash input", "lift deliver", ""]
VERDICTS = ["approve edit", "approve reject", "edit", "reject", "approve"]
MISHAPS = ["expire", "escalate", "reassign", "forged", "borrowed"]
people, amounts = st.sampled_from(PEOPLE), st.sampled_from([40, 150])
kinds, picks = st.sampled_from(["approve", "approve", "edit", "reject"]), st.integers(0, 11)


def other_than(person):
    return PEOPLE[PEOPLE.index(person) - 1]


def misused(hold, how):
    """The hold to decide under, and who does."""
    person = other_than(hold.person) if how == "borrowed" else hold.person
    return Hold(person, hold.until, uuid4()) if how == "forged" else hold, person


class Agent:
    """It notes each answer that it acts on, outside its state."""

    def __init__(self):
        self.heard, self.crashes = defaultdict(list), False
        self.graph = chain(("ask", self.ask), ("act", self.act), ("ask_again", self.ask), ("act_again", self.act))

    def ask(self, state):
        answer = gate.ask(
            "Pay a supplier",
            action=gate.Action(name="pay", args={"amount": state["text"]}),
            amount=gate.Money(value=state["text"], currency="GBP", argument="amount"),
            editable={"amount": gate.amount_field("GBP")},
            allowed=["approve", "edit", "reject"],
        )
        return {"log": [[answer.decision, answer.action and answer.action.args["amount"]]]}

    def act(self, state):
        if self.crashes:
            raise ConnectionError
        decision, amount = state["log"][-1]
        self.heard[get_config()["configurable"]["thread_id"]].append((decision, amount and float(amount)))


class Desk(RuleBasedStateMachine):
    def __init__(self, world, agent, staff, seen):
        super().__init__()
        self.world, self.agent, self.staff, self.seen = world, agent, staff, seen
        self.now, self.threads, self.holds, self.switch = timezone.now(), [], [], None

    @property
    def questions(self):
        return [question for thread in self.threads for question in thread.questions]

    def question(self, pick):
        """Mostly an open one, or few steps would get anywhere."""
        open_ones = [question for question in self.questions if question.status == "open"]
        among = open_ones if open_ones and pick < 10 else self.questions
        return among[pick % len(among)]

    def attempt(self, name, is_allowed, operation, **arguments):
        try:
            result = operation(**arguments, now=self.now)
        except Refusal as refusal:
            assert not is_allowed, f"{name} was refused: {refusal}"  # noqa: PT017
            self.seen[f"{name} refused"] += 1
            return None
        assert is_allowed, f"{name} should have been refused"
        self.seen[name] += 1
        return result

    @initialize(first=amounts, second=amounts, requester=people)
    def start(self, first, second, requester):
        for amount, name in ((first, None), (second, requester)):
            thread = self.world.start("payer", {"text": str(amount)}, run=False, requested_by=self.staff.get(name))
            self.threads.append(Conversation(thread.pk, name, [amount]))
        self.deliver(crashes=False)

    @rule(pick=picks, person=people)
    def claim(self, pick, person):
        self.take(self.question(pick), person)

    def take(self, question, person):
        is_allowed = question.may_claim(person, self.now)
        made = self.attempt("claim", is_allowed, claim.claim, review_id=question.id, by=self.staff[person])
        return made and self.note_claim(question, person, made)

    @rule(person=people)
    def claim_next(self, person):
        free = {each.id: each for each in self.questions if each.may_claim(person, self.now)}
        free = {key: each for key, each in free.items() if not each.holder(self.now)}
        made = claim.claim_next(by=self.staff[person], now=self.now)
        assert (made and made.review_id) in (list(free) or [None])
        if made:
            self.note_claim(free[made.review_id], person, made)

    def note_claim(self, question, person, made):
        hold = question.claim(person, self.now)
        if hold.token is None:
            assert made.token not in [each.token for _, each in self.holds]
            hold.token = made.token
            self.holds.append((question, hold))
        assert made.token == hold.token
        return question, hold

    @rule(seconds=st.sampled_from([CLAIM.seconds, CLAIM.seconds - 1, 300]), sweeps=st.booleans())
    def expire(self, seconds, sweeps):
        self.now += timedelta(seconds=seconds)
        if sweeps:
            sweep(now=self.now)
            for question in (question for thread in self.threads for question in thread.questions):
                question.sweep(self.now)

    def some_hold(self, pick):
        """Any that there has been, and the latest most often."""
        return self.holds[-1 if pick < 6 else pick % len(self.holds)]

    @precondition(lambda self: self.holds)
    @rule(pick=picks, kind=kinds)
    def decide_with_any_token(self, pick, kind):
        question, hold = self.some_hold(pick)
        self.decide(question, hold, hold.person, kind)

    @rule(pick=picks, person=people, verdicts=st.sampled_from(VERDICTS), then=st.sampled_from(SEQUELS))
    def see_through(self, pick, person, verdicts, then):
        """A short cut to a decided review and the rarer things that can befall it, which chance would seldom reach."""
        question, kinds = self.question(pick), iter(verdicts.split())
        for name in (person, *PEOPLE):
            if question.may_claim(name, self.now):
                held, kind = self.take(question, name), next(kinds, "approve")
                for _ in range(2):  # As a client would whose reply was lost.
                    self.decide(*held, name, kind)
                self.try_to_reassign(question, name)
        (index,) = [index for index, thread in enumerate(self.threads) if question in thread.questions]
        for step in then.split():
            self.agree()
            if step in ("stop", "lift"):
                if bool(self.switch) == (step == "lift"):
                    self.stop_or_lift(is_for_all=True)
            elif step == "input":
                self.new_input(index, amount=40, delivers=False)
            else:
                self.deliver(crashes=step == "crash")

    @rule(pick=picks, person=people, kind=kinds, mishap=st.sampled_from(MISHAPS))
    def lose_a_claim(self, pick, person, kind, mishap):
        """Another short cut: a decision that comes just too late, or from the wrong hands."""
        question = self.question(pick)
        person = next((name for name in (person, *PEOPLE) if question.may_claim(name, self.now)), person)
        if not self.take(question, person):
            return
        hold = question.hold
        self.seen[f"claim lost: {mishap}"] += 1
        if mishap == "expire":
            self.expire(CLAIM.seconds, sweeps=False)
        elif mishap == "escalate":
            self.try_to_escalate(question, hold, person)
        elif mishap == "reassign":
            self.try_to_reassign(question, other_than(person))
        self.decide(question, *misused(hold, mishap), kind)
        self.take(question, person)

    def decide(self, question, hold, person, kind):
        earlier = question.decided.get(hold) if hold.person == person else None
        is_allowed = earlier == kind if earlier else question.is_held(hold, person, self.now)
        hold.amount = hold.amount if earlier == "edit" else edited(question.amount)
        fields = {"args": {"amount": f"{hold.amount}.00"}} if kind == "edit" else {}
        made = self.attempt(
            "repeat" if earlier else "decide",
            is_allowed,
            decide,
            review_id=question.id,
            token=hold.token,
            submission=self.world.submission(Review(pk=question.id), kind, **fields),
            version=Review.objects.get(pk=question.id).round,
            by=self.staff[person],
        )
        if made:
            decision, is_new = made
            assert is_new == (not earlier)
            if is_new:
                self.seen["approval voided"] += kind == "edit" and bool(question.approvers)
                question.decide(kind, str(decision.pk))

    @precondition(lambda self: self.holds)
    @rule(pick=picks)
    def escalate(self, pick):
        question, hold = self.some_hold(pick)
        self.try_to_escalate(question, hold, hold.person)

    def try_to_escalate(self, question, hold, person):
        is_allowed = question.is_held(hold, person, self.now) and not question.is_escalated
        given = {"review_id": question.id, "token": hold.token, "message": "", "by": self.staff[person]}
        if self.attempt("escalate", is_allowed, assign.escalate, **given):
            question.escalate()

    @rule(pick=picks, to=st.sampled_from([*PEOPLE, None]))
    def reassign(self, pick, to):
        self.try_to_reassign(self.question(pick), to)

    def try_to_reassign(self, question, to):
        is_allowed = any(question.suits(person) for person in ([to] if to else PEOPLE))
        recipient = self.staff[to] if to else Team.objects.get(name="General")
        given = {"review_id": question.id, "to": recipient, "message": "Yours", "by": self.staff[MANAGER]}
        if self.attempt("reassign", is_allowed, assign.reassign, **given):
            question.reassign(to)

    @rule(pick=picks, amount=amounts, delivers=st.booleans())
    def new_input(self, pick, amount, delivers):
        thread = self.threads[pick % len(self.threads)]
        given = {"thread_id": thread.id, "value": {"text": str(amount)}, "by": self.world.service}
        if self.attempt("input", thread.takes_input, start.add_input, **given):
            self.seen["decision superseded"] += bool(thread.current and thread.current.answer)
            thread.add_input(amount)
        if delivers:
            self.deliver(crashes=False)

    @rule(is_for_all=st.booleans())
    def stop_or_lift(self, is_for_all):
        if self.switch:
            stop.lift(stop_id=self.switch.pk, message="All clear", by=self.staff[MANAGER], now=self.now)
        self.switch = None if self.switch else payer.throw_stop(self.world, None if is_for_all else "payer")

    @rule(crashes=st.booleans())
    def deliver(self, crashes):
        """Advance every thread, whether or not it has work. A delivery crashes at most once."""
        Thread.objects.exclude(retry_at=None).update(retry_at=None)
        for thread in self.threads:
            before = thread.current and thread.current.delivery
            self.agent.crashes = crashes and before == "ready"
            advance(thread_id=thread.id)
            thread.work(is_stopped=bool(self.switch), crashes=self.agent.crashes)
            self.seen[f"{before} {'held' if self.switch else 'delivered'}"] += 1
            if thread.current and thread.current.id is None:
                thread.current.id = self.world.review(thread.id).pk

    @invariant()
    def agree(self):
        ids = [question.id for question in self.questions]
        rows = Review.objects.filter(pause__thread__in=[thread.id for thread in self.threads])
        stored = {pk: rest for pk, *rest in rows.values_list("pk", "status", "pause__status")}
        assert stored == {each.id: [each.status, each.delivery] for each in self.questions}

        live = Claim.objects.filter(review__in=ids, ended_at=None, expires_at__gt=self.now)
        held = [(each.id, each.hold.token) for each in self.questions if each.holder(self.now)]
        assert sorted(live.values_list("review", "token")) == sorted(held)

        made = Counter(Decision.objects.filter(review__in=ids).values_list("review", "claim__token", "type"))
        assert made == {(q.id, hold.token, kind): 1 for q in self.questions for hold, kind in q.decided.items()}

        receipts = Receipt.objects.filter(review__in=ids, kind="delivery").values_list("parent__decision", "result")
        ended = [each for each in self.questions if each.answer and each.delivery in ("applied", "superseded")]
        assert sorted((str(pk), result) for pk, result in receipts) == sorted((q.answer[0], q.delivery) for q in ended)

        assert [self.agent.heard[str(each.id)] for each in self.threads] == [each.heard for each in self.threads]

    def teardown(self):
        """Once nothing holds it, every decision arrives. Then the queue is emptied for the next example."""
        try:
            if self.switch:
                self.stop_or_lift(True)
            if sys.exception() is None:
                self.deliver(crashes=False)
                self.agree()
        finally:
            Stop.objects.all().delete()
            Review.objects.filter(status="open").update(status="withdrawn")


@pytest.mark.slow
def test_any_order_of_operations_agrees_with_the_model(world):
    agent, seen = Agent(), Counter()
    staff = {"ann": world.reviewer, "bob": world.other_reviewer, MANAGER: world.manager}
    world.host("payer", agent.graph, repeatable=["act", "act_again"])
    two = payer.rule("review", f"amount is_at_least £{TWO_APPROVALS_FROM}", approvals=2)
    payer.set_policy(world, "payer", two, otherwise={"deadline_minutes": 100_000})

    verbs = ("claim", "decide", "repeat", "escalate", "reassign", "input")
    deliveries = [f"{status} {end}" for status in ("ready", "delivering") for end in ("held", "delivered")]
    wanted = {*verbs, *(f"{verb} refused" for verb in verbs), *deliveries}
    wanted |= {"decision superseded", "approval voided", *(f"claim lost: {mishap}" for mishap in MISHAPS)}
    # No shrinking: at a second for each try it would take many minutes, and a failure is short enough to read.
    limits = settings(
        phases=[Phase.generate], max_examples=12, stateful_step_count=20, suppress_health_check=list(HealthCheck)
    )

    # One seed is enough, unless a change to the rules or to Hypothesis leaves some path untried.
    for number in range(4):
        run_state_machine_as_test(seed(number)(lambda: Desk(world, agent, staff, seen)), settings=limits)
        if not (untried := wanted - set(+seen)):
            break
    assert not untried
