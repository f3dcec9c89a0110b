"""The demo's synthetic history: weeks of made-up requests, put through the real agents and operations on past dates."""

from datetime import datetime, timedelta
from decimal import Decimal
from itertools import count
from random import Random

import time_machine
from django.db import transaction
from django.utils import timezone

from reviews.accounts.teams import change_team
from reviews.core.lookups import find_agent
from reviews.domain.decisions import Submission
from reviews.domain.probe_cases import ProbeContent
from reviews.domain.proposals import DecisionType
from reviews.domain.roles import DECIDERS, Role
from reviews.models import GENERAL, ActorType, Claim, Person, Review, ReviewStatus, Team, Thread
from reviews.models.blind_view import View
from reviews.oversight import chance
from reviews.oversight.blind_review import is_blind, record_own_view
from reviews.oversight.fake_details import fake_details
from reviews.oversight.make_probe import ProbeRequest, make_probe
from reviews.oversight.planting import personal_details
from reviews.oversight.second_look import give_opinion, take_second_look
from reviews.queue import claim
from reviews.queue.assign import escalate
from reviews.queue.decide import decide
from reviews.queue.manage_work import set_away
from reviews.releases.steps import confirm_step, request_step
from reviews.staffing.absences import plan_absence
from reviews.threads.advance import advance
from reviews.threads.start import ThreadRequest, start

from . import synthetic
from .accounts_payable.cases import PAID_BEFORE, request_to_pay
from .bank.models import Outage
from .bank.seed import bill
from .probes import SEEDS, Seed
from .scenarios import CASES, first_day_of, request_for

DAYS = 21
_NOTE = "Synthetic history."
_RATES = {"probe_percent": 40, "blind_percent": 30, "second_look_percent": 20}
_CANARY_STEPS = {2: 5, 4: 25, 7: 50}
"""By the day: the percentage of refunds that version 2 gets from then on."""
_SATURDAY = 5
_LIKE = 12
"""A sandbox customer with ordinary files."""


def beginning(now: datetime) -> datetime:
    return timezone.localtime(now).replace(hour=8, minute=0, second=0, microsecond=0) - timedelta(days=DAYS)


def make_history(*, first: datetime, until: datetime) -> None:
    with chance.seeded(7) as dice, time_machine.travel(first) as clock:
        _History(dice, clock).make(first, until)


@transaction.atomic
def finish() -> None:
    """Hand the team over to visitors, also after a history that was cut short."""
    staff = Person.objects.filter(username__startswith=synthetic.PREFIX)
    now = timezone.now()
    manager = staff.filter(role=Role.MANAGER, is_away=False).first()
    if manager:
        _set_rates(dict.fromkeys(_RATES, 0))
        for person in staff.filter(role__in=DECIDERS):
            set_away(person_id=person.pk, is_away=True, by=manager, now=now)


def _set_rates(rates: dict[str, int]) -> None:
    change_team(Team.objects.get(name__iexact=GENERAL), rates, by=ActorType.OPERATOR, now=timezone.now())


