"""Storing a person's draft of a review, and dropping the parts of it that have been used."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from ..models import Draft, Person, Review, ReviewStatus
from .draft_fields import COMMENT, Fields, decision_in, is_filled, notes_in, version_in


def store_draft(review: Review, fields: Fields, *, by: Person, now: datetime) -> bool:
    """Merge what a page sent into the person's draft of a locked review. Returns whether all of it was kept."""
    if review.frozen is None:
        return False
    stored = review.drafts.select_for_update().filter(person=by).first()
    before = stored.fields if stored else {}
    sent = decision_in(fields)
    decision = decision_in(before)
    takes_decision = bool(sent) and _may_draft(review, by) and version_in(sent) >= version_in(decision)
    if takes_decision:
        decision = sent
    notes = {name: texts for name, texts in (notes_in(before) | notes_in(fields)).items() if is_filled(texts)}
    kept = decision | notes if review.status == ReviewStatus.OPEN else _comment_in(notes)
    _write(stored or Draft(review=review, person=by), kept, saved_at=now)
    return takes_decision or not sent


def _may_draft(review: Review, person: Person) -> bool:
    is_done = review.status != ReviewStatus.OPEN or person.pk in (*review.approvers, *review.stood_down)
    return not is_done and review.claims.filter(person=person).exists()


def drop_notes(*, review_id: UUID, names: Collection[str], by: Person) -> None:
    """Take notes that have been sent out of the person's own draft."""
    with transaction.atomic():
        for draft in Draft.objects.select_for_update().filter(review=review_id, person=by):
            kept = {name: texts for name, texts in draft.fields.items() if name not in names}
            _write(draft, kept, saved_at=draft.saved_at)


def keep_only_comments(drafts: QuerySet[Draft]) -> None:
    """Drop drafts that can no longer lead to a decision. A comment can still be posted, so it stays."""
    for draft in drafts.select_for_update():
        _write(draft, _comment_in(draft.fields), saved_at=draft.saved_at)


def _comment_in(fields: Fields) -> Fields:
    return {COMMENT: fields[COMMENT]} if COMMENT in fields else {}


def _write(draft: Draft, fields: Fields, *, saved_at: datetime) -> None:
    if fields:
        draft.fields = fields
        draft.saved_at = saved_at
        draft.save()
    elif draft.pk:
        draft.delete()
