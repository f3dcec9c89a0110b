"""The ways in, the dialects that each can carry, and the kinds of fault."""

from enum import StrEnum


class Way(StrEnum):
    HOSTED = "hosted"
    REMOTE = "remote"
    CLIENT = "client"
    MCP = "mcp"


MIDDLEWARE = ("batched", "per_call")
ASKS_IN_A_NODE = ("javascript", "inbox", "questions", "typed", "mapped", "bare")
"""These read the price each time that they ask."""
_ANYWHERE = (*MIDDLEWARE, "javascript", "inbox", "questions", "typed", "bare", "breakpoint")

DIALECTS = {
    Way.HOSTED: (*_ANYWHERE, "mapped"),
    Way.REMOTE: _ANYWHERE,
    Way.CLIENT: _ANYWHERE,
    Way.MCP: ("tool",),
}


class Kind(StrEnum):
    UPGRADE = "Upgraded from version 1, with work in flight"
    RESTART = "Merehaven restarted on purpose"
    REPLICA_RESTART = "A replica restarted on purpose"
    GATEWAY_RESTART = "The gateway restarted on purpose"
    RUNNER = "Runner killed"
    WORKER = "Worker killed"
    WEB = "Web server killed"
    SCHEDULER = "Scheduler killed"
    POSTGRES = "PostgreSQL killed"
    BROKER = "Broker killed"
    EVERYTHING = "All of Merehaven killed"
    REPLICA = "A replica killed"
    GATEWAY = "The gateway killed"
    MCP_SERVER = "The MCP server killed"
    DISK_FULL = "Disk full"
    REQUEST_LOST = "Request lost"
    REPLY_LOST = "Reply lost"
    REPRICED = "The node asked something else"
    STOPPED_ASKING = "The node no longer asked"
    BEFORE_ACTING = "The tool timed out before acting"
    AFTER_ACTING = "The tool timed out after acting"


PLANNED = (Kind.RESTART, Kind.REPLICA_RESTART, Kind.GATEWAY_RESTART)
OUTAGES = (
    Kind.RUNNER,
    Kind.WORKER,
    Kind.WEB,
    Kind.SCHEDULER,
    Kind.POSTGRES,
    Kind.BROKER,
    Kind.EVERYTHING,
    Kind.REPLICA,
    Kind.GATEWAY,
    Kind.MCP_SERVER,
    Kind.DISK_FULL,
)
AIMED_AT = {
    Kind.RUNNER: Way.HOSTED,
    Kind.REPLICA: Way.CLIENT,
    Kind.REPLICA_RESTART: Way.CLIENT,
    Kind.GATEWAY: Way.MCP,
    Kind.GATEWAY_RESTART: Way.MCP,
    Kind.MCP_SERVER: Way.MCP,
}
"""The faults that can touch only one way in."""


class Guard(StrEnum):
    """What a control takes out."""

    RECORD = "record of begun steps"
    MUST_ASK = "check that a node still asks"
    COMPARISON = "comparison with what was shown"
    DURABILITY = "wait for a commit to be written"
