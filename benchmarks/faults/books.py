"""What the database, the bank's ledger and the rig's files hold afterwards, read with no code of the product."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from . import tally
from .database import Database
from .record import Json
from .shared_files import SharedFiles
from .stints import Stint, read_stints


@dataclass(frozen=True)
class StoredThread:
    status: str
    cause: str
    values: Json
    forks: int
    """Checkpoints with more than one successor: places from which the thread was resumed twice."""
    interventions: int = 0
    """Receipts for what a manager did about it."""


@dataclass(frozen=True)
class StoredDecision:
    review: str
    deliveries: Sequence[str]
    outcomes: Sequence[str]


@dataclass(frozen=True)
class Transfer:
    reference: str
    customer: str
    args: Json
    """Named as in the action that asks for it."""
    at: float


@dataclass(frozen=True)
class Books:
    threads: Mapping[str, StoredThread]
    decisions: Mapping[str, StoredDecision]
    transfers: Sequence[Transfer]
    balances: Mapping[str, Decimal]
    """By customer."""
    unbalanced_entries: Sequence[int]
    calls: Sequence[tally.Mark]
    acts: Sequence[tally.Mark]
    """The stock tool's calls that got as far as acting."""
    stints: Sequence[Stint] = ()


_THREADS = """
    SELECT id::text, status, cause, "values"::text, (
      SELECT count(*) FROM (
        SELECT FROM checkpoints WHERE thread_id = graph_thread_id
        GROUP BY checkpoint_ns, parent_checkpoint_id HAVING count(*) > 1) forks),
      (SELECT count(*) FROM reviews_receipt WHERE thread_id = reviews_thread.id AND kind = 'intervention')
    FROM reviews_thread
"""
_DECISIONS = """
    SELECT id::text, review_id::text,
      ARRAY(SELECT result FROM reviews_receipt
            WHERE review_id = decision.review_id AND kind = 'delivery' AND parent_id = decision.receipt_id),
      ARRAY(SELECT result FROM reviews_receipt
            WHERE review_id = decision.review_id AND kind = 'outcome' ORDER BY sequence)
    FROM reviews_decision decision
"""
_TRANSFERS = """
    SELECT split_part(description, ', ', 2), customer_id, extract(epoch FROM at)::float, json_build_object(
      'amount', amount::text, 'payee', payee, 'sort_code', sort_code, 'account_number', account_number,
      'from_account', account_id, 'reference', split_part(description, ', ', 2))
    FROM sandbox_transfer JOIN sandbox_entry entry ON entry.id = entry_id JOIN sandbox_account ON number = account_id
"""
_BALANCES = (
    "SELECT customer_id, sum(amount) FROM sandbox_posting JOIN sandbox_account ON number = account_id GROUP BY 1"
)
_UNBALANCED = "SELECT entry_id FROM sandbox_posting GROUP BY 1 HAVING sum(amount) <> 0"


def read_books(database: Database, files: SharedFiles) -> Books:
    return Books(
        threads={
            thread: StoredThread(status, cause, json.loads(values or "{}"), forks, interventions)
            for thread, status, cause, values, forks, interventions in database.rows(_THREADS)
        },
        decisions={decision: StoredDecision(*rest) for decision, *rest in database.rows(_DECISIONS)},
        transfers=[
            Transfer(reference, customer, args, at) for reference, customer, at, args in database.rows(_TRANSFERS)
        ],
        balances=dict(database.rows(_BALANCES)),
        unbalanced_entries=[entry for (entry,) in database.rows(_UNBALANCED)],
        calls=tally.read(tally.Stage.CALLED, files),
        acts=tally.read(tally.Stage.ACTED, files),
        stints=read_stints(files),
    )
