"""Inviting several people at once. An invitation is an account with no password yet, and its password link."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from django.db import transaction
from django.db.models import Q

from ..core.access import require
from ..core.locks import lock_new_accounts, lock_person
from ..domain.errors import Invalid
from ..domain.roles import ADMINS, Role
from ..domain.words import listed, shorten
from ..models import GENERAL, Person, Team
from .invitation_lists import BadLines, Invitee
from .password_links import IssuedLink, is_invited, issue_link
from .people import as_account_name, save_account
from .preferences import check_display_name
from .teams import ensure_team

INVITED_ROLES = (Role.REVIEWER, Role.MANAGER, Role.AUDITOR)
"""An admin is added singly, since that can take a second admin. A service has no password."""


def invite(
    *, invitees: Sequence[Invitee], role: Role, teams: Sequence[Team], by: Person, now: datetime
) -> list[IssuedLink]:
    """Make each person's account and link, or else none. `role` and `teams` are for those whose line gives none."""
    require(by, ADMINS)
    links = []
    faults = []
    with transaction.atomic():
        lock_new_accounts()
        for invitee in _without_repeats(invitees):
            try:
                own_teams = _teams_named(invitee.teams) or teams or [ensure_team(GENERAL, by=by, now=now)]
                person = _new_account(invitee, _role_named(invitee.role or role))
                save_account(person, teams=own_teams, by=by, now=now)
                links.append(issue_link(lock_person(person.pk), by=by, now=now))
            except Invalid as refusal:
                faults.append(f"Line {invitee.line}: {refusal}")
        if faults:
            raise BadLines(faults)
    return links


def _without_repeats(invitees: Sequence[Invitee]) -> list[Invitee]:
    """Each address once. Lines that disagree about someone are refused."""
    firsts: dict[str, Invitee] = {}
    for invitee in invitees:
        first = firsts.setdefault(invitee.email, invitee)
        if replace(invitee, line=first.line) != first:
            raise Invalid(f"Line {invitee.line}: {invitee.email} is on line {first.line} too, with other details.")
    return list(firsts.values())


def _new_account(invitee: Invitee, role: Role) -> Person:
    username = as_account_name(invitee.email)
    known = Person.objects.filter(Q(username__iexact=username) | Q(email__iexact=invitee.email)).first()
    if known and is_invited(known):
        raise Invalid(f"{invitee.email} has been invited already. Remove it, and choose “Send again” below.")
    if known:
        raise Invalid(f"{invitee.email} has an account already, called {known}. Remove it from the list.")
    person = Person(username=username, email=invitee.email, role=role, display_name=invitee.name)
    try:
        check_display_name(invitee.name, of=person)
    except Invalid as refusal:
        raise Invalid(f"the name “{shorten(invitee.name, 60)}” cannot be used. {refusal}") from None
    return person


def _role_named(text: str) -> Role:
    name = text.lower().removesuffix("s")
    if name in (Role.ADMIN, Role.SERVICE):
        raise Invalid(f"an account with the role {name} is added by itself, with “Add person”.")
    if name not in INVITED_ROLES:
        raise Invalid(f"“{shorten(text, 60)}” is not a role. Write {listed(INVITED_ROLES)}.")
    return Role(name)


def _teams_named(text: str) -> list[Team]:
    """The team of this name, or else the teams that it lists."""
    if not text:
        return []
    known = {team.name.casefold(): team for team in Team.objects.all()}
    names = [text] if text.casefold() in known else [name.strip() for name in re.split("[,;|]", text)]
    teams = []
    for name in filter(None, names):
        if name.casefold() not in known:
            raise Invalid(f"there is no team “{shorten(name, 60)}”. Correct it, or first add it under Teams.")
        teams.append(known[name.casefold()])
    return teams
