"""What must not grow: memory over a large batch, and our own cost for a turn of a long conversation."""

import time
from collections.abc import Iterator
from statistics import median
from typing import Any
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.types import Command

from ..stack import Stack
from . import contenders
from .client import Client, timing
from .endings import Endings
from .graph import ACCEPT, conversation
from .outside import inside
from .results import Result

_AROUND = 5
"""How many turns on each side of a pause go into its median."""
_LONGEST_SECONDS = 3600


def measure(*, rows: int, turns: int) -> Iterator[Result]:
    yield from _conversation(turns)
    yield from _batch(rows)


def _batch(rows: int) -> Iterator[Result]:
    with Stack("--config", str(contenders.CONFIG)) as stack:
        ours, _ = contenders.merehaven(stack.start(), reviewers=1)
        (stack.folder / "rows.csv").write_text("amount,seconds\n" + "".join(f"{row},1\n" for row in range(rows)))
        began = time.monotonic()
        stack.command("start", "waits", "rows.csv")
        samples = []
        while (done := ours.count_paused()) < rows:
            assert time.monotonic() - began < _LONGEST_SECONDS, f"Only {done} rows have reached review."
            samples.append((done / rows, _memory(stack)))
            time.sleep(1)
        took = time.monotonic() - began
        last = _memory(stack)
    early = next((memory for share, memory in samples if share >= 0.2), last)
    late = max([last, *(memory for share, memory in samples if share >= 0.8)])
    yield Result(
        "Worker and runners, memory in a batch’s last fifth, beside after its first", late, early, "MB", most=1.1
    )
    yield Result(f"A batch of {rows:,} runs of 1 s reaches review", took, None, "s")


def _memory(stack: Stack) -> float:
    worker = stack.child("worker")
    assert worker is not None
    return sum(process.memory_info().rss for process in [worker, *stack.runners()]) / 1e6


def _conversation(turns: int) -> Iterator[Result]:
    """A turn lasts from a decision's request until the next review is open."""
    with Stack("--config", str(contenders.CONFIG)) as stack:
        staff = inside(stack.start(), "staff", 1)
        service, manager, reviewer = (
            Client.with_token(stack.url, staff["tokens"][name]) for name in ("service", "manager", "reviewer-0")
        )
        opening: Any = {"messages": [{"role": "user", "content": "Hello"}]}
        thread = service.post("/api/v1/threads/", {"agent": "conversation", "input": opening})["id"]
        service.get(f"/api/v1/threads/{thread}/?wait=30")
        pauses = Endings(staff["database"], table="reviews_thread", key="id", status="waiting")
        ours: list[float] = []
        bare: list[float] = []
        with PostgresSaver.from_conn_string(staff["database"]) as saver:
            alone = conversation.copy({"checkpointer": saver})
            config: RunnableConfig = {"configurable": {"thread_id": str(uuid4())}}
            alone.invoke(opening, config)
            for _ in range(turns + _AROUND):
                (review,) = manager.get(f"/api/v1/reviews/?thread={thread}&status=open")["results"]
                path = f"/api/v1/reviews/{review['id']}"
                checklist = {check["id"]: "yes" for check in review["checklist"]}
                claim = reviewer.post(f"{path}/claim/")["claim"]["token"]
                with timing(ours):
                    reviewer.post(f"{path}/decision/", {"claim": claim, "type": "approve", "checklist": checklist})
                    pauses.wait_for(thread)
                with timing(bare):
                    alone.invoke(Command(resume=ACCEPT), config)

    def own_cost(pause: int) -> float:
        around = slice(max(0, pause - _AROUND), pause + _AROUND)
        return median(ours[around]) - median(bare[around])

    first = turns * 20 // 150
    name = f"A turn’s cost over bare LangGraph’s at pause {turns}, beside pause {first}"
    yield Result(name, own_cost(turns), own_cost(first), "ms", most=2)
