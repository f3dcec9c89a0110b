"""Planned restarts: SIGTERM to the worker while the stock tool is running."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from merehaven.stack.children import GRACE_SECONDS

from ..stack import eventually
from . import tally
from .clerk import Clerk
from .faults import Fault, Kind
from .invoices import STOCK_AGENTS, Invoice, Invoices
from .killing import await_return
from .switchboard import Orders


def restart(clerk: Clerk, *, times: int) -> None:
    """The first time, the tool runs on for longer than the worker's grace period."""
    for seconds in [GRACE_SECONDS + 2] + [1] * (times - 1):
        _restart_once(clerk, tool_seconds=seconds)


def _restart_once(clerk: Clerk, *, tool_seconds: float) -> None:
    site = clerk.site
    scripts = [Invoices(agent, [Invoice("approve"), Invoice("edit")]) for agent in STOCK_AGENTS]
    references = {script.invoices[0].reference for script in scripts}
    leader = eventually(lambda: site.stack.child("worker"))

    def calls_once_all_run() -> list[tally.Mark]:
        calls = [call for call in tally.read(tally.Stage.CALLED, site.board) if call.reference in references]
        return calls if len(calls) >= len(references) else []

    with ThreadPoolExecutor(len(scripts)) as pool:
        with site.board.ordering(Orders(holds_tool=True)):
            running = [pool.submit(clerk.run, script) for script in scripts]
            worker = psutil.Process(eventually(calls_once_all_run, seconds=clerk.patience)[0].pid)
            at = time.time()
            worker.terminate()
            time.sleep(tool_seconds)
        await_return(Kind.WORKER, site, leader)
        site.board.report(Fault(Kind.RESTART, at, back_at=time.time()))
    for each in running:
        each.result()
