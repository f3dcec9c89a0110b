"""Finding threads by their own names, or by the words of their reviews."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from ...core.access import teams_reviews
from ...core.paging import COUNT_CAP, Page, capped_count, page_of
from ...models import Agent, Person, Thread
from ...queue.queries.queue import found_by

RECENT = 5000


def newest_first(rows: QuerySet[Thread], cursor: str) -> Page[Thread]:
    return page_of(rows, ["created_at", "id"], cursor=cursor, descending=True)


def search_threads(rows: QuerySet[Thread], text: str, *, viewer: Person, cursor: str) -> Page[Thread]:
    """A page of those that match. Gathering every match of a common word is slow, so recent threads are tried first."""
    named = _named(text)
    asked = teams_reviews(viewer).filter(found_by(text))
    if capped_count(asked, COUNT_CAP) > COUNT_CAP:
        matches = named | Exists(asked.filter(pause__thread=OuterRef("pk")))
        page = newest_first(rows.filter(_recent(), matches), cursor)
        if page.next_cursor:
            return page
    # A union, since PostgreSQL would read every thread to test them as alternatives.
    every_match = Thread.objects.filter(named).values("pk").union(asked.values("pause__thread"))
    return newest_first(rows.filter(pk__in=every_match), cursor)


def _recent() -> Q:
    times = Thread.objects.order_by("-created_at").values_list("created_at", flat=True)
    earliest = times[RECENT - 1 :].first()
    return Q(created_at__gte=earliest) if earliest else Q()


def _named(text: str) -> Q:
    agents = list(Agent.objects.values_list("pk", flat=True))  # The index of graphs' own ids begins with the agent.
    in_its_graph = Q(agent__in=agents, graph_thread_id=text)
    return Q(subject__in=[text, text.upper()]) | Q(reference=text) | in_its_graph | _with_id(text)


def _with_id(text: str) -> Q:
    """A filter for the threads whose id starts with this text, as a reference such as T-1a2b does."""
    digits = text.lower().removeprefix("t-").replace("-", "")
    try:
        return Q(pk__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))
    except ValueError:
        return Q(pk__in=[])
