"""Creating the checklist of a first policy."""

from collections.abc import Sequence

from django.db import transaction

from ..domain.checklists import Check
from ..models import Checklist, ChecklistItem


def ensure_checklist(name: str, checks: Sequence[Check]) -> Checklist:
    """Create a checklist with these checks. One that exists is left as admins have made it."""
    with transaction.atomic():
        checklist, created = Checklist.objects.get_or_create(name=name)
        if created:
            ChecklistItem.objects.bulk_create(
                ChecklistItem(
                    checklist=checklist, position=at, key=check.id, text=check.text, allows_na=check.allows_na
                )
                for at, check in enumerate(checks, 1)
            )
    return checklist
