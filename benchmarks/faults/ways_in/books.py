"""What Merehaven's database and the supplier's count hold afterwards, read with no code of the product."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .. import tally
from .agents.supplier import TIMED_OUT
from .kinds import Kind
from .record import Fault
from .site import Site

_DELIVERIES = """
    SELECT id::text, ARRAY(SELECT result FROM reviews_receipt
      WHERE review_id = decision.review_id AND kind = 'delivery' AND parent_id = decision.receipt_id)
    FROM reviews_decision decision
"""
_TIME_OUTS = {tally.Stage.CALLED: Kind.BEFORE_ACTING, tally.Stage.ACTED: Kind.AFTER_ACTING}


@dataclass(frozen=True)
class Books:
    deliveries: Mapping[str, Sequence[str]]
    """By stored decision: what each of its delivery receipts says."""
    calls: Sequence[tally.Mark]
    acts: Sequence[tally.Mark]
    time_outs: Sequence[Fault] = ()


def read_books(site: Site) -> Books:
    return Books(
        deliveries=dict(site.database.rows(_DELIVERIES)),
        calls=tally.read(tally.Stage.CALLED, site.files),
        acts=tally.read(tally.Stage.ACTED, site.files),
        time_outs=[Fault(_TIME_OUTS[stage], at, reference) for stage, reference, at in site.files.lines(TIMED_OUT)],
    )
