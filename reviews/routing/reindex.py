"""Giving reviews their keys and their search words again: after an edit, and for those of an earlier release."""

import logging

from django.db import transaction

from ..evidence.related import save_keys
from ..models import Review, Unindexed
from .search import search_vector

_BATCH = 200

logger = logging.getLogger(__name__)


def reindex(review: Review) -> None:
    """Make a locked review findable both as it was proposed and as it now stands."""
    current = review.current
    args = current.proposal.action.args if current.proposal.action else {}
    words = search_vector(review.snapshot, review.title, review.subject, review.agent.title, args)
    Review.objects.filter(pk=review.pk).update(search=words)
    if not review.is_probe:
        save_keys(review, review.snapshot, current)


def index_older_reviews() -> None:
    """Index a batch of the reviews that an earlier release stored."""
    waiting = list(Unindexed.objects.order_by("-id").values_list("review", flat=True)[:_BATCH])
    rows = Review.objects.filter(pk__in=waiting).select_related("agent").defer("search")
    with transaction.atomic():
        reviews = list(rows.select_for_update(no_key=True, skip_locked=True, of=["self"]))
        for review in (each for each in reviews if each.frozen):
            try:
                with transaction.atomic():
                    reindex(review)
            except Exception:  # It must not keep the others waiting.
                logger.exception("Review %s could not be indexed.", review.pk)
        Unindexed.objects.filter(review__in=reviews).delete()
