"""Playing the manager: settling a step that may have acted, on its web page and truthfully from the tool's count."""

import time
from collections.abc import Callable

from ..stack import Reply
from . import tally
from .browser import value_of
from .record import Finding, Job, Unexpected
from .scripts.invoices import Invoices
from .site import Site

_MOST_FINDINGS = 20

Retry = Callable[[str, Callable[[], Reply]], Reply]
"""Sends a request until it is answered."""


def settle_one_step(job: Job, script: Invoices, site: Site, retry: Retry) -> Finding:
    """Say whether a call acted. Raises Unexpected unless the thread waits for a finding on one of its own calls."""
    if len(job.findings) >= _MOST_FINDINGS:
        raise Unexpected(f"It still needs a manager after {_MOST_FINDINGS} findings.")
    path = f"/threads/{job.thread}/unfinished/"
    page = retry(path, lambda: site.manager.open(path))
    attempt = value_of("attempt", page)
    if not attempt:
        raise Unexpected("It has failed, and names no step that may have acted.")
    reference = _reference_on(page, script)
    acts = [act for act in tally.read(tally.Stage.ACTED, site.files) if act.reference == reference]
    fields = {"attempt": attempt, "remedy": "retry", "message": "The tool’s own count"}
    if acts:
        fields |= {"remedy": "go_on_without", "result": tally.result_of(acts[0].args)}
    job.findings.append(finding := Finding(reference, has_acted=bool(acts), sent_at=time.time()))
    next_page = retry(path, lambda: site.manager.submit(path, page, fields))
    if value_of("attempt", next_page) == attempt:
        raise Unexpected(f"The page did not take the finding {fields}.")
    return finding


def _reference_on(page: Reply, script: Invoices) -> str:
    step = page.text.partition("What was approved")[2].partition("What is known")[0]
    named = [invoice.reference for invoice in script.invoices if invoice.reference in step]
    if len(named) != 1:
        raise Unexpected(f"The step that may have acted names {named}, and should name one call.")
    return named[0]
