"""Middleware that notes when a reviewer has been shown a rule's explanation of a score, on any page or by the API."""

from collections.abc import Callable
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse

from ...domain.roles import Role
from ...models import Judge, JudgeScore
from ..rate import note_scores_seen

_WAYS_TO_A_THREAD = {
    "review_id": "review__pause__thread__pauses__reviews",
    "thread_id": "review__pause__thread",
    "look_id": "review__pause__thread__pauses__reviews__decisions__second_look",
}
"""By the name of the id in an address. A page about one review can quote the history of its whole thread."""
_WITHOUT_HISTORY = {"draft", "pulse"}
"""What a review's page asks for in the background, again and again."""


def noting_scores_seen(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:  # The database may be out of reach.
            return response
        ids = _ids_in(request)
        about = {lookup: ids[name] for name, lookup in _WAYS_TO_A_THREAD.items() if name in ids}
        is_a_file = "digest" in ids
        person = request.user
        if not about or is_a_file or not person.is_authenticated or person.role != Role.REVIEWER:
            return response
        if Judge.objects.exists():  # Most installations have none, and the next query is slow to plan.
            explained = JudgeScore.objects.filter(acted_at__isnull=False, **about)
            note_scores_seen(explained.values_list("review", flat=True), person)
        return response

    return middleware


def _ids_in(request: HttpRequest) -> dict[str, object]:
    match = request.resolver_match
    ids = match.kwargs if match and match.url_name not in _WITHOUT_HISTORY else {}
    if request.path_info.startswith("/api/v1/reviews/") and "id" in ids:
        return ids | {"review_id": ids["id"]}
    return ids
