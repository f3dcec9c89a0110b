"""The calls that share a review's page, and the other reviews that the page names."""

from dataclasses import dataclass

from django.db.models import QuerySet

from ...core.access import reviews_for, teams_reviews
from ...dialects import ONE_AT_A_TIME
from ...evidence.related import Duplicate, EarlierCases, duplicates_of, earlier_cases
from ...models import Person, Review, ReviewStatus
from ...oversight import hooks
from ...routing.turns import others_in_turn

CALLS_ON_A_PAGE = 10


@dataclass(frozen=True)
class Turn:
    others: QuerySet[Review]
    """The other reviews on this one's page, in order, whoever may see them."""
    size: int
    """How many calls the turn has, on all of its pages."""
    first: int
    """How many of them are on earlier pages."""

    @property
    def beside(self) -> int:
        """The most calls that can share the page with one. It never grows, so a form is read as it was shown."""
        return min(self.size, CALLS_ON_A_PAGE) - 1


def turn_of(review: Review) -> Turn:
    """A turn of more calls than a page can take is cut into pages, each of which is claimed by itself."""
    if review.pause is None or review.pause.dialect in ONE_AT_A_TIME:
        return Turn(Review.objects.none(), 1, 0)
    others = others_in_turn(review)
    numbers = sorted([review.number, *others.values_list("number", flat=True)])
    first = numbers.index(review.number) // CALLS_ON_A_PAGE * CALLS_ON_A_PAGE
    if len(numbers) == 1 or review.status == ReviewStatus.WITHDRAWN:
        return Turn(Review.objects.none(), 1, 0)
    rows = others.filter(number__in=numbers[first : first + CALLS_ON_A_PAGE], frozen__isnull=False)
    return Turn(rows.exclude(status=ReviewStatus.WITHDRAWN).defer("search").order_by("number"), len(numbers), first)


def duplicates_for(review: Review, viewer: Person) -> list[Duplicate]:
    """Possible duplicates in the viewer's teams. They are told of one even if they may not open it."""
    if review.is_probe:  # It is a copy of a real case, and whatever it matched would give it away.
        return []
    among = hooks.cases_to_show_beside(review, teams_reviews(viewer), viewer)
    return duplicates_of(review, among=among, openable=reviews_for(viewer))


def earlier_cases_for(review: Review, viewer: Person) -> EarlierCases | None:
    rows = reviews_for(viewer).exclude(status=ReviewStatus.WITHDRAWN)
    rows = rows.exclude(pk__in=others_in_turn(review).values("pk"))
    return earlier_cases(review, among=hooks.cases_to_show_beside(review, rows, viewer))
