"""LangGraph in its owner's service: an approval's outcome is its own tool's reply, wherever that tool is called."""

import inspect
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt
from merehaven_client.langgraph.tool_results import ToolResults
from merehaven_client.replies import Decision

DECLINED = ("ran", "The tool replied “Declined: no funds”")


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def calling(name, *arguments):
    calls = [{"id": f"call-{number}", "name": name, "args": args} for number, args in enumerate(arguments)]
    return Model(messages=iter([AIMessage("", tool_calls=calls), AIMessage("Done")]), disable_streaming=True)


def pay(amount: int) -> str:
    """Pay."""
    return "Declined: no funds" if amount > 100 else f"Paid {amount}"


def outcome_of(desk, review):
    said = """SELECT result, convert_from(details.body, 'UTF8')::json ->> 'summary' FROM reviews_receipt receipt
              JOIN reviews_details details ON receipt_id = receipt.id WHERE kind = 'outcome' AND review_id = %s"""
    (only,) = desk.query(said, review["id"])
    return only


def outcome_of_approving(desk, service, builder):
    service.host(builder).invoke({"messages": ["Pay"]})
    review = desk.decide("approve")
    service.resume()
    assert desk.threads()[0] == ("finished", "")
    return outcome_of(desk, review)


def with_tools(*tools, **options):
    """A model that asks to pay 900, and then one ToolNode."""
    model = calling("pay", {"amount": 900})
    builder = StateGraph(MessagesState).add_node("model", lambda state: {"messages": [model.invoke("Pay")]})
    return builder.add_node("tools", ToolNode(tools, **options)).add_edge(START, "model").add_edge("model", "tools")


def ask_as_an_inbox(amount):
    request = {"action": "pay", "args": {"amount": amount}}
    return interrupt([{"action_request": request, "config": {"allow_accept": True, "allow_edit": True}}])


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_each_approved_call_is_reported_with_its_own_tools_reply(desk, service, mode):
    if "interrupt_mode" not in inspect.signature(HumanInTheLoopMiddleware).parameters and mode == "per_call":
        pytest.skip("This LangChain has no per-call mode.")
    model = calling("pay", {"amount": 900}, {"amount": 30}, {"amount": 7})
    middleware = HumanInTheLoopMiddleware({"pay": True}, **{"interrupt_mode": mode} if mode == "per_call" else {})
    service.host(create_agent(model, [pay], middleware=[middleware]).builder).invoke({"messages": ["Pay"]})
    reviews = {review["action"]["args"]["amount"]: review for review in desk.open_reviews()}
    desk.decide("approve", reviews[900])
    desk.decide("edit", reviews[30], args={"amount": 25})
    desk.decide("reject", reviews[7])
    service.resume()

    assert outcome_of(desk, reviews[900]) == DECLINED
    assert outcome_of(desk, reviews[30]) == ("ran", "The tool replied “Paid 25”")
    assert outcome_of(desk, reviews[7])[0] == "not_done"


def test_a_subagent_that_keeps_its_messages_to_itself_has_its_reply_reported(desk, service):
    clerk = create_agent(calling("pay", {"amount": 900}), [pay], middleware=[HumanInTheLoopMiddleware({"pay": True})])

    def delegate(task: str) -> str:
        """Hand work to the clerk."""
        return clerk.invoke({"messages": [task]})["messages"][-1].text

    lead = create_agent(calling("delegate", {"task": "Pay"}), [delegate])

    assert outcome_of_approving(desk, service, lead.builder) == DECLINED


def test_a_tool_that_asks_for_itself_and_answers_with_a_command_has_its_reply_reported(desk, service):
    @tool("pay", description="Pay.")
    def asking(amount: int, runtime: ToolRuntime):
        ask_as_an_inbox(amount)
        return Command(update={"messages": [ToolMessage(pay(amount), tool_call_id=runtime.tool_call_id)]})

    assert outcome_of_approving(desk, service, with_tools(asking)) == DECLINED


