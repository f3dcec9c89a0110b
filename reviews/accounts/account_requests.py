"""Asking a second admin to confirm a change to an admin's account, and ending such a request."""

from datetime import datetime
from typing import Literal

from django.db.models import QuerySet

from ..core.receipts import Actor, append
from ..core.responsibility import admins_besides
from ..domain.values import JsonObject
from ..models import AccountChange, AccountRequest, Person, ReceiptKind
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications

PAGE = "/admin/reviews/person/requests/"


def ask(person: Person, change: AccountChange, *, email: str = "", by: Person, now: datetime) -> AccountRequest:
    """Store the request in place of any like it, and tell the other admins. Call it with the person locked."""
    withdraw_all(AccountRequest.objects.filter(person=person, change=change), by=by, now=now)
    request = AccountRequest.objects.create(
        person=person, change=change, email=email, requested_by=by, requested_at=now
    )
    append(ReceiptKind.ACCESS, f"Asked to {request}", _details(request), by=by, at=now)
    text = f"{by} asks for a second admin to {request}."
    announce(Event.CONTROL_CHANGED, text, about=PAGE, part=str(request.pk), people=admins_besides(by.pk), now=now)
    return request


def end(request: AccountRequest, how: Literal["Confirmed", "Withdrew"], *, by: Actor, now: datetime) -> bool:
    """Delete the request with a receipt. False if someone else has just ended it."""
    deleted, _ = AccountRequest.objects.filter(pk=request.pk).delete()
    if deleted:
        append(ReceiptKind.ACCESS, f"{how} the request to {request}", _details(request), by=by, at=now)
        clear_notifications(PAGE, part=str(request.pk), now=now)
    return bool(deleted)


def withdraw_all(requests: QuerySet[AccountRequest], *, by: Actor, now: datetime) -> None:
    for request in requests:
        end(request, "Withdrew", by=by, now=now)


def _details(request: AccountRequest) -> JsonObject:
    return {
        "change": request.change,
        "person": request.person_id,
        "email": request.email,
        "requested_by": request.requested_by.username,
    }
