from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from reviews.models import Review, Thread
from reviews.scheduler.sweep import sweep


def calls(*suppliers):
    return {
        "action_requests": [{"name": "pay", "args": {"supplier": each}} for each in suppliers or ["Acme"]],
        "review_configs": [{"action_name": "pay", "allowed_decisions": ["approve", "edit", "reject"]}],
    }


class Caller:
    """A service with an external agent, `payments`."""

    def __init__(self, world, service):
        self.world = world
        self.api = world.api(service)

    def post(self, **fields):
        return self.api.post("requests/", {"agent": "payments", "key": uuid4().hex, "payload": calls()} | fields)

    def ask(self, **fields):
        reply = self.post(**fields)
        assert reply.status_code == 201, reply.text
        return reply.json()

    def decided(self, kind="approve", given=None, **fields):
        request = self.ask(**fields)
        for review in open_reviews(request):
            self.world.decide(review, kind, **given or {})
        return request

    def taken(self, kind="approve", **fields):
        request = self.decided(kind, **fields)
        reply = self.take(request)
        assert reply.status_code == 200, reply.text
        return request | reply.json()

    def read(self, request, **query):
        return self.api.get(f"requests/{request['id']}/", **query).json()

    def take(self, request, attempt="first"):
        return self.api.post(f"requests/{request['id']}/take/", {"attempt": attempt})

    def withdraw(self, request):
        return self.api.post(f"requests/{request['id']}/withdraw/", {})

    def report(self, request, status="ran", **fields):
        body = {"kind": "outcome", "status": status, "summary": "So it went"} | fields
        return self.api.post(f"requests/{request['id']}/reports/", body)


def open_reviews(request):
    return list(Review.objects.filter(pause__thread=request["thread"], status="open").order_by("number"))


def thread_of(request):
    return Thread.objects.get(pk=request["thread"])


def let_the_grace_pass():
    sweep(now=timezone.now() + timedelta(minutes=6))


@pytest.fixture
def caller(world):
    return Caller(world, world.service)
