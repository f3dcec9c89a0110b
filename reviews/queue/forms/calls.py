"""One form for the several calls of a turn. The page's own review has plain names, and each other has a prefix."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.http import QueryDict

from ...domain.checklists import Check
from ...domain.values import storable
from ...models import Review
from ...web.pages import as_id
from ..draft_fields import Fields, decision_in

_PREFIX = re.compile(r"(R-[0-9A-Z]{8}/)?(.*)", re.DOTALL)
_NOT_PART_OF_A_DRAFT = ("csrfmiddlewaretoken", "claim", "intent", "onto", "file")


@dataclass(frozen=True)
class PostedCall:
    review: Review
    token: UUID
    fields: Fields
    """Under their plain names, with its answers from the checklist that the calls share."""


@dataclass(frozen=True)
class Asked:
    """One review's check, and where the page asks it. Several reviews may share one."""

    review: Review
    check: Check
    by: Review
    """The first review that has the same check. Only that one's is on the page."""
    field: str
    """Its plain name in that review's form."""


def prefix_of(review: Review, own: Review) -> str:
    return "" if review.pk == own.pk else f"{review}/"


def other_prefixes(post: QueryDict) -> set[str]:
    """The prefixes of the other calls that the page held."""
    return {prefix for prefix, name in map(_split, post) if prefix and name == "claim"}


def posted_fields(post: QueryDict, prefix: str = "") -> Fields:
    """What was typed for one call."""
    names = ((*_split(name), texts) for name, texts in post.lists())
    return {
        storable(name): [storable(text) for text in texts]
        for start, name, texts in names
        if start == prefix and name not in _NOT_PART_OF_A_DRAFT
    }


def posted_calls(post: QueryDict, own: Review, others: Sequence[Review]) -> list[PostedCall]:
    """The page's own call, then each of the others that it held."""
    prefixes = other_prefixes(post)
    reviews = [own, *(other for other in others if prefix_of(other, own) in prefixes)]
    fields = {review: posted_fields(post, prefix_of(review, own)) for review in reviews}
    for asked in shared_checks(reviews):
        answers = fields[asked.by].get(asked.field)
        if answers and decision_in(fields[asked.review]):
            fields[asked.review][f"checklist.{asked.check.id}"] = answers
    return [PostedCall(each, as_id(post.get(f"{prefix_of(each, own)}claim", "")), fields[each]) for each in reviews]


def shared_checks(reviews: Sequence[Review]) -> Iterator[Asked]:
    first: dict[tuple[str, bool], tuple[Review, Check]] = {}
    for review in reviews:
        checks = review.current.checklist
        for check in checks:
            asker, same = first.get((check.text, check.allows_na), (review, check))
            yield Asked(review, check, asker, f"checklist.{same.id}")
        first = {(check.text, check.allows_na): (review, check) for check in checks} | first


def _split(name: str) -> tuple[str, str]:
    found = _PREFIX.fullmatch(name)
    assert found is not None
    return found[1] or "", found[2]
