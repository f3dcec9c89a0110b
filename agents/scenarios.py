"""Playing the demo's cases by really running their agents. The demo, its visitors and the tests all do."""

from datetime import date, datetime

from django.db import transaction

from reviews.core.lookups import find_agent
from reviews.models import Person, Policy, Thread
from reviews.runtime.hosted import fleet
from reviews.threads.advance import advance
from reviews.threads.start import ThreadRequest, add_input, start
from reviews.threads.waiting import wait_until_at_rest

from .accounts_payable import cases as accounts_payable
from .bank.models import Outage
from .cards import cases as cards
from .case import Case, input_for
from .complaints import cases as complaints
from .copilot import cases as copilot
from .credit_memo import cases as credit_memo
from .fraud import cases as fraud
from .investments import cases as investments
from .mortgages import cases as mortgages
from .payments import cases as payments
from .refunds import cases as refunds
from .research import cases as research
from .restructure import cases as restructure

_PATIENCE_SECONDS = 20

CASES: dict[str, Case] = {
    case.key: case
    for agent in (
        refunds,
        payments,
        credit_memo,
        cards,
        mortgages,
        complaints,
        copilot,
        research,
        accounts_payable,
        restructure,
        investments,
        fraud,
    )
    for case in agent.CASES
}


def request_for(customer: str, message: str, key: str) -> ThreadRequest:
    return ThreadRequest(input=input_for(customer, message), subject=customer, idempotency_key=key)


def first_day_of(agent: str) -> date:
    """The day that an agent was registered. Its documents bear that date, so a restart repeats the same request."""
    published_at = Policy.objects.get(agent__name=agent, number=1).published_at
    assert published_at is not None
    return published_at.date()


def opening_of(case: Case, occasion: str = "demo") -> ThreadRequest:
    key = f"{occasion}-{case.key}"
    if case.own_input:
        return ThreadRequest(input=case.own_input(first_day_of(case.agent)), idempotency_key=key)
    return request_for(case.subject, case.message, key)


def _run(thread: Thread) -> None:
    """Run the thread in this process or, if that is the web server's, wait for a worker to."""
    if fleet.is_barred():
        wait_until_at_rest(thread.pk, _PATIENCE_SECONDS)
    else:
        advance(thread_id=thread.pk)


def play(key: str, *, by: Person, now: datetime, occasion: str = "demo") -> Thread:
    """Play a case until a person is needed. On the same occasion it is played only once."""
    case = CASES[key]
    with transaction.atomic():  # So that no worker starts before the outages have.
        thread, is_new = start(agent=find_agent(case.agent), request=opening_of(case, occasion), by=by, now=now)
        for service, times in case.faults.items() if is_new else ():
            Outage.objects.create(customer_id=case.subject, service=service, failures_left=times)
    if is_new:
        _run(thread)
        if case.meanwhile:
            case.meanwhile(case.subject, now)
        if case.follow_up:
            add_input(thread_id=thread.pk, value={"message": case.follow_up}, by=by, now=now)
            _run(thread)
    return thread
