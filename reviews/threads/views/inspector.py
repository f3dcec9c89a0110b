"""The thread inspector: the graph, the steps so far, and the state at any checkpoint."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...core.access import get_visible, reviews_for, threads_for
from ...domain.errors import Conflict, Invalid, NotVisible
from ...domain.roles import ADMINS, INTERVENERS, STAFF, Role
from ...domain.schemas import infer_schema
from ...domain.threads import RESERVED_STATE, Checkpoint, Edge
from ...domain.values import Json, digest
from ...models import LIVE, Person, Receipt, ReceiptKind, Thread, ThreadStatus
from ...queue.forms.calls import posted_fields
from ...queue.forms.from_schema import Field, FormData, build_form
from ...queue.queries.progress import story
from ...releases.hiding import hides_models_from, may_know_version, state_for
from ...releases.retire import is_on_retired_version
from ...runtime.agents import runtime_of
from ...runtime.base import Gone, RunFailed, Unreachable
from ...runtime.checkpoints.erasing import count_checkpoints
from ...web.pages import Request, page, wants_part
from ..fork import fork
from ..queries.attention import Remedy, remedies
from ..queries.forking import why_not_fork
from . import drawing
from .asking import asking_of
from .timeline import timeline

_CHECKPOINTS_SHOWN = 300


@dataclass(frozen=True)
class ThreadHistory:
    history: list[Checkpoint] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    problem: str = ""
    is_gone_for_good: bool = False


def _read(thread: Thread, viewer: Person) -> ThreadHistory:
    if thread.pruned_at:
        problem = "Its content has been erased." if thread.erased_at else "Its checkpoints have been pruned."
        return ThreadHistory(problem=problem, is_gone_for_good=True)
    if thread.agent.is_hosted and is_on_retired_version(thread):
        problem = "The version of the agent that ran it has been retired, so its steps cannot be shown."
        return ThreadHistory(problem=problem, is_gone_for_good=True)
    try:
        with runtime_of(thread).read(thread) as reader:
            history = reader.history(_CHECKPOINTS_SHOWN)
            shown = [replace(entry, values=state_for(viewer, thread.agent, entry.values)) for entry in history]
            return ThreadHistory(shown, reader.edges())
    except Gone:
        return ThreadHistory(
            problem="" if thread.status == ThreadStatus.QUEUED else "Its Agent Server no longer has it."
        )
    except (RunFailed, Unreachable) as error:
        return ThreadHistory(problem=str(error))


@page(STAFF)
def inspector(request: Request, thread_id: UUID) -> HttpResponse:
    thread = get_visible(threads_for(request.user), thread_id)
    receipts = _receipts(thread, request.user)
    # Reading a hosted thread takes a worker's time, so a page that is up to date is told so without that.
    is_hosted = runtime_of(thread).owns_threads
    reading = None if is_hosted else _read(thread, request.user)
    version = digest([thread.status, thread.cause, thread.cancelling, len(receipts), _latest(thread, reading)])[:16]
    if wants_part(request) and request.GET.get("seen") == version:
        return HttpResponse(status=204)  # Leave the page alone, with whatever the reader has opened.
    reading = reading or _read(thread, request.user)
    history = reading.history
    pauses = list(thread.pauses.order_by("begun_at", "created_at"))
    resumed_at = {pause.checkpoint_id: pause.begun_at for pause in pauses if pause.begun_at}
    remedied = thread.receipts.filter(kind=ReceiptKind.INTERVENTION).select_related("details")
    retried_at = [each.at for each in remedied if (each.content or {}).get("change") in list(Remedy)]
    steps = timeline(history, resumed_at, retried_at)
    placed = _place(receipts, {step.started_from for step in steps})
    is_finished = thread.status == ThreadStatus.FINISHED
    current = history[-1].next if history else ()
    if is_finished:
        current = (drawing.END,)
    ran = [step.nodes or ((drawing.START,) if step.title == "Input" else ()) for step in steps]
    waiting = [pause for pause in pauses if pause.status in LIVE or (thread.forked_from_id and pause.payload)]
    context = {
        "thread": thread,
        "runtime": runtime_of(thread),
        "hides_routes": hides_models_from(request.user, thread.agent),
        "shows_version": may_know_version(request.user, thread.agent),
        "version": "" if is_hosted and reading.problem and not reading.is_gone_for_good else version,
        "problem": reading.problem,
        "is_gone_for_good": reading.is_gone_for_good,
        "is_cut": len(history) == _CHECKPOINTS_SHOWN,
        "drawing": drawing.draw(reading.edges, [nodes for nodes in ran if nodes], current) if reading.edges else None,
        "steps": [(step, placed[step.started_from]) for step in steps],
        "current": () if is_finished else current,
        "later_receipts": placed[""],
        "waiting": [asking_of(pause) for pause in waiting],
        "reviews": reviews_for(request.user).filter(pause__thread=thread).defer("frozen").order_by("number"),
        "remedies": remedies(thread) if request.user.role in INTERVENERS else [],
        "forks": threads_for(request.user).filter(forked_from=thread).defer("values"),
    }
    return render(request, "threads/inspector.html#live" if wants_part(request) else "threads/inspector.html", context)


def _latest(thread: Thread, reading: ThreadHistory | None) -> Json:
    """Something that changes whenever the thread's history does."""
    if reading is None:
        return count_checkpoints([thread.graph_thread_id])
    return [[entry.id for entry in reading.history[-1:]], reading.problem]


