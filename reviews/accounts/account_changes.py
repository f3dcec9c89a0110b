"""What an admin can do to other people's accounts. Whatever could make one admin into two waits for a second."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import require
from ..core.locks import lock_person
from ..core.responsibility import is_only_admin
from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.roles import ADMINS, Role
from ..models import AccountChange, AccountRequest, Agent, Person, Team
from .account_requests import ask, end, withdraw_all
from .password_links import IssuedLink, issue_link
from .people import save_account
from .two_step import remove_authenticator

_GONE = "That request is no longer waiting."


def edit_account(
    person: Person, *, teams: Sequence[Team], agents: Sequence[Agent], by: Person, now: datetime
) -> list[AccountRequest]:
    """Store a new or changed account, apart from what takes two admins. Returns the requests for that."""
    require(by, ADMINS)
    with transaction.atomic():
        stored = None if person._state.adding else lock_person(person.pk)
        waiting = _hold_back(person, stored) if person != by and not is_only_admin(by) else {}
        save_account(person, teams=teams, agents=agents, by=by, now=now)
        return [ask(person, change, email=email, by=by, now=now) for change, email in waiting.items()]


def _hold_back(person: Person, stored: Person | None) -> dict[AccountChange, str]:
    """Undo the changes to `person` that take two admins. Returns each, with its new email address if it has one."""
    waiting = {}
    if person.is_staff and not (stored and stored.is_staff):
        waiting[AccountChange.MAKE_ADMIN] = ""
        person.role = stored.role if stored else Role.ADMIN
        person.is_active = stored.is_active if stored else False
    if stored and stored.has_been_admin and person.email != stored.email:
        waiting[AccountChange.CHANGE_EMAIL] = person.email
        person.email = stored.email
    return waiting


def reset_password(*, person_id: UUID, by: Person, now: datetime) -> IssuedLink | AccountRequest:
    """Issue a link with which the owner chooses a password, or ask a second admin to."""
    with transaction.atomic():
        person = _lock_someone_else(person_id, by)
        if not person.has_password:
            raise Invalid(f"The account {person} does not sign in with a password.")
        if not person.is_active:
            raise Invalid(f"The account {person} is not active, so a link would not work.")
        if person.has_been_admin and not is_only_admin(by):
            return ask(person, AccountChange.PASSWORD_LINK, by=by, now=now)
        _withdraw_promotion(person, by, now)
        return issue_link(person, by=by, now=now)


def reset_authenticator(*, person_id: UUID, by: Person, now: datetime) -> AccountRequest | None:
    """Remove someone's authenticator, or ask a second admin to."""
    with transaction.atomic():
        person = _lock_someone_else(person_id, by)
        if not person.totp_secret:
            raise Invalid(f"The account {person} has no authenticator.")
        if person.has_been_admin and not is_only_admin(by):
            return ask(person, AccountChange.REMOVE_AUTHENTICATOR, by=by, now=now)
        _withdraw_promotion(person, by, now)
        remove_authenticator(person, by=by, now=now)
    return None


def _lock_someone_else(person_id: UUID, by: Person) -> Person:
    require(by, ADMINS)
    if person_id == by.pk:
        raise NotAllowed("Change your own password or authenticator on your account’s page, which checks who you are.")
    return lock_person(person_id)


def _withdraw_promotion(person: Person, by: Person, now: datetime) -> None:
    """Withdraw any request to make this person an admin, since the account may be changing hands."""
    withdraw_all(AccountRequest.objects.filter(person=person, change=AccountChange.MAKE_ADMIN), by=by, now=now)


def confirm_request(*, request_id: UUID, by: Person, now: datetime) -> tuple[AccountRequest, IssuedLink | None]:
    """Carry out another admin's request. Returns it, with the password link that it led to, if any."""
    require(by, ADMINS)
    with transaction.atomic():
        request, person = _lock_request(request_id)
        if request.requested_by == by:
            raise NotAllowed("You asked for this, so another admin must confirm it.")
        if not end(request, "Confirmed", by=by, now=now):
            raise Conflict(_GONE)
        if request.change == AccountChange.PASSWORD_LINK:
            return request, issue_link(person, by=by, now=now)
        if request.change == AccountChange.REMOVE_AUTHENTICATOR:
            remove_authenticator(person, by=by, now=now)
            return request, None
        if request.change == AccountChange.CHANGE_EMAIL:
            person.email = request.email
            save_account(person, teams=person.own_teams, by=by, now=now)
            return request, None
        person.role = Role.ADMIN
        person.is_active = True
        save_account(person, teams=person.own_teams, by=by, now=now)
        needs_password = person.has_password and not person.has_usable_password()
        return request, issue_link(lock_person(person.pk), by=by, now=now) if needs_password else None


def withdraw_request(*, request_id: UUID, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    with transaction.atomic():
        request, _ = _lock_request(request_id)
        end(request, "Withdrew", by=by, now=now)


def _lock_request(request_id: UUID) -> tuple[AccountRequest, Person]:
    request = AccountRequest.objects.filter(pk=request_id).first()
    if request is None:
        raise Conflict(_GONE)
    return request, lock_person(request.person_id)