def test_a_tool_that_a_node_calls_has_its_reply_reported_and_no_other_call_stands_in_for_it(desk, service):
    def pay_both(state):
        ask_as_an_inbox(900)
        tool(pay).invoke({"amount": 5})
        tool(pay).invoke({"amount": 900})

    builder = StateGraph(MessagesState).add_node(pay_both).add_edge(START, "pay_both")

    assert outcome_of_approving(desk, service, builder) == DECLINED


def test_an_error_that_the_graph_passes_to_its_model_is_reported_as_one(desk, service):
    @tool("pay", description="Pay.")
    def failing(amount: int):
        ask_as_an_inbox(amount)
        raise TimeoutError("The bank did not answer")

    status, summary = outcome_of_approving(desk, service, with_tools(failing, handle_tool_errors=True))

    assert status == "error"
    assert "The bank did not answer" in summary


def test_a_tool_that_asks_again_has_not_failed_and_its_outcome_says_that_no_reply_came(desk, service):
    @tool("pay", description="Pay.")
    def twice(amount: int):
        ask_as_an_inbox(amount)
        interrupt("Are you sure?")

    status, summary = outcome_of_approving(desk, service, with_tools(twice))

    assert status == "ran"
    assert summary.endswith("its next pause. No tool’s reply was recorded.")


def test_a_call_that_a_middleware_refuses_after_its_approval_is_reported_as_an_error(desk, service):
    class Limit(AgentMiddleware):
        def wrap_tool_call(self, request, handler):
            return ToolMessage("Over the daily limit", tool_call_id=request.tool_call["id"], status="error")

        async def awrap_tool_call(self, request, handler):
            return self.wrap_tool_call(request, handler)

    middleware = [HumanInTheLoopMiddleware({"pay": True}), Limit()]
    agent = create_agent(calling("pay", {"amount": 900}), [pay], middleware=middleware)

    assert outcome_of_approving(desk, service, agent.builder) == (
        "error",
        "The tool failed with “Over the daily limit”",
    )


def test_a_tool_that_asks_for_itself_and_is_edited_has_its_reply_reported(desk, service):
    @tool("pay", description="Pay.")
    def asking(amount: int):
        (answer,) = ask_as_an_inbox(amount)
        return pay(answer["args"]["args"]["amount"])

    service.host(with_tools(asking)).invoke({"messages": ["Pay"]})
    review = desk.decide("edit", args={"amount": 25})
    service.resume()

    assert outcome_of(desk, review) == ("ran", "The tool replied “Paid 25”")


def test_an_earlier_calls_reply_does_not_stand_in_for_an_action_of_plain_code(desk, service):
    builder = with_tools(pay).add_node("again", lambda state: ask_as_an_inbox(900) and None).add_edge("tools", "again")

    assert outcome_of_approving(desk, service, builder)[1].endswith("No tool’s reply was recorded.")


PAY = Decision(id="d", type="approve", action={"name": "pay", "args": {"amount": 900}}, message="")
NO_MESSAGES = SimpleNamespace(snapshot=SimpleNamespace(values={}))


def test_a_call_that_raises_and_then_succeeds_is_reported_by_its_second_try():
    results = ToolResults([PAY])
    bank = Mock(side_effect=[ConnectionError("Refused"), "Paid"])

    @tool("pay", description="Pay.")
    def flaky(amount: int):
        return bank()

    flaky.with_retry(wait_exponential_jitter=False).invoke({"amount": 900}, {"callbacks": [results]})

    reply = results.replies(NO_MESSAGES, NO_MESSAGES)["d"]
    assert (reply.content, reply.is_error) == ("Paid", False)


def test_an_error_in_a_list_of_messages_is_an_error():
    results = ToolResults([PAY])

    @tool("pay", description="Pay.")
    def listing(amount: int):
        return [ToolMessage("Declined", tool_call_id="call", status="error")]

    listing.invoke({"amount": 900}, {"callbacks": [results]})

    reply = results.replies(NO_MESSAGES, NO_MESSAGES)["d"]
    assert (reply.content, reply.is_error) == ("Declined", True)
