"""What people save to work faster: their own views of the queue, and their teams' replies."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require
from ..core.locks import lock_person
from ..core.receipts import append
from ..domain.errors import Conflict, Invalid
from ..domain.roles import MANAGERS, STAFF
from ..domain.values import require_exact
from ..domain.words import shorten
from ..models import Person, ReceiptKind, SavedView, Team

MOST_VIEWS = 12
LONGEST_NAME = 40
MOST_REPLIES = 30
LONGEST_REPLY = 500


def save_view(*, name: str, filters: Mapping[str, str], by: Person) -> SavedView:
    """Save the queue's filters under a name, in place of any view that has it."""
    require(by, STAFF)
    require_exact(name, field="name")
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise Invalid.at("name", f"Give the view a name of up to {LONGEST_NAME} characters.")
    with transaction.atomic():
        lock_person(by.pk)
        if by.saved_views.exclude(name=name).count() >= MOST_VIEWS:
            raise Invalid.at("name", f"You have {MOST_VIEWS} views, which is the most. Delete one first.")
        view, _ = SavedView.objects.update_or_create(person=by, name=name, defaults={"filters": dict(filters)})
    return view


def delete_view(*, view_id: int, by: Person) -> None:
    require(by, STAFF)
    get_visible(by.saved_views.all(), view_id).delete()


def save_replies(*, team_id: UUID, replies: Sequence[str], shown: Sequence[str], by: Person, now: datetime) -> Team:
    """Replace a team's saved replies. `shown` are those that the manager started from."""
    require(by, MANAGERS)
    require_exact(list(replies), field="replies")
    replies = list(dict.fromkeys(replies))
    if len(replies) > MOST_REPLIES:
        raise Invalid.at("replies", f"A team can have {MOST_REPLIES} saved replies, and this is {len(replies)}.")
    for reply in (each for each in replies if len(each) > LONGEST_REPLY):
        raise Invalid.at("replies", f"“{shorten(reply, 40)}” is longer than {LONGEST_REPLY} characters.")
    with transaction.atomic():
        team = get_visible(Team.objects.select_for_update(no_key=True).filter(pk__in=by.team_ids), team_id)
        before = team.saved_replies
        if before == replies:
            return team
        if before != list(shown):
            raise Conflict("Someone has changed them since you opened this page. Saving again replaces theirs.")
        team.saved_replies = replies
        team.save(update_fields=["saved_replies"])
        details = {"change": "saved_replies", "id": team.pk, "before": before, "after": replies}
        append(ReceiptKind.CHECKLIST, f"Changed the saved replies of {team}", details, by=by, at=now)
    return team
