"""The terms on which a thread is run: what its reviewers were shown, and what people have found since."""

from collections.abc import Iterable

from django.db.models import Subquery

from ..dialects import BARE
from ..domain.proposals import DecisionType
from ..domain.reasking import Shown
from ..domain.steps import RunTerms
from ..models import Acting, Pause, PauseStatus, Thread

SENT = (PauseStatus.DELIVERING, PauseStatus.APPLIED, PauseStatus.FAILED)


def terms_for(thread: Thread, *, waives_questions: bool = False) -> RunTerms:
    """The terms for going on from the step in which the thread last paused."""
    latest = thread.pauses.order_by("-checkpoint_id").values("checkpoint_id")[:1]
    answered = thread.pauses.filter(checkpoint_id=Subquery(latest), status__in=SENT).order_by("created_at")
    answered = answered.only("thread", "interrupt_id", "payload", "mapping", "dialect", "told_no", "created_at")
    shown = {pause.interrupt_id: shown_at(pause) for pause in answered}
    return RunTerms(
        settings=thread.build.settings,
        is_acting=bool(thread.acting),
        is_unrecorded=thread.acting == Acting.UNRECORDED,
        shown=shown,
        refused=_refused(answered) if thread.acting and len(shown) > 1 else (),
        findings={step.attempt: step for step in thread.unfinished if step.finding},
        waives_questions=waives_questions,
    )


def _refused(answered: Iterable[Pause]) -> set[str]:
    return {
        pause.interrupt_id
        for pause in answered
        if pause.told_no or not pause.reviews.exclude(result=DecisionType.REJECT).exists()
    }


def shown_at(pause: Pause) -> Shown:
    mapping = pause.answer_mapping
    return Shown(pause.payload, pause.created_at, mapping.args if mapping else (), is_bare=pause.dialect == BARE)
