"""The documented gateway in front of the demo's bank, driven by the official MCP client."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from benchmarks.stack import Stack

ROOT = Path(__file__).resolve().parents[2]
_STAFF = "import json; from benchmarks.speed.staff import take_on; print(json.dumps(take_on('1')))"


@pytest.fixture(scope="module")
def stack():
    """The demo, in place of the other tests' stack."""
    with Stack("--demo", program=(ROOT / ".venv/bin/python", ROOT / "manage.py")) as demo:
        demo.start()
        demo.staff = json.loads(demo.command("shell", "--no-imports", "-c", _STAFF).splitlines()[-1])
        yield demo


def documented_gateway(stack, agent):
    """The page's configuration, with what it tells its reader to fill in."""
    page = (ROOT / "docs/how-to/external/mcp.md").read_text()
    text = re.search(r'title="mcp-bank.json"\n(.*?)```', page, re.S)[1]
    own = {
        "assistant": agent,
        "/path/to/merehaven-demo": str(stack.home),
        "http://127.0.0.1:8000": stack.url,
        "mh_…": stack.command("token", "sandbox"),
    }
    for placeholder, value in own.items():
        text = text.replace(f'"{placeholder}"', json.dumps(value))
    entry = json.loads(text)["mcpServers"]["bank"]
    path = os.pathsep.join([str(Path(sys.executable).parent), str(ROOT / ".venv/bin"), os.environ["PATH"]])
    env = os.environ | entry["env"] | {"PATH": path}
    return StdioServerParameters(command=entry["command"], args=entry["args"], env=env, cwd=stack.folder)


def test_the_bank_freezes_an_account_only_once_a_reviewer_approves(stack, desk):
    customer = {"customer_id": "CUS-0000801"}
    freeze = customer | {"decision": "freeze", "reason": "The card was stolen."}

    def recorded():
        return desk.query("SELECT decision FROM sandbox_accountdecision")

    async def work():
        async with Client(documented_gateway(stack, desk.agent)) as client:

            async def call(tool, arguments, decision):
                calling = asyncio.ensure_future(client.call_tool(tool, arguments))
                await asyncio.to_thread(desk.decide, decision)
                return await asyncio.wait_for(calling, 30)

            rejected = await call("freeze_or_release", freeze, "reject")
            assert (rejected.is_error, recorded()) == (True, [])
            await call("freeze_or_release", freeze, "approve")
            account = await call("get_account", customer, "approve")
            assert (account.structured_content["status"], recorded()) == ("frozen", [("freeze",)])

    asyncio.run(work())
