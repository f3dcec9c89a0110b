"""The terms on which a thread is run: what its reviewers were shown, and what people have found since."""

from django.db.models import Subquery

from ..domain.dialects import BARE
from ..domain.reasking import Shown
from ..domain.steps import RunTerms
from ..models import Acting, Pause, PauseStatus, Thread

_SENT = (PauseStatus.DELIVERING, PauseStatus.APPLIED, PauseStatus.FAILED)


def terms_for(thread: Thread, *, waives_questions: bool = False) -> RunTerms:
    """For going on from the step in which the thread last paused."""
    latest = thread.pauses.order_by("-checkpoint_id").values("checkpoint_id")[:1]
    answered = thread.pauses.filter(checkpoint_id=Subquery(latest), status__in=_SENT).order_by("created_at")
    return RunTerms(
        settings=thread.agent.settings,
        is_acting=bool(thread.acting),
        is_unrecorded=thread.acting == Acting.UNRECORDED,
        shown={pause.interrupt_id: shown_at(pause) for pause in answered},
        findings={step.attempt: step for step in thread.unfinished if step.finding},
        waives_questions=waives_questions,
    )


def shown_at(pause: Pause) -> Shown:
    mapping = pause.answer_mapping
    return Shown(pause.payload, pause.created_at, mapping.args if mapping else (), is_bare=pause.dialect == BARE)
