"""Playing the reviewer, who decides each invoice as planned, and rejects one that the supplier says is paid."""

import json
import re
import time
from typing import Any

from .. import tally
from ..record import Json
from .callers import REFUSAL
from .calling import Refused, call
from .kinds import Kind
from .record import REFERENCE, Decision, Fault, Invoice, Record
from .site import Site

_MOST_APPROVED = 1200
"""About half of the repriced invoices come to more, so they are approved at first and then rejected."""
_YES: dict[str, Json] = {
    "questions": {"type": "respond", "message": "yes"},
    "typed": {"type": "respond", "value": {"pay": True}},
    "bare": {"type": "respond", "value": True},
}
"""For the dialects that have nothing to approve."""


def review(review_id: str, site: Site, record: Record) -> None:
    """Decide one review, unless it does not offer the planned decision, as under version 1 it may not."""
    shown = call(site, "manager", f"reviews/{review_id}/")
    args = _arguments_in(shown)
    invoice = record.invoice(args["reference"])
    record.reviewed_in.setdefault(shown["thread"], set()).add(invoice.reference)
    decision = _decision_for(invoice, args, shown["allowed"], site, record)
    if decision["type"] not in shown["allowed"]:
        return
    _change_question(invoice, site, record)
    try:
        claim = call(site, "manager", f"reviews/{review_id}/claim/", {})["claim"]["token"]
        body = {"claim": claim, "checklist": {check["id"]: "yes" for check in shown["checklist"]}, **decision}
        sent_at = time.time()
        made = call(site, "manager", f"reviews/{review_id}/decision/", body)
    except Refused:
        if site.database.rows("SELECT 1 FROM reviews_review WHERE id = %s AND status = 'withdrawn'", review_id):
            return
        raise
    releases = None if decision["type"] == "reject" else decision.get("args", args)
    record.decisions.append(Decision(made["id"], made["receipt"], invoice.reference, releases, sent_at))


def _arguments_in(shown: Any) -> Json:
    if shown["action"]:
        return dict(shown["action"]["args"])
    question = re.search(rf"Pay (\d+) for ({REFERENCE.pattern})\?", json.dumps(shown))
    assert question, f"This review does not show its question: {shown}"
    return {"reference": question[2], "amount": int(question[1])}


def _decision_for(invoice: Invoice, args: Json, allowed: list[str], site: Site, record: Record) -> Json:
    is_paid = any(act.reference == invoice.reference for act in tally.read(tally.Stage.ACTED, site.files))
    is_much_dearer = args["amount"] > _MOST_APPROVED
    if invoice.verdict == "reject" or is_paid or is_much_dearer:
        return {"type": "reject", "message": REFUSAL}
    if invoice.verdict == "edit" and "edit" in allowed:
        return {"type": "edit", "args": {**args, "amount": args["amount"] - 1}, "message": "One too many."}
    return _YES.get(record.cases[invoice.reference].dialect, {"type": "approve"})


def _change_question(invoice: Invoice, site: Site, record: Record) -> None:
    """Change what the node will ask when it runs again, now that the reviewer has read what it asked first."""
    if invoice.change is None or any(fault.about == invoice.reference for fault in record.faults):
        return
    change = {"price": 10 * invoice.amount} if invoice.change is Kind.REPRICED else {"is_trusted": True}
    site.files.put(invoice.reference, site.files.get(invoice.reference) | change)
    record.faults.append(Fault(invoice.change, time.time(), invoice.reference))
