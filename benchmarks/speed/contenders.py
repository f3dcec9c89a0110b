"""Three ways to resume the same graph on the same PostgreSQL: LangGraph alone, Merehaven and Aegra."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlencode
from uuid import uuid4

import psycopg
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.types import Command
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ..stack import Stack, eventually
from .client import Client, free_port
from .endings import Endings
from .graph import ACCEPT, graph
from .outside import inside

CONFIG = Path(__file__).with_name("langgraph.json")
AGENT = "three_nodes"
INPUT: dict[str, float] = {"amount": 25}
STARTERS = 4
"""How many callers start threads at once."""

_PAUSED_HERE = f"""
    SELECT count(*) FROM reviews_thread
    WHERE status = 'waiting' AND agent_id <> (SELECT id FROM reviews_agent WHERE name = '{AGENT}')
"""


@cache
def _connection(database: str) -> psycopg.Connection[Any]:
    return psycopg.connect(database, autocommit=True)


def _count(database: str, query: str) -> int:
    return int(_connection(database).execute(query).fetchall()[0][0])


class Contender(Protocol):
    def pause(self, count: int, *, client: int = 0) -> list[Callable[[], None]]:
        """Start this many threads. Each call that comes back approves one, and returns once it has finished."""

    def paid(self) -> list[Any]:
        """What each thread so far says that it paid."""


class Server(Contender, Protocol):
    def start(self, agent: str, seconds: float, *, client: int) -> None:
        """Start a thread whose first node takes this long."""

    def count_paused(self) -> int:
        """How many threads have reached a pause and are still there, those of `pause` apart."""


class Bare:
    def __init__(self, saver: PostgresSaver) -> None:
        self._graph = graph.copy({"checkpointer": saver})
        self._threads: list[RunnableConfig] = []

    def pause(self, count: int, *, client: int = 0) -> list[Callable[[], None]]:
        configs: list[RunnableConfig] = [{"configurable": {"thread_id": str(uuid4())}} for _ in range(count)]
        self._threads += configs
        for config in configs:
            self._graph.invoke({"amount": int(INPUT["amount"])}, config)
        return [partial(self._resume, config) for config in configs]

    def _resume(self, config: RunnableConfig) -> None:
        self._graph.invoke(Command(resume=ACCEPT), config)

    def paid(self) -> list[Any]:
        return [self._graph.get_state(config).values.get("paid") for config in self._threads]


class Merehaven:
    def __init__(self, url: str, database: str, *, service: str, manager: str, reviewers: Sequence[str]) -> None:
        self._database = database
        self._starters = [Client.with_token(url, service) for _ in range(STARTERS)]
        self._service = Client.with_token(url, service)
        self._manager = Client.with_token(url, manager)
        self._reviewers = [Client.with_token(url, token) for token in reviewers]
        self._endings = Endings(database, table="reviews_thread", key="id", status="finished")
        self._threads: list[str] = []

    def pause(self, count: int, *, client: int = 0) -> list[Callable[[], None]]:
        ids = [self._service.post("/api/v1/threads/", {"agent": AGENT, "input": INPUT})["id"] for _ in range(count)]
        self._threads += ids
        return [self._claim(thread_id, self._reviewers[client]) for thread_id in ids]

    def start(self, agent: str, seconds: float, *, client: int) -> None:
        self._starters[client].post("/api/v1/threads/", {"agent": agent, "input": INPUT | {"seconds": seconds}})

    def count_paused(self) -> int:
        return _count(self._database, _PAUSED_HERE)

    def _claim(self, thread_id: str, reviewer: Client) -> Callable[[], None]:
        (review,) = eventually(lambda: self._manager.get(f"/api/v1/reviews/?thread={thread_id}")["results"])
        path = f"/api/v1/reviews/{review['id']}"
        checklist = {check["id"]: "yes" for check in review["checklist"]}
        body = {"claim": reviewer.post(f"{path}/claim/")["claim"]["token"], "type": "approve", "checklist": checklist}

        def approve() -> None:
            reviewer.post(f"{path}/decision/", body)
            self._endings.wait_for(thread_id)

        return approve

    def paid(self) -> list[Any]:
        return [self._service.get(f"/api/v1/threads/{each}/")["values"].get("paid") for each in self._threads]


class Aegra:
    def __init__(self, url: str, database: str) -> None:
        self._url = url
        self._database = database
        self._starters = [Client(url) for _ in range(STARTERS)]
        self._endings = Endings(database, table="runs", key="thread_id", status="success")
        self._threads: list[str] = []

    def pause(self, count: int, *, client: int = 0) -> list[Callable[[], None]]:
        caller = Client(self._url)
        ids = [caller.post("/threads")["thread_id"] for _ in range(count)]
        self._threads += ids
        for thread_id in ids:
            caller.post(f"/threads/{thread_id}/runs/wait", {"assistant_id": AGENT, "input": INPUT})
        return [partial(self._resume, caller, thread_id) for thread_id in ids]

    def start(self, agent: str, seconds: float, *, client: int) -> None:
        caller = self._starters[client]
        thread_id = caller.post("/threads")["thread_id"]
        caller.post(f"/threads/{thread_id}/runs", {"assistant_id": agent, "input": INPUT | {"seconds": seconds}})

    def count_paused(self) -> int:
        return _count(self._database, "SELECT count(*) FROM runs WHERE status = 'interrupted' AND input ? 'seconds'")

    def _resume(self, caller: Client, thread_id: str) -> None:
        caller.post(f"/threads/{thread_id}/runs", {"assistant_id": AGENT, "command": {"resume": ACCEPT}})
        self._endings.wait_for(thread_id)

    def paid(self) -> list[Any]:
        caller = Client(self._url)
        return [caller.get(f"/threads/{each}/state")["values"].get("paid") for each in self._threads]


def merehaven(stack: Stack, *, reviewers: int) -> tuple[Merehaven, str]:
    """Give a running stack its staff. Returns it as a contender, with the address of its database."""
    staff = inside(stack, "staff", reviewers)
    tokens = staff["tokens"]
    theirs = [tokens[f"reviewer-{number}"] for number in range(reviewers)]
    ours = Merehaven(
        stack.url, staff["database"], service=tokens["service"], manager=tokens["manager"], reviewers=theirs
    )
    return ours, staff["database"]


@contextmanager
def bare(database: str) -> Iterator[Bare]:
    with PostgresSaver.from_conn_string(database) as saver:
        yield Bare(saver)


@contextmanager
def aegra(program: Path, stack: Stack, database: str) -> Iterator[Aegra]:
    """With its default settings, in a database of its own in the stack's cluster. It logs as little as `up` does."""
    with psycopg.connect(database, autocommit=True) as connection:
        connection.execute("CREATE DATABASE aegra")
    given = conninfo_to_dict(database)
    port = free_port()
    folder = stack.folder / "aegra"
    address = f"postgresql://{given['user']}:{given['password']}@/aegra"
    folder.mkdir()
    shutil.copy(CONFIG, folder / "aegra.json")
    shutil.copy(CONFIG.with_name("graph.py"), folder)
    settings = {
        "DATABASE_URL": f"{address}?{urlencode({'host': given['host'], 'port': given['port']}, safe='/')}",
        "AUTH_TYPE": "noop",
        "REDIS_BROKER_ENABLED": "false",
        "LOG_LEVEL": "WARNING",
    }
    command = [str(program.absolute()), "serve", "--host", "127.0.0.1", "--port", str(port)]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=stack.env | settings, stdout=log, stderr=log, process_group=0) as run,
    ):
        try:
            url = f"http://127.0.0.1:{port}"
            eventually(lambda: run.poll() is not None or Client(url).is_answering("/health"), seconds=120)
            if run.poll() is not None:
                raise RuntimeError(f"Aegra did not start:\n{(folder / 'log').read_text()[-2000:]}")
            yield Aegra(url, make_conninfo(database, dbname="aegra"))
        finally:
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGKILL)
