"""The bank's MCP server, in memory and as `merehaven bank`."""

import asyncio
import json
import subprocess
import sys

import psutil
import pytest
from mcp import Client, StdioServerParameters

from agents.bank.mcp_server import server
from agents.bank.models import AccountDecision
from benchmarks.stack import Stack

FREEZE = {"customer_id": "CUS-0000801", "decision": "freeze", "reason": "Stolen."}


def ask(question, of=server):
    async def connected():
        async with Client(of) as client:
            return await question(client)

    return asyncio.run(connected())


def test_it_says_which_one_tool_acts_and_that_it_takes_no_idempotency_key():
    tools = ask(lambda client: client.list_tools()).tools
    (acting,) = [each for each in tools if not each.annotations.read_only_hint]
    assert (acting.name, set(acting.input_schema["properties"])) == ("freeze_or_release", set(FREEZE))
    assert all(each.description and each.output_schema for each in tools)


@pytest.mark.parametrize("mistake", [{"customer_id": "CUS-7"}, {"decision": "close"}, {"reason": ""}])
def test_a_wrong_argument_is_an_error_and_changes_nothing(bank, mistake):
    result = ask(lambda client: client.call_tool("freeze_or_release", FREEZE | mistake))
    assert (result.is_error, AccountDecision.objects.count()) == (True, 0)


def test_only_the_fraud_graph_loads_mcp_and_it_imports_nothing_of_the_product():
    script = """
import django, json, sys
django.setup()
import agents.scenarios
is_loaded_early = "mcp" in sys.modules
for name in list(sys.modules):
    if name.startswith(("reviews", "agents")) and name != "agents.bank.models":
        del sys.modules[name]
sys.modules["reviews"] = None  # Importing it now fails.
import agents.fraud.graph
print(json.dumps([is_loaded_early, "mcp" in sys.modules]))
"""
    with Stack(env={"MEREHAVEN_DEMO": "true", "DJANGO_SETTINGS_MODULE": "merehaven.settings"}) as stack:
        printed = subprocess.check_output([sys.executable, "-c", script], env=stack.env)
    assert json.loads(printed) == [False, True]


def test_the_command_refuses_a_home_that_is_not_a_demos_and_leaves_it_alone():
    with Stack(env={"MEREHAVEN_DEMO": "true"}) as stack:
        assert "--home" in stack.command("bank", "--help")
        assert "holds no demo" in stack.refusal("bank")
        assert not stack.home.exists()
    with Stack() as stack:
        stack.start()
        assert "holds no demo" in stack.refusal("bank", "--home", stack.home)


def test_the_command_serves_a_stopped_demo_on_stdio_and_listens_on_no_port():
    async def freeze_and_look(client):
        await client.call_tool("freeze_or_release", FREEZE)
        (serving,) = [each for each in psutil.Process().children() if "bank" in each.cmdline()]
        assert [each for each in serving.net_connections() if each.status == psutil.CONN_LISTEN] == []
        return await client.call_tool("get_account", {"customer_id": FREEZE["customer_id"]})

    with Stack("--demo") as stack:
        stack.start().stop()
        python, manage = stack.program
        env = stack.env | {"MEREHAVEN_HOME": ""}
        command = StdioServerParameters(command=python, args=[manage, "bank", "--home", str(stack.home)], env=env)
        assert ask(freeze_and_look, of=command).structured_content["status"] == "frozen"
        assert stack.processes() == []
