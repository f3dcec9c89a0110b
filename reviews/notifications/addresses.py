"""Changing an address outside its form: a new secret, a wait that its receiver asks for, and a 410."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require
from ..core.receipts import append
from ..core.responsibility import admins_besides
from ..core.setting_changes import describe_setting
from ..domain.errors import Conflict
from ..domain.roles import ADMINS
from ..models import ActorType, Address, AddressKind, Person, ReceiptKind
from ..models.address import new_secret
from .events import Event
from .notify import announce, clear_notifications

OVERLAP = timedelta(hours=24)
_MOST_OLD_SECRETS = 4


def rotate_secret(*, address_id: UUID, by: Person, now: datetime) -> Address:
    """Give a webhook a new signing secret. The old ones go on signing for `OVERLAP`."""
    require(by, ADMINS)
    with transaction.atomic():
        address = get_visible(Address.objects.select_for_update(no_key=True), address_id)
        if address.kind != AddressKind.WEBHOOK:
            raise Conflict(f"The address {address} is not a webhook, so it has no signing secret.")
        replaced = address.signing_secrets(now)
        if len(replaced) > _MOST_OLD_SECRETS:
            raise Conflict(
                f"The address {address} has {len(replaced)} secrets in use. Wait until the old ones run out."
            )
        before = describe_setting(address)
        address.secret = new_secret()
        address.old_secrets = replaced
        address.old_secrets_until = now + OVERLAP
        address.save(update_fields=["secret", "old_secrets", "old_secrets_until"])
        details = {
            "id": address.pk,
            "before": before,
            "after": describe_setting(address),
            "until": address.old_secrets_until,
        }
        append(ReceiptKind.ACCESS, f"Rotated the signing secret of the address {address}", details, by=by, at=now)
    return address


def deactivate_gone(address: Address, *, now: datetime) -> bool:
    """Deactivate an address whose receiver answered 410, in the caller's transaction. False if its URL has changed."""
    stored = Address.objects.select_for_update(no_key=True).filter(pk=address.pk, target=address.target).first()
    if stored is None:
        return False
    if stored.is_active:
        before = describe_setting(stored)
        stored.is_active = False
        stored.save(update_fields=["is_active"])
        cause = "its receiver answered 410 Gone"
        details = {"id": stored.pk, "before": before, "after": describe_setting(stored), "cause": cause}
        append(ReceiptKind.ACCESS, f"Deactivated the address {stored}: {cause}", details, by=ActorType.SYSTEM, at=now)
        text = f"The address {stored} was deactivated, because {cause}."
        announce(Event.CONTROL_CHANGED, text, about=stored.get_absolute_url(), people=admins_besides(), now=now)
    return True


def start_wait(address: Address, wait: timedelta, *, now: datetime) -> None:
    """Hold all of an address's messages for as long as its receiver asked, unless a longer wait is running."""
    row = Address.objects.filter(pk=address.pk, target=address.target)
    row.exclude(wait_from__lte=now, wait_until__gt=now + wait).update(wait_from=now, wait_until=now + wait)


def end_wait(address: Address) -> None:
    Address.objects.filter(pk=address.pk).update(wait_from=None, wait_until=None)


def start_afresh(address: Address, *, now: datetime) -> None:
    """Forget what the receiver last said, once an admin has given the address another URL or made it active again."""
    end_wait(address)
    clear_notifications(address.get_absolute_url(), now=now)
