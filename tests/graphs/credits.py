"""A stock agent for any supported LangGraph. Each call of its tool adds a line to `credits.jsonl`, beside this file."""

import json
import sys
from importlib.metadata import version
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool


class Clerk(BaseChatModel):
    """Credits whoever the first message names, and then signs off."""

    @property
    def _llm_type(self):
        return "clerk"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        call = {"id": "only", "name": "credit", "args": {"name": messages[0].text}}
        message = AIMessage("All done.") if messages[-1].type == "tool" else AIMessage("", tool_calls=[call])
        return ChatResult(generations=[ChatGeneration(message=message)])


@tool
def credit(name: str) -> str:
    """Credit a customer."""
    line = {"name": name, "python": "{}.{}".format(*sys.version_info), "langgraph": version("langgraph")}
    with Path(__file__).with_name("credits.jsonl").open("a") as credits:
        print(json.dumps(line), file=credits)
    return "Credited."


graph = create_agent(Clerk(), [credit], middleware=[HumanInTheLoopMiddleware({"credit": True})])