def _receipts(thread: Thread, viewer: Person) -> list[Receipt]:
    rows = (
        story()
        .filter(thread=thread)
        .select_related("review__pause")
        .defer("review__frozen", "review__search", "review__pause__payload")
    )
    return [r for r in rows if viewer.role == Role.AUDITOR or r.review is None or r.review.team_id in viewer.team_ids]


def _place(receipts: list[Receipt], checkpoints: set[str]) -> dict[str, list[Receipt]]:
    """Group receipts by the checkpoint that waited for their decision. The rest go under "", after the steps."""
    placed = defaultdict(list)
    for receipt in receipts:
        pause = receipt.review.pause if receipt.review and receipt.kind not in ("effect", "outcome") else None
        placed[pause.checkpoint_id if pause and pause.checkpoint_id in checkpoints else ""].append(receipt)
    return placed


def _checkpoint(thread: Thread, checkpoint_id: str, viewer: Person) -> Checkpoint:
    reading = _read(thread, viewer)
    found = next((entry for entry in reading.history if entry.id == checkpoint_id), None)
    if found is None:
        raise (Conflict(reading.problem) if reading.problem else NotVisible("This thread has no such checkpoint."))
    return found


def _fork_form(checkpoint: Checkpoint, data: FormData | None) -> Field | None:
    values = checkpoint.values if isinstance(checkpoint.values, dict) else {}
    editable = {key: item for key, item in values.items() if key not in (*RESERVED_STATE, "messages")}
    if not editable:
        return None
    return build_form(infer_schema(editable), name="args", title="State", initial=editable, data=data)


def _show_checkpoint(
    request: Request, thread: Thread, found: Checkpoint, form: Field | None, refusal: str = ""
) -> HttpResponse:
    context = {
        "thread": thread,
        "checkpoint": found,
        "form": form,
        "refusal": refusal,
        "why_not": why_not_fork(thread, found),
    }
    return render(request, "threads/checkpoint.html", context, status=400 if refusal else 200)


@page(STAFF)
def checkpoint(request: Request, thread_id: UUID, checkpoint_id: str) -> HttpResponse:
    thread = get_visible(threads_for(request.user), thread_id)
    found = _checkpoint(thread, checkpoint_id, request.user)
    return _show_checkpoint(request, thread, found, _fork_form(found, None))


@page(ADMINS, "POST")
def fork_thread(request: Request, thread_id: UUID, checkpoint_id: str) -> HttpResponse:
    thread = get_visible(threads_for(request.user), thread_id)
    found = _checkpoint(thread, checkpoint_id, request.user)
    form = _fork_form(found, posted_fields(request.POST))
    if request.POST.get("intent") != "fork":
        return _show_checkpoint(request, thread, found, form)
    try:
        if form and form.faults():
            raise Invalid(fields=form.faults())
        made = fork(
            thread_id=thread_id,
            checkpoint=found,
            values=form.value if form else {},
            by=request.user,
            now=timezone.now(),
        )
    except (Invalid, Conflict) as refusal:
        return _show_checkpoint(request, thread, found, form, str(refusal))
    messages.success(request, f"Forked from {thread}, which is untouched.")
    return redirect(made)
