"""Where the schema for editing a tool call comes from."""

import json
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver

from ..graphs.outside import CALLS, Script, credit

GIVEN = {"type": "object", "properties": {"amount": {"type": "number", "title": "From the config"}}}


def agent(mode, **options):
    terms = {"credit": {"allowed_decisions": ["approve", "edit"], "args_schema": GIVEN}}
    gated = HumanInTheLoopMiddleware(terms, interrupt_mode=mode)
    return create_agent(Script(calls=CALLS[:1]), [credit], middleware=[gated], **options)


@pytest.mark.parametrize(("mode", "has_the_tools_schema"), [("batched", False), ("per_call", True)])
def test_a_pause_never_carries_the_configs_schema_and_carries_the_tools_only_per_call(mode, has_the_tools_schema):
    graph = agent(mode, checkpointer=InMemorySaver())
    (pause,) = graph.invoke({"messages": ["Credit me"]}, {"configurable": {"thread_id": "1"}})["__interrupt__"]
    sent = json.dumps([pause.value, pause.response_schema])
    assert "From the config" not in sent
    assert ('"number"' in sent) == has_the_tools_schema


def test_a_hosted_batch_is_edited_by_the_tools_own_schema(world):
    world.host("batched", agent("batched"))
    amount = world.review(world.start("batched")).current.proposal.edit_schema["properties"]["amount"]
    assert (amount["type"], amount["title"]) == ("number", "Amount")


def test_the_docs_say_so():
    page = (Path(__file__).parents[2] / "docs/reference/remote-agents.md").read_text()
    assert "The middleware ignores `args_schema` in its config." in " ".join(page.split())
