"""How a request stands."""

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from ...core.access import requests_for
from ...models import AgentRequest, Pause, PauseStatus, Person, RequestStatus, ThreadStatus


def requests_with_status(viewer: Person) -> QuerySet[AgentRequest]:
    """The service's requests, each with its `status`."""
    is_ready = Exists(Pause.objects.filter(thread=OuterRef("thread"), status=PauseStatus.READY))
    status = Case(
        When(thread__status=ThreadStatus.CANCELLED, then=Value(RequestStatus.WITHDRAWN.value)),
        When(~Q(thread__status=ThreadStatus.WAITING), then=Value(RequestStatus.TAKEN.value)),
        When(Q(taken_at__isnull=False) | is_ready, then=Value(RequestStatus.DECIDED.value)),
        default=Value(RequestStatus.WAITING.value),
    )
    rows = requests_for(viewer).select_related("thread", "agent").annotate(status=status)
    return rows.only(
        "key", "resumes", "created_at", "agent__name", "thread__reference", "thread__cause", "thread__held_by"
    )
