"""The OpenAI Agents SDK and Pydantic AI, beyond their examples."""

import asyncio
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pydantic_ai
import pytest
from agents.mcp import MCPServerStdio, MCPUtil
from agents.testing import ScriptedModel, assistant_message, function_call
from merehaven_client import AlreadyTaken, openai_agents
from merehaven_client import pydantic_ai as pydantic_adapter
from openai.types.responses import ResponseCustomToolCall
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


async def run_reviewed(desk, agent, books):
    return await openai_agents.review(desk.agent, agent, await agents.Runner.run(agent, "Pay", context=books))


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

    running = meanwhile(asyncio.run, run_reviewed(desk, agent, books))
    decide_each(desk)

    assert (running.result(30).final_output, books.paid) == ("Done", ["Bolt Ltd"])


def model_that_calls(name, **args):
    return ScriptedModel([[function_call(name, args, call_id=name)], [assistant_message("Done")]])


def sorry(*about):
    return "Sorry"


@agents.tool_input_guardrail
def closed_today(data):
    return agents.ToolGuardrailFunctionOutput.reject_content("We are closed")


@agents.tool_output_guardrail
def withhold(data):
    return agents.ToolGuardrailFunctionOutput.reject_content("Sorry")


FORMATTER = {"tool_error_formatter": sorry}
ENDINGS = {
    "its own error text": ("Fails", {"failure_error_function": sorry}, None, ["unknown"]),
    "the run's error text": ("Fails", {}, agents.RunConfig(**FORMATTER), ["unknown"]),
    "the run's error text, in a dict": ("Fails", {}, FORMATTER, ["unknown"]),
    "a timeout": ("Slow", {"timeout": 0.1}, None, ["unknown"]),
    "its own timeout text": ("Slow", {"timeout": 0.1, "timeout_error_function": sorry}, None, ["unknown"]),
    "a guardrail": ("Acme", {"tool_input_guardrails": [closed_today]}, None, ["not_done"]),
    "a guardrail's text for an error": ("Fails", {"tool_output_guardrails": [withhold]}, None, ["unknown"]),
    "a result": ("Acme", {"failure_error_function": sorry}, agents.RunConfig(), ["effect", "ran"]),
}


@pytest.mark.parametrize(("supplier", "tool_options", "config", "reports"), ENDINGS.values(), ids=ENDINGS)
def test_openai_text_that_stands_for_a_failure_is_no_result(desk, meanwhile, supplier, tool_options, config, reports):
    @agents.function_tool(needs_approval=True, **tool_options)
    async def pay(supplier: str) -> str:
        await asyncio.sleep(10 if supplier == "Slow" else 0)
        return Books().pay(supplier)

    agent = agents.Agent(name="Payer", tools=[pay], model=model_that_calls("pay", supplier=supplier))
    result = asyncio.run(agents.Runner.run(agent, "Pay", run_config=config))
    run = meanwhile(openai_agents.review_sync, desk.agent, agent, result, run_options={"run_config": config})
    desk.decide("approve")

    told = run.result(30).to_input_list()[-2]["output"]
    assert desk.reports() == reports
    assert (told == "Sorry") == (reports == ["unknown"] and tool_options != {"timeout": 0.1})


@pytest.mark.parametrize(("supplier", "reports"), [("Acme", ["effect", "ran"]), ("Fails", ["unknown"])])
def test_openai_a_tool_that_joins_its_agent_at_run_time_is_reported_too(desk, meanwhile, supplier, reports):
    plain = openai_agent([supplier])

    class Late(agents.Agent):
        async def get_all_tools(self, run_context):
            return plain.tools

    agent = Late(name="Late", model=plain.model)
    result = asyncio.run(agents.Runner.run(agent, "Pay", context=Books()))
    run = meanwhile(openai_agents.review_sync, desk.agent, agent, result)
    desk.decide("approve")

    assert (run.result(30).final_output, desk.reports()) == ("Done", reports)


@pytest.mark.parametrize(("supplier", "reports"), [("Acme", ["effect", "ran"]), ("Fails", ["unknown"])])
def test_openai_a_custom_tools_error_is_no_result(desk, meanwhile, supplier, reports):
    tool = agents.CustomTool("pay", "Pays", lambda _, text: Books().pay(text), needs_approval=True)
    call = ResponseCustomToolCall(type="custom_tool_call", call_id="one", name="pay", input=supplier)
    agent = agents.Agent(name="Payer", tools=[tool], model=ScriptedModel([[call], [assistant_message("Done")]]))
    run = meanwhile(openai_agents.review_sync, desk.agent, agent, asyncio.run(agents.Runner.run(agent, "Pay")))
    desk.decide("approve")

    assert (run.result(30).final_output, desk.reports()) == ("Done", reports)


def test_openai_a_failure_inside_an_agent_that_is_a_tool_is_seen(desk, meanwhile):
    inner = openai_agent(["Fails"]).as_tool("payer", "Pays")
    agent = agents.Agent(name="Boss", tools=[inner], model=model_that_calls("payer", input="Go"))

    running = meanwhile(asyncio.run, run_reviewed(desk, agent, Books()))
    desk.decide("approve")

    assert (running.result(30).final_output, desk.reports()) == ("Done", ["unknown"])


def test_openai_an_approved_agent_that_pauses_in_its_turn_needs_no_attention(desk, meanwhile):
    inner = openai_agent(["Acme"]).as_tool("payer", "Pays", needs_approval=True)
    agent = agents.Agent(name="Boss", tools=[inner], model=model_that_calls("payer", input="Go"))

    running = meanwhile(asyncio.run, run_reviewed(desk, agent, Books()))
    desk.decide("approve")
    desk.decide("approve")

    assert (running.result(30).final_output, desk.threads()) == ("Done", [("finished", "")] * 2)


@pytest.mark.parametrize(
    ("tool", "args", "reports"),
    [("pay", {"to": "Acme"}, ["effect", "ran"]), ("pay_and_fail", {}, ["unknown"])],
)
@pytest.mark.parametrize("is_converted", [False, True])
def test_openai_an_mcp_servers_error_is_no_result(desk, meanwhile, tmp_path, tool, args, reports, is_converted):
    till = {
        "command": sys.executable,
        "args": [str(Path(__file__).with_name("till.py"))],
        "env": os.environ | {"TILL_BOOK": str(tmp_path / "book")},
    }

    async def run():
        async with MCPServerStdio(till, require_approval="always", client_session_timeout_seconds=30) as server:
            agent = agents.Agent(name="Payer", mcp_servers=[server], model=model_that_calls(tool, **args))
            if is_converted:
                tools = [MCPUtil.to_function_tool(each, server, False) for each in await server.list_tools()]
                agent = agent.clone(mcp_servers=[], tools=tools)
            return await openai_agents.review(desk.agent, agent, await agents.Runner.run(agent, "Pay"))

    running = meanwhile(asyncio.run, run())
    desk.decide("approve")

    assert (running.result(30).final_output, desk.reports()) == ("Done", reports)


def test_openai_a_call_that_ended_before_the_model_failed_is_reported_as_done(desk, meanwhile):
    agent = openai_agent().clone(model=ScriptedModel([[function_call("pay", {"supplier": "Acme"}, call_id="one")]]))
    result = asyncio.run(agents.Runner.run(agent, "Pay", context=Books()))
    run = meanwhile(openai_agents.review_sync, desk.agent, agent, result)
    desk.decide("approve")

    assert run.exception(30) is not None
    assert desk.reports() == ["effect", "ran"]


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
