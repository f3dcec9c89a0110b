"""An agent's `.env` may name the agent's own database and broker, which must never become Merehaven's."""

import json
import signal

import pytest

from benchmarks.stack import Stack

pytestmark = pytest.mark.xdist_group("commands")

GRAPH = """
import os
from langgraph.graph import START, StateGraph

def look(state):
    return {name: os.environ[name] for name in ("DATABASE_URL", "CELERY_BROKER_URL")}

graph = StateGraph(dict).add_node(look).add_edge(START, "look")
"""
# Neither is an address that Merehaven would accept, so taking one would stop it.
THEIRS = {"DATABASE_URL": "sqlite:///shop.db", "CELERY_BROKER_URL": "filesystem://"}


def lay_out(stack, config):
    (stack.folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in THEIRS.items()))
    (stack.folder / "agent.py").write_text(GRAPH)
    (stack.folder / config).write_text(json.dumps({"graphs": {"shop": "./agent.py:graph"}, "env": ".env"}))


def test_the_graph_sees_its_own_addresses_and_no_command_uses_them():
    with Stack("--config", "langgraph.json") as stack:
        lay_out(stack, "langgraph.json")
        feed = stack.start().api("feed", "service")
        assert feed.thread(feed.start("shop", {"go": 1}), "finished")["values"] == THEIRS
        stack.stop(signal.SIGINT)
        assert "Its database is the built-in one. DATABASE_URL is left to the agent." in stack.output
        assert "shutdown" not in stack.output
        assert "WARNING" not in stack.output


def test_a_dotenv_that_is_no_agents_is_used_and_named_and_our_own_name_wins():
    with Stack() as stack:
        lay_out(stack, "other.json")
        assert "DATABASE_URL in .env must look like" in stack.refusal("check")
        assert "belongs to the graphs of other.json" in stack.refusal("up", "--config", "other.json")
        ours = {"MEREHAVEN_DATABASE_URL": "postgresql://localhost/ours", "MEREHAVEN_BROKER_URL": ""}
        assert "'NAME': 'ours'" in stack.command("diffsettings", env=ours)
