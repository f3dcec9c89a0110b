import json
from itertools import count

import pytest
from django.utils import timezone
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

from reviews.models import Agent
from reviews.releases import steps
from reviews.releases.choosing import place_of

from ..graphs.desk import Planned


class Paying(Planned):
    """Pays what the first message says, and reports its tokens."""

    tokens: int = 0

    def _generate(self, messages, stop=None, run_manager=None, **options):
        is_first = not any(each.type == "ai" for each in messages)
        calls = [{"id": "call", "name": "pay", "args": {"amount": json.loads(messages[0].text)}}] if is_first else []
        usage = {"input_tokens": self.tokens, "output_tokens": 0, "total_tokens": self.tokens}
        reply = AIMessage("", tool_calls=calls, usage_metadata=usage, response_metadata={"model_name": "a-named-model"})
        return ChatResult(generations=[ChatGeneration(message=reply)])


class Payables:
    """A stock agent in two versions. `paid` has what each has really paid."""

    def __init__(self, world, name="payables"):
        self.world = world
        self.name = name
        self.paid = []
        self._numbers = count()

    def deploy(self, version, *, tokens=10, breaks=False, **declared):
        @tool
        def pay(amount: int) -> str:
            """Pay a supplier."""
            self.paid.append((version, amount))
            if breaks:
                raise RuntimeError("The line dropped.")
            return "Paid"

        middleware = [HumanInTheLoopMiddleware({"pay": True})]
        graph = create_agent(Paying(turns=[], tokens=tokens), [pay], middleware=middleware)
        self.world.host(self.name, graph, version=version, **declared)

    @property
    def agent(self):
        return Agent.objects.get(name=self.name)

    def version(self, name):
        return self.agent.versions.get(name=name)

    def request(self, percent, version="2"):
        version_id = self.version(version).pk
        return steps.request_step(
            version_id=version_id, percent=percent, message="It tested well", by=self.world.admin, now=timezone.now()
        )

    def step(self, *percents, version="2"):
        for percent in percents:
            request = self.request(percent, version)
            steps.confirm_step(request_id=request.pk, by=self.world.other_admin, now=timezone.now())
        return self.agent.canary

    def subject(self, low, high):
        """A new subject whose place, for version 2, is in this range."""
        names = (f"CUS-{number:07}" for number in self._numbers)
        return next(name for name in names if low <= place_of(name, agent_name=self.name, candidate_name="2") < high)

    def start(self, amount=10, **about):
        return self.world.start(self.name, {"messages": [str(amount)]}, **about)

    def on_candidate(self, amount=10, **about):
        return self.start(amount, subject=self.subject(0, 5), **about)

    def on_stable(self, amount=10, **about):
        return self.start(amount, subject=self.subject(50, 100), **about)

    def decide(self, thread, kind, **options):
        self.world.decide(self.world.review(thread), kind, **options)
        thread.refresh_from_db()
        return thread


@pytest.fixture
def payables(world):
    agent = Payables(world)
    agent.deploy("1")
    agent.deploy("2", tokens=25)
    return agent