class _History:
    def __init__(self, dice: Random, clock: time_machine.Traveller) -> None:
        self.dice = dice
        self.clock = clock
        self.serial = count(9001)
        self.staff = synthetic.hire(now=timezone.now())
        self.customers = [synthetic.new_customer(like=_LIKE, now=timezone.now()) for _ in range(8)]

    def make(self, first: datetime, until: datetime) -> None:
        for seed in SEEDS:
            self.make_probe(seed)
        _set_rates(_RATES)
        for day in range(1, DAYS):
            morning = first + timedelta(days=day)
            if day in _CANARY_STEPS:
                self.step_up(_CANARY_STEPS[day])
            agents = ["refunds", "payments", *self.dice.sample(["refunds", "payments", "cards", "cards"], day % 3)]
            self.work_a_spell(agents, start=morning, payment_times_out=day % 7 == 3)
            if morning.weekday() < _SATURDAY:
                self.work_a_spell(["refunds", "refunds"], start=morning + timedelta(hours=5))
            if day < DAYS - 3:  # The latest are left for a visitor.
                self.look_again()
        _set_rates(dict.fromkeys(_RATES, 0))
        self.pay_invoices()
        self.clock.move_to(max(until - timedelta(minutes=25), timezone.now()))
        self.leave_an_escalation()
        self.plan_an_absence()

    def work_a_spell(self, agents: list[str], *, start: datetime, payment_times_out: bool = False) -> None:
        """Have requests arrive over a few hours, and decide them all after a wait."""
        self.clock.move_to(max(start, timezone.now()))
        threads = []
        for agent in agents:
            self.clock.shift(timedelta(minutes=self.dice.randrange(10, 70)))
            threads.append(self.ask(agent, times_out=payment_times_out and agent == "payments"))
        self.clock.shift(timedelta(minutes=self.dice.choice([2, 5, 10, 20, 45, 130])))
        # A payment is asked again if a refund has changed the balance. None may be left for visitors.
        while self.work_the_queue():
            for thread in threads:
                advance(thread_id=thread.pk)

    def step_up(self, percent: int) -> None:
        """Have the demo's two admins send more refunds to version 2."""
        first, second = Person.objects.filter(is_demo=True, role=Role.ADMIN)
        version = find_agent("refunds").versions.get(name="2")
        asked = request_step(version_id=version.pk, percent=percent, message=_NOTE, by=first, now=timezone.now())
        confirm_step(request_id=asked.pk, by=second, now=timezone.now())

    def leave_an_escalation(self) -> None:
        """Leave one review with the managers, so that a visitor has something to reassign."""
        person = self.staff.careful
        review = Review.objects.get(pause__thread=self.ask("payments"), status=ReviewStatus.OPEN)
        self.clock.shift(timedelta(minutes=10))
        held = claim.claim(review_id=review.pk, by=person, now=timezone.now())
        self.clock.shift(timedelta(minutes=2))
        message = f"My shift is ending, and I have not checked the payee. Please give this to someone else. {_NOTE}"
        escalate(review_id=review.pk, token=held.token, message=message, by=person, now=timezone.now())

    def plan_an_absence(self) -> None:
        """Plan a week away for one of the visitors' reviewers, too far ahead to get in a visitor's way."""
        stand_in, person = Person.objects.filter(is_demo=True, role=Role.REVIEWER)
        today = timezone.localdate()
        monday = today + timedelta(weeks=6, days=-today.weekday())
        plan_absence(
            person_id=person.pk,
            first_day=monday,
            last_day=monday + timedelta(days=4),
            stand_in_id=stand_in.pk,
            by=self.staff.manager,
            now=timezone.now(),
        )

    def pay_invoices(self) -> None:
        """Have a supplier's earlier invoices approved, so that the one in the queue has a past."""
        agent = find_agent("accounts_payable")
        for invoice in PAID_BEFORE:
            asked = request_to_pay(invoice, first_day_of(agent.name))
            request = ThreadRequest(input=asked, idempotency_key=f"history-{invoice.number}")
            thread, _ = start(agent=agent, request=request, by=self.staff.service, now=timezone.now())
            advance(thread_id=thread.pk)
            for review in Review.objects.filter(pause__thread=thread).order_by("number"):
                held = claim.claim(review_id=review.pk, by=self.staff.steady, now=timezone.now())
                self.answer(held, DecisionType.APPROVE, seconds=60)
            advance(thread_id=thread.pk)

    def ask(self, agent: str, *, case: str = "", times_out: bool = False) -> Thread:
        customer = self.dice.choice(self.customers)
        now = timezone.now()
        number = next(self.serial)
        if case:
            message = CASES[case].message
            like = CASES[case].customer
            customer = synthetic.new_customer(like=like, now=now) if like else ""
        elif agent == "refunds":
            fee = Decimal(self.dice.choice([24, 48, 80, 120, 320, 640]))
            bill(customer, str(number), fee, [fee, fee], at=now - timedelta(days=2))
            message = f"Invoice {number} has been charged twice. Please refund one."
        elif agent == "payments":
            message = f"Please send £{self.dice.randrange(260, 480)} to {self.dice.choice(synthetic.PAYEES)}"
        else:
            message = f"I would like a credit card with a £{self.dice.choice([1, 2, 3])},000 limit."
        if times_out:
            Outage.objects.create(customer_id=customer, service="transfer_reply", failures_left=1)
        request = request_for(customer, message, f"history-{number}")
        thread, _ = start(agent=find_agent(agent), request=request, by=self.staff.service, now=now)
        advance(thread_id=thread.pk)
        return thread

    def make_probe(self, seed: Seed) -> None:
        """Make a probe from a new review. The manager takes its thread to the end, so that no reviewer has met it."""
        manager = self.staff.manager
        thread = self.ask(seed.agent, case=seed.case)
        while review := Review.objects.filter(pause__thread=thread, status=ReviewStatus.OPEN).first():
            by = self.staff.steady if review.approvers else manager
            self.answer(claim.claim(review_id=review.pk, by=by, now=timezone.now()), DecisionType.APPROVE, seconds=90)
            advance(thread_id=thread.pk)
        reviews = Review.objects.filter(pause__thread=thread).order_by("-number")
        source, action = next((r, a) for r in reviews if (a := r.snapshot.proposal.action) and a.name == seed.action)
        recipe = ProbeRequest(
            field=f"action.args.{seed.argument}",
            value=seed.spoil(str(action.args[seed.argument])),
            check=seed.check,
            explanation=seed.explanation,
            replacements=fake_details(personal_details(ProbeContent.of(source.snapshot, source.subject)), self.dice),
        )
        make_probe(review_id=source.pk, recipe=recipe, by=manager, now=timezone.now())

    def work_the_queue(self) -> bool:
        """Decide what is in the queue, and return whether there was anything."""
        staff = self.staff
        has_worked = False
        while True:
            person = Person.objects.get(pk=self.dice.choice([staff.careful, staff.steady, staff.hasty]).pk)
            if (held := claim.claim_next(by=person, now=timezone.now())) is None:
                return has_worked
            is_hasty = person == staff.hasty
            review = held.review
            has_worked = True
            if is_blind(review, person):
                view = self.dice.choices(list(View), [14, 4, 1])[0]
                record_own_view(review_id=review.pk, token=held.token, view=view, by=person, now=timezone.now())
            seconds = self.dice.randint(3, 14) if is_hasty else self.dice.randint(35, 200)
            self.answer(held, DecisionType.APPROVE if is_hasty else self.judge(review, person), seconds=seconds)

    def judge(self, review: Review, person: Person) -> DecisionType:
        if not review.is_probe:
            kinds = [DecisionType.APPROVE, DecisionType.EDIT, DecisionType.REJECT]
            action = review.current.proposal.action
            return self.dice.choices(kinds, [7, 1.5 if action and "amount" in action.args else 0, 1.5])[0]
        is_right = person == self.staff.careful or self.dice.random() < 0.85
        return DecisionType.APPROVE if review.probe.is_sound == is_right else DecisionType.REJECT

    def answer(self, held: Claim, kind: DecisionType, *, seconds: int) -> None:
        shown = held.review.current
        answers = dict.fromkeys((check.id for check in shown.checklist), "yes")
        args = None
        reason = ""
        if kind is DecisionType.REJECT:
            reason = self.dice.choice(shown.reasons)
            answers[self.dice.choice(list(answers))] = "no"
        elif kind is DecisionType.EDIT and shown.proposal.action:
            args = shown.proposal.action.args | {"amount": str(Decimal(shown.proposal.action.args["amount"]) - 10)}
            answers["amount"] = "no"
            reason = "Wrong amount"
        self.clock.shift(seconds)
        submission = Submission(type=kind, checklist=answers, args=args, reason=reason, message=_NOTE)
        decide(review_id=held.review_id, token=held.token, submission=submission, by=held.person, now=timezone.now())

    def look_again(self) -> None:
        for person in (self.staff.careful, self.staff.steady):
            while look := take_second_look(by=person, now=timezone.now()):
                agrees = self.dice.random() < 0.88
                give_opinion(look_id=look.pk, agrees=agrees, message=_NOTE, by=person, now=timezone.now())
