"""Forking a thread from a checkpoint. A fork gets no reviews, so no approval can ever reach it."""

from datetime import datetime
from uuid import UUID, uuid4

from django.db import transaction

from ..core import background
from ..core.access import get_visible, require, threads_for
from ..core.inputs import check_input
from ..core.locks import lock_thread
from ..core.receipts import append
from ..core.responsibility import teams_of_thread
from ..domain.decisions import changed_keys
from ..domain.errors import Conflict, Invalid
from ..domain.roles import ADMINS
from ..domain.threads import Checkpoint
from ..domain.values import JsonObject
from ..models import Person, Precedence, ReceiptKind, Run, RunKind, Thread
from ..releases.retire import require_not_retired
from .queries.forking import why_not_fork
from .start import require_available


def fork(*, thread_id: UUID, checkpoint: Checkpoint, values: JsonObject, by: Person, now: datetime) -> Thread:
    """Start a new thread from a checkpoint in this one's history. `values` replace keys of its state."""
    require(by, ADMINS)
    source = get_visible(threads_for(by), thread_id)
    require_available(source.agent, source.version)
    changes = {key: values[key] for key in changed_keys(checkpoint.values, values) if key in values}
    check_input(changes, schema={})
    if unknown := changes.keys() - checkpoint.values.keys():
        raise Invalid.at("input", f"The state at this checkpoint has no “{min(unknown)}”.")
    with transaction.atomic():
        source = lock_thread(thread_id)
        if reason := why_not_fork(source, checkpoint):
            raise Conflict(reason)
        require_not_retired(source)
        shared_teams = teams_of_thread(source).intersection(by.team_ids)
        if not shared_teams:
            raise Conflict(f"{source} has just gone to another team.")
        fork_id = uuid4()
        thread = Thread(
            id=fork_id,
            graph_thread_id=str(fork_id),
            agent=source.agent,
            version=source.version,
            team_id=min(shared_teams),
            subject=source.subject,
            context=source.context,
            configurable=source.configurable,
            started_by=by,
            forked_from=source,
            created_at=now,
        )
        background.wake(thread, Precedence.SINGLE, now=now)
        origin = {"thread": source.graph_thread_id, "checkpoint": checkpoint.id, "changes": changes}
        Run.objects.create(thread=thread, kind=RunKind.FORK, input=origin, created_at=now)
        details = {"change": "fork"} | origin
        append(ReceiptKind.INTERVENTION, f"Forked from {source}", details, by=by, at=now, thread=thread)
    return thread
