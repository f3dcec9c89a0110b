"""The bank's tools, as its MCP server lists them. `langchain.mcp` does the same, but needs all of FastMCP."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool
from mcp import Client
from mcp.types import TextContent, Tool

from ..bank.mcp_server import server

ACT = "freeze_or_release"


class BankError(Exception):
    """The server answered a call with an error."""


def _connect() -> Client:
    """A session over streams in memory. In any other mode, the client would skip JSON-RPC for a server so near."""
    return Client(server, mode="legacy")


async def call(name: str, arguments: dict[str, Any]) -> str:
    """Call a tool, and return its result as JSON."""
    async with _connect() as client:
        result = await client.call_tool(name, arguments)
    if result.is_error:
        text = " ".join(block.text for block in result.content if isinstance(block, TextContent))
        raise BankError(text.removeprefix(f"Error executing tool {name}: "))
    return json.dumps(result.structured_content)


async def read_account(customer_id: str) -> str:
    """Call `get_account`, and try once more if it fails."""
    try:
        return await call("get_account", {"customer_id": customer_id})
    except BankError:
        return await call("get_account", {"customer_id": customer_id})


def _for_langchain(listed: Tool) -> BaseTool:
    async def run(**arguments: Any) -> str:
        return await call(listed.name, arguments)

    description = listed.description or ""
    return StructuredTool(name=listed.name, description=description, args_schema=listed.input_schema, coroutine=run)


async def _list_tools() -> dict[str, BaseTool]:
    async with _connect() as client:
        listing = await client.list_tools()
    return {each.name: _for_langchain(each) for each in listing.tools}


# On a thread of its own, since whoever imports the graph may already have an event loop running.
with ThreadPoolExecutor(1) as _thread:
    TOOLS = _thread.submit(asyncio.run, _list_tools()).result()
