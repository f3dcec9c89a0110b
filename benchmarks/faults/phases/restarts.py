"""Planned restarts: SIGTERM to the worker while the stock tool is running."""

import time
from concurrent.futures import ThreadPoolExecutor

from merehaven.stack.children import GRACE_SECONDS

from ...stack import eventually
from .. import tally
from ..client import Client
from ..faults import Fault, Kind
from ..scripts.invoices import STOCK_AGENTS, Invoice, Invoices
from ..shared_files import Orders
from .killing import await_return


def restart(client: Client, *, times: int) -> None:
    """Restart the worker during a tool call. The first time, the tool outlasts the worker's grace period."""
    for seconds in [GRACE_SECONDS + 2] + [1] * (times - 1):
        _restart_once(client, tool_seconds=seconds)


def _restart_once(client: Client, *, tool_seconds: float) -> None:
    site = client.site
    scripts = [Invoices(agent, [Invoice("approve"), Invoice("edit")]) for agent in STOCK_AGENTS]
    references = {script.invoices[0].reference for script in scripts}
    worker = eventually(lambda: site.stack.child("worker"))

    def calls_once_all_run() -> list[tally.Mark]:
        calls = [call for call in tally.read(tally.Stage.CALLED, site.files) if call.reference in references]
        return calls if len(calls) >= len(references) else []

    with ThreadPoolExecutor(len(scripts)) as pool:
        with site.files.with_orders(Orders(holds_tool=True)):
            running = [pool.submit(client.run, script) for script in scripts]
            eventually(calls_once_all_run, seconds=client.timeout)
            at = time.time()
            worker.terminate()
            time.sleep(tool_seconds)
        await_return(Kind.WORKER, site, [worker])
        site.files.report(Fault(Kind.RESTART, at, back_at=time.time()))
    for each in running:
        each.result()
