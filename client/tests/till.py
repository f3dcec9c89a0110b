"""An MCP server for the tests of what mcp-server-git does not do. Give it a port to serve HTTP."""

import os
import sys
import time
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from pydantic import BaseModel, Field

server = MCPServer("till", log_level="ERROR")
BOOK = Path(os.environ["TILL_BOOK"])


class Pin(BaseModel):
    pin: str


def ask_for_pin() -> Elicit[Pin]:
    return Elicit("Your PIN?", Pin)


def write(line: str) -> str:
    with BOOK.open("a") as book:
        book.write(f"{line}\n")
    return line


@server.tool()
def pay(to: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Payee"})]) -> str:
    return write(to)


@server.tool()
def pay_with_pin(to: str, given: Annotated[Pin, Resolve(ask_for_pin)]) -> str:
    return write(f"{to} {given.pin}")


@server.tool()
def pay_slowly() -> str:
    write("began")
    time.sleep(6)
    return write("paid")


@server.tool()
def pay_and_die() -> str:
    write("died")
    os._exit(1)


@server.tool()
def pay_and_fail() -> str:
    write("failed")
    raise TimeoutError


@server.resource("till://token")
def token() -> str:
    return os.environ.get("MEREHAVEN_TOKEN", "none")


if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
