"""The OpenAI Agents SDK and Pydantic AI, beyond their examples."""

import asyncio
from dataclasses import dataclass, field

import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from merehaven_client import AlreadyTaken, openai_agents
from merehaven_client import pydantic_ai as pydantic_adapter
from pydantic_ai.models.function import FunctionModel

import agents
from benchmarks.stack import eventually

SUPPLIERS = ("Acme", "Bolt", "Crow", "Fails")


@dataclass
class Books:
    paid: list[str] = field(default_factory=list)

    def pay(self, supplier):
        self.paid.append(supplier)
        if supplier == "Fails":
            raise TimeoutError
        return "Paid"


def decide_each(desk):
    """Approve Acme and Fails, edit Bolt and reject Crow."""
    for review in eventually(desk.open_reviews):
        supplier = review["action"]["args"]["supplier"]
        kind = {"Bolt": "edit", "Crow": "reject"}.get(supplier, "approve")
        desk.decide(kind, review, **{"args": {"supplier": "Bolt Ltd"}} if kind == "edit" else {})


def openai_agent(*turns):
    @agents.function_tool(needs_approval=True)
    def pay(run: agents.RunContextWrapper[Books], supplier: str) -> str:
        return run.context.pay(supplier)

    steps = [[function_call("pay", {"supplier": each}, call_id=each) for each in turn] for turn in turns]
    return agents.Agent(name="Payer", tools=[pay], model=ScriptedModel([*steps, [assistant_message("Done")]]))


def test_openai_each_call_gets_its_own_decision_in_the_runs_own_context_and_a_failure_is_seen(desk, meanwhile):
    agent, books = openai_agent(SUPPLIERS, ["Later"]), Books()
    result = asyncio.run(agents.Runner.run(agent, "Pay them", context=books))
    run = meanwhile(openai_agents.review_sync, desk.agent, agent, result)
    decide_each(desk)
    desk.decide("approve")

    assert run.result(30).final_output == "Done"
    assert sorted(books.paid) == ["Acme", "Bolt Ltd", "Fails", "Later"]
    assert desk.threads() == [("running", "outcome_unknown"), ("finished", "")]
    assert desk.reports() == ["effect", "ran", "effect", "ran", "unknown", "effect", "ran"]


def test_openai_a_call_inside_an_agent_that_is_a_tool_can_be_edited(desk, meanwhile):
    inner, books = openai_agent(["Bolt"]), Books()
    model = ScriptedModel([[function_call("payer", {"input": "Go"}, call_id="outer")], [assistant_message("Done")]])
    agent = agents.Agent(name="Boss", tools=[inner.as_tool("payer", "Pays")], model=model)

    async def run():
        return await openai_agents.review(desk.agent, agent, await agents.Runner.run(agent, "Pay", context=books))

    running = meanwhile(asyncio.run, run())
    decide_each(desk)

    assert (running.result(30).final_output, books.paid) == ("Done", ["Bolt Ltd"])


def pydantic_agent(suppliers):
    def script(messages, info):
        calls = [pydantic_ai.ToolCallPart("pay", {"supplier": each}) for each in suppliers]
        return pydantic_ai.ModelResponse(parts=calls if len(messages) == 1 else [pydantic_ai.TextPart("Done")])

    output = [str, pydantic_ai.DeferredToolRequests]
    agent = pydantic_ai.Agent(FunctionModel(script), output_type=output, deps_type=Books)

    @agent.tool(requires_approval=True)
    def pay(run: pydantic_ai.RunContext[Books], supplier: str) -> str:
        return run.deps.pay(supplier)

    return agent


def test_pydantic_each_call_gets_its_own_decision_and_one_result_is_never_resumed_twice(desk, meanwhile):
    agent, books = pydantic_agent(SUPPLIERS[:3]), Books()
    result = asyncio.run(agent.run("Pay them", deps=books))
    with pytest.raises(TypeError, match="deps"):
        pydantic_adapter.review_sync(desk.agent, agent, result)
    run = meanwhile(pydantic_adapter.review_sync, desk.agent, agent, result, run_options={"deps": books})
    decide_each(desk)

    assert run.result(30).output == "Done"
    with pytest.raises(AlreadyTaken):
        pydantic_adapter.review_sync(desk.agent, agent, result, run_options={"deps": books})
    assert sorted(books.paid) == ["Acme", "Bolt Ltd"]


def test_pydantic_a_tool_that_raises_needs_attention(desk, meanwhile):
    agent, books = pydantic_agent(["Fails"]), Books()
    result = asyncio.run(agent.run("Pay", deps=books))
    run = meanwhile(pydantic_adapter.review_sync, desk.agent, agent, result, run_options={"deps": books})
    decide_each(desk)

    assert isinstance(run.exception(30), TimeoutError)
    assert desk.threads() == [("running", "outcome_unknown")]


def test_a_run_that_times_out_in_a_later_round_can_go_on_from_there(desk, meanwhile):
    agent, books = openai_agent(["Acme"], ["Later"]), Books()
    result = asyncio.run(agents.Runner.run(agent, "Pay them", context=books))
    run = meanwhile(openai_agents.review_sync, desk.agent, agent, result, key=desk.agent, timeout=8)
    desk.decide("approve")
    latest = run.exception(30).result

    desk.decide("approve")
    assert openai_agents.review_sync(desk.agent, agent, latest, key=desk.agent).final_output == "Done"
    assert books.paid == ["Acme", "Later"]


def test_openai_options_that_would_waste_an_approval_are_refused_before_any_review(desk):
    agent, session = openai_agent(["Acme"]), agents.SQLiteSession("one")
    result = asyncio.run(agents.Runner.run(agent, "Pay", context=Books(), session=session))

    for options, cause in (({}, "has a session"), ({"sesion": session}, "sesion")):
        with pytest.raises(TypeError, match=cause):
            openai_agents.review_sync(desk.agent, agent, result, run_options=options)
    assert desk.threads() == []
