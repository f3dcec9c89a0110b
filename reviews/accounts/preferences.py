"""Each person's own display name, time zone and way of writing numbers."""

import unicodedata
from datetime import datetime
from functools import lru_cache

from django.db import transaction

from ..core.access import require
from ..core.locks import lock_person
from ..core.receipts import append
from ..domain.amounts import NumberStyle
from ..domain.errors import Invalid
from ..domain.roles import STAFF
from ..models import Person, ReceiptKind


def save_preferences(
    *, display_name: str, time_zone: str, number_style: NumberStyle, by: Person, now: datetime
) -> None:
    require(by, STAFF)
    display_name = " ".join(display_name.split())
    check_display_name(display_name, of=by)
    with transaction.atomic():
        person = lock_person(by.pk)
        if person.display_name != display_name:  # Colleagues go by it, so a change is on record.
            details = {"change": "display_name", "person": by.pk, "before": person.display_name, "after": display_name}
            append(ReceiptKind.ACCESS, f"{by} changed their display name", details, by=by, at=now)
        person.display_name = display_name
        person.time_zone = time_zone
        person.number_style = number_style
        person.save(update_fields=["display_name", "time_zone", "number_style"])


def check_display_name(name: str, *, of: Person) -> None:
    """Refuse a name by which this person could be taken for someone else."""
    if not name.isprintable():
        raise Invalid.at("display_name", "It has a character that cannot be seen. Remove it.")
    if name and _folded(name) in _names_of_others(of):
        raise Invalid.at("display_name", "Someone else has that name. Add something to tell the two apart.")


def _names_of_others(person: Person) -> set[str]:
    rows = Person.objects.exclude(pk=person.pk).values_list("username", "display_name")
    return {_folded(name) for names in rows for name in names}


@lru_cache(maxsize=20_000)  # Inviting many people reads every name for each.
def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
