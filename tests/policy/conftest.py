import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

from reviews.models import Review

from ..graphs.desk import IBAN_ON_RECORD, Planned
from ..payer import set_policy

AMOUNTS = [{"action": "pay", "argument": "amount", "currency_argument": "currency"}]


class Told(Planned):
    """Looks the supplier up, and then makes the calls that the first message lists."""

    def _generate(self, messages, stop=None, run_manager=None, **options):
        turns = [[("look_up", {})], json.loads(messages[0].text), []]
        turn = turns[sum(each.type == "ai" for each in messages)]
        calls = [{"id": f"call_{number}", "name": name, "args": args} for number, (name, args) in enumerate(turn)]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


def payment(amount=100, supplier="Acme", **more):
    return "pay", {"supplier": supplier, "iban": IBAN_ON_RECORD, "amount": amount, "currency": "GBP"} | more


class Clerk:
    """A stock agent that pays and writes letters. `paid` has what it has really paid."""

    def __init__(self, world):
        self.world = world
        self.paid = []

        @tool
        def look_up() -> dict:
            """Look the supplier up."""
            return {"iban": IBAN_ON_RECORD}

        @tool
        def pay(supplier: str, iban: str, amount: float, currency: str, invoice: str = "") -> str:
            """Pay a supplier."""
            self.paid.append(amount)
            return "Paid"

        @tool
        def write(supplier: str, letter: str) -> str:
            """Write to a supplier."""
            return "Sent"

        middleware = [HumanInTheLoopMiddleware({"pay": True, "write": True})]
        world.host("clerk", create_agent(Told(turns=[]), [look_up, pay, write], middleware=middleware))

    def follows(self, *rules, **content):
        return set_policy(self.world, "clerk", *rules, amounts=AMOUNTS, **content)

    def start(self, *calls, **about):
        return self.world.start("clerk", {"messages": [json.dumps(calls)]}, **about)

    def asks(self, *calls, **about):
        """The reviews of one turn, whether or not policy has decided them."""
        return list(Review.objects.filter(pause__thread=self.start(*calls, **about)).order_by("number"))

    def pays(self, *args, subject="", **more):
        return self.asks(payment(*args, **more), subject=subject)[0]


@pytest.fixture
def clerk(world):
    return Clerk(world)
