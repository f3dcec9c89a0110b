"""What a test needs to play every part: services, reviewers and the worker. All through the real operations."""

import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from django.db import connection
from django.test import Client
from django.utils import timezone

from agents.bank.models import Movement
from reviews.accounts import people
from reviews.accounts.teams import ensure_team
from reviews.connections.register import register_hosted
from reviews.connections.versions import mark_the_rest_unavailable
from reviews.core.lookups import find_agent
from reviews.domain.agent_settings import AgentSettings
from reviews.domain.decisions import Submission
from reviews.domain.errors import Refusal
from reviews.models import ActorType, Agent, Person, Review, Thread
from reviews.queue import claim
from reviews.queue.decide import decide
from reviews.runner.sources import GraphSource
from reviews.runtime import catalog, leases
from reviews.runtime.agents import runtime_of
from reviews.runtime.configfiles import read_project
from reviews.threads import start
from reviews.threads.advance import advance

CONFIG = Path(__file__).parent / "graphs/langgraph.json"
OUTSIDE = {source.name: source for source in read_project(CONFIG).graphs}
SANDBOX = catalog.sources()
OPERATOR = ActorType.OPERATOR

_made_here = sys.modules.setdefault("graphs_made_in_tests", types.ModuleType("graphs_made_in_tests"))
_serial = count()


class World:
    def person(self, name, role="reviewer", teams=("General",), password=None):
        now = timezone.now()
        found = [ensure_team(team, by=OPERATOR, now=now) for team in teams]
        return people.save_account(
            Person(username=name, role=role), teams=found, password=password, by=OPERATOR, now=now
        )

    reviewer = cached_property(lambda self: self.person("reviewer1"))
    other_reviewer = cached_property(lambda self: self.person("reviewer2"))
    manager = cached_property(lambda self: self.person("manager1", "manager"))
    auditor = cached_property(lambda self: self.person("auditor1", "auditor"))
    admin = cached_property(lambda self: self.person("admin1", "admin"))
    other_admin = cached_property(lambda self: self.person("admin2", "admin"))
    service = cached_property(lambda self: self.person("service1", "service"))
    second_service = cached_property(lambda self: self.person("service2", "service"))
    second_teams_manager = cached_property(lambda self: self.person("far", "manager", teams=["Far"]))

    def host(self, name, graph=None, version="1", **declared):
        """Register a graph of `graphs/outside.py` by name, or the one given. Giving another is a deploy.

        `declared` is its entry in merehaven.json.
        """
        source = OUTSIDE.get(name)
        if graph is not None:
            variable = f"graph{next(_serial)}"
            setattr(_made_here, variable, graph)
            source = GraphSource(name, f"{_made_here.__name__}:{variable}", own_folders=(Path(__file__).parent,))
        if source:
            catalog.add(replace(source, version=version, settings=AgentSettings.model_validate(declared)))
        register_hosted(now=timezone.now())
        mark_the_rest_unavailable(catalog.sources())
        return Agent.objects.get(name=name)

    def start(self, name, value=None, *, run=True, **about):
        if not Agent.objects.filter(name=name).exists():
            self.host(name)
        if value is None:
            value = {"messages": ["Please credit me"]} if name in ("batched", "per_call") else {"log": []}
        request = start.ThreadRequest(input=value, **about)
        thread, _ = start.start(agent=find_agent(name), request=request, by=self.service, now=timezone.now())
        return self.work(thread) if run else thread

    def work(self, thread=None):
        """Be the worker, for every thread that has work. Returns the given thread as it now stands."""
        for thread_id in Thread.objects.exclude(wake_at=None).order_by("created_at").values_list("pk", flat=True):
            advance(thread_id=thread_id)
        return thread and Thread.objects.get(pk=thread.pk)

    @contextmanager
    def holding(self, thread):
        """Be another worker, which holds the thread's lease."""
        lease = leases.take(thread.pk, thread.agent_id)
        try:
            with runtime_of(thread).open(thread, lease) as runner:
                yield runner
        finally:
            leases.release(lease)

    def open_reviews(self, thread):
        return list(Review.objects.filter(pause__thread=thread, status="open").order_by("number"))

    def review(self, thread, title=""):
        """The thread's one open review, or its one whose title, before any arguments, contains this."""
        (found,) = [review for review in self.open_reviews(thread) if title in review.title.partition(" · ")[0]]
        return found

    def claim(self, review, by=None):
        return claim.claim(review_id=review.pk, by=by or self.reviewer, now=timezone.now())

    def submission(self, review, kind, **fields):
        defaults = {
            "checklist": {check.id: "yes" for check in Review.objects.get(pk=review.pk).current.checklist},
            "has_value": "value" in fields,
        }
        defaults |= {"message": "Because I checked."} if kind in ("edit", "reject") else {}
        return Submission(type=kind, **defaults | fields)

    def decide(self, review, kind, *, by=None, deliver=True, **fields):
        by = by or self.reviewer
        token, submission = self.claim(review, by).token, self.submission(review, kind, **fields)
        decision, _ = decide(review_id=review.pk, token=token, submission=submission, by=by, now=timezone.now())
        if deliver:
            self.work()
        return decision

    def browser(self, person):
        client = Client(headers={"host": "localhost"})
        client.force_login(person)
        return client

    def api(self, person):
        return Api(people.issue_token(person=person, by=OPERATOR, now=timezone.now()))


class Api:
    def __init__(self, token):
        self.client = Client(headers={"host": "localhost", "authorization": f"Bearer {token}"})

    def get(self, path, **query):
        return self.client.get(f"/api/v1/{path}", query)

    def post(self, path, body=None, **headers):
        return self.client.post(f"/api/v1/{path}", "" if body is None else body, "application/json", headers=headers)


def tool_results(thread):
    return [message["content"] for message in thread.values["messages"] if message["type"] == "tool"]


def refund_thread(world, message="I was charged twice for invoice 4471", customer="CUS-0000001", **options):
    return world.start("refunds", {"customer_id": customer, "message": message}, **options)


def refunds_paid():
    return [str(amount) for amount in Movement.objects.filter(entry__kind="refund").values_list("amount", flat=True)]


def at_once(*calls):
    """Run each call on its own thread and connection, all let go together. A refusal is returned, not raised."""
    gate = threading.Barrier(len(calls))

    def run(call):
        gate.wait()
        try:
            return call()
        except Refusal as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
