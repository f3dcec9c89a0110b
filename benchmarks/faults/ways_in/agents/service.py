"""One replica of a team's own service. It starts a thread for each line that it reads, and answers with a line."""

import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any

from langgraph.checkpoint.postgres import PostgresSaver
from merehaven_client import Client
from merehaven_client.langgraph import ReviewedGraph
from psycopg_pool import ConnectionPool

from ..kinds import DIALECTS, Way
from . import graphs


def start(graph: ReviewedGraph, order: Any) -> None:
    """Start the thread, or go on from wherever an earlier try was cut short."""
    config = {"configurable": {"thread_id": order["thread"]}}
    state = graph.get_state(config)
    if not state.created_at or (state.next and not graph.send_pauses(order["thread"])):
        graph.invoke(order["input"], config)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        pool: Any = running.enter_context(ConnectionPool(os.environ["CHECKPOINTS_URL"], kwargs={"autocommit": True}))
        client = running.enter_context(Client())
        reviewed = {}
        for dialect in DIALECTS[Way.CLIENT]:
            graph = getattr(graphs, dialect).copy({"checkpointer": PostgresSaver(pool)})
            reviewed[dialect] = ReviewedGraph(graph, f"client_{dialect}", client=client)
            # One service has all eight agents, so each looks less often than it would alone.
            running.enter_context(reviewed[dialect].following(every=3))

        def serve(order: Any) -> None:
            reply = {"id": order["id"]}
            try:
                start(reviewed[order["dialect"]], order)
            except Exception as error:
                reply["error"] = repr(error)
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()

        starters = running.enter_context(ThreadPoolExecutor(16))
        for line in sys.stdin:
            starters.submit(serve, json.loads(line))


if __name__ == "__main__":
    main()
