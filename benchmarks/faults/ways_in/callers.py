"""Starting a case by its way in, and trying again as that way's users would."""

import itertools
import time

from .calling import call
from .kinds import Way
from .record import Case, Record
from .site import Site

_AGAIN_AFTER_SECONDS = 3
REFUSAL = "Not this one."
"""What reviewers say when they reject."""


def enter(case: Case, site: Site, record: Record) -> None:
    for invoice in case.invoices:
        site.files.put(invoice.reference, {"times_out": invoice.times_out})
        record.started_at[invoice.reference] = time.time()
        record.cases[invoice.reference] = case


def start(case: Case, site: Site, record: Record) -> None:
    if case.way is Way.CLIENT:
        _start_on_a_replica(case, site, record)
    elif case.way is Way.MCP:
        _call_the_tool(case, site)
    else:
        body = {"agent": f"{case.way}_{case.dialect}", "input": case.input}
        thread = call(site, "service", "threads/", body, key=case.name)
        record.reviewed_in.setdefault(thread["id"], set()).update(case.references)


def _start_on_a_replica(case: Case, site: Site, record: Record) -> None:
    order = {"thread": case.name, "dialect": case.dialect, "input": case.input}
    for turn in itertools.count(case.invoices[0].amount):
        reply = site.replicas[turn % len(site.replicas)].call(order)
        decided = {decision.reference for decision in record.decisions}
        if (reply and "error" not in reply) or decided.issuperset(case.references):
            return
        time.sleep(_AGAIN_AFTER_SECONDS)


def _call_the_tool(case: Case, site: Site) -> None:
    """As a stubborn assistant: make the same call until it has a result or a reviewer's refusal."""
    request = {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "pay", "arguments": case.input}}
    while True:
        result = (site.gateway.call(request) or {}).get("result")
        if result and (not result.get("isError") or REFUSAL in str(result)):
            return
        time.sleep(_AGAIN_AFTER_SECONDS)
