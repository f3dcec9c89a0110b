"""Merehaven's client. It reads MEREHAVEN_URL and MEREHAVEN_TOKEN.

The adapters for frameworks are `merehaven_client.langgraph`, `.openai_agents` and `.pydantic_ai`.
"""

from .async_client import AsyncClient
from .client import Client
from .errors import (
    AlreadyTaken,
    MerehavenError,
    NotDecided,
    NotDone,
    Refused,
    Rejected,
    ThreadBusy,
    Unreachable,
    Withdrawn,
)
from .function import reviewed
from .replies import Decision, Event, Request, Taken, Thread

__all__ = [
    "AlreadyTaken",
    "AsyncClient",
    "Client",
    "Decision",
    "Event",
    "MerehavenError",
    "NotDecided",
    "NotDone",
    "Refused",
    "Rejected",
    "Request",
    "Taken",
    "Thread",
    "ThreadBusy",
    "Unreachable",
    "Withdrawn",
    "reviewed",
]
