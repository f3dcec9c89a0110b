"""The bank as an MCP server. `merehaven bank` serves it on stdio, and the fraud agent connects to it in memory."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps

from django.db import connections
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

from . import fraud_desk
from .outages import Unavailable

_READS = (fraud_desk.get_account, fraud_desk.get_activity, fraud_desk.get_contact, fraud_desk.get_identity)
_READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ACTING = ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=False)


def _as_tool(service: Callable[..., BaseModel]) -> Callable[..., Awaitable[BaseModel]]:
    """Run a service on a thread, since Django's ORM blocks, and turn its failures into errors that a caller sees."""

    def run(arguments: dict[str, object]) -> BaseModel:
        try:
            return service(**arguments)
        except fraud_desk.NoSuchCustomer:
            raise ToolError("There is no such customer. Check the customer number.") from None
        except Unavailable as error:
            raise ToolError(f"The bank’s {error} service did not answer.") from None
        finally:
            connections.close_all()  # Django does so only after a web request.

    @wraps(service)
    async def tool(**arguments: object) -> BaseModel:
        return await asyncio.to_thread(run, arguments)

    return tool


# With a log level, the server would set up the logging of whichever process imports this.
server = MCPServer(
    "Merehaven Bank", instructions="A fictional bank. Customer ids look like CUS-0000801.", log_level=None
)
for read in _READS:
    server.add_tool(_as_tool(read), annotations=_READ_ONLY)
server.add_tool(_as_tool(fraud_desk.freeze_or_release), annotations=_ACTING)
