"""What the tests of the sandbox's agents share."""

from itertools import count

from django.utils import timezone

from agents import scenarios
from agents.bank.models import Booking, Outage
from agents.bank.seed import customer_id
from agents.case import input_for
from reviews.models import Receipt, Thread
from reviews.runtime.base import LeaseLost
from reviews.runtime.checkpoints import saving


def write(bank, agent, customer, message):
    return bank.start(agent, input_for(customer_id(customer) if customer else "", message))


def play(bank, key):
    return bank.work(scenarios.play(key, by=bank.service, now=timezone.now()))


def fail(customer, service, times=2):
    Outage.objects.create(customer_id=customer_id(customer), service=service, failures_left=times)


def proposal(bank, thread):
    return bank.review(thread).current.proposal


def decide(bank, thread, kind="approve", *, changes=None, **fields):
    """Decides the one open review, and returns the thread as it then stands."""
    if changes:
        fields["args"] = proposal(bank, thread).action.args | changes
    bank.decide(bank.review(thread), kind, **fields)
    return bank.work(thread)


def booked():
    return [booking.terms for booking in Booking.objects.exclude(kind="").order_by("pk")]


def into(graph, node):
    return {edge.source for edge in graph.get_graph().edges if edge.target == node}


def crash_after_booking(bank, thread, monkeypatch):
    """Approves, and cuts the worker off once the bank has booked but before LangGraph has stored that it did."""
    write, cuts = saving._write, count()

    def cut(connection, lease, inserts, values):
        if "task" in values and "receipts" in values["channels"] and next(cuts) == 0:
            lease.lose()
            raise LeaseLost
        write(connection, lease, inserts, values)

    monkeypatch.setattr(saving, "_write", cut)
    bank.decide(bank.review(thread), "approve")
    thread.refresh_from_db()
    assert (len(booked()), thread.values["reply"]) == (1, "")

    Thread.objects.update(retry_at=None)
    thread = bank.work(thread)
    outcomes = [receipt.content["status"] for receipt in Receipt.objects.filter(thread=thread, kind="outcome")]
    assert (thread.status, len(booked()), outcomes.count("verified")) == ("finished", 1, 1)
    return thread
