import secrets
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from ...accounts.people import save_account, unlock
from ...accounts.teams import ensure_team
from ...accounts.two_step import remove_authenticator
from ...core.lookups import find_agent
from ...domain.errors import Invalid
from ...domain.roles import Role
from ...domain.words import listed
from ...models import GENERAL, ActorType, Agent, Person
from .. import base


class Command(base.Command):
    help = "Create or update an account. A new person’s password is generated and printed once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--role", type=str.lower, choices=[role.value for role in Role], help="a new one needs it")
        parser.add_argument(
            "--team", action="append", help=f"repeat it for several; a new account defaults to {GENERAL}"
        )
        grants = parser.add_mutually_exclusive_group()
        grants.add_argument("--agent", action="append", help="let a service see all of its threads; repeat for more")
        grants.add_argument("--no-agents", action="store_true", help="let a service see only its own threads")
        parser.add_argument("--email")
        parser.add_argument("--active", action=BooleanOptionalAction, help="no: end its logins, tokens and claims")
        parser.add_argument("--unlock", action="store_true", help="end a lock-out")
        parser.add_argument("--remove-authenticator", action="store_true", help="for someone who has lost their phone")
        way_in = parser.add_mutually_exclusive_group()
        way_in.add_argument("--new-password", action="store_true", help="generate and print a new password")
        way_in.add_argument("--password-stdin", action="store_true", help="read the password from standard input")
        way_in.add_argument("--sso", action="store_true", help="give it to whoever next signs in by SSO with this name")

    def handle(self, *args: Any, **options: Any) -> None:
        now = timezone.now()
        by = ActorType.OPERATOR
        known = Person.objects.filter(username__iexact=options["name"]).first()
        if not (known or options["role"]):
            raise Invalid(f"There is no account “{options['name']}”. To create it, add --role ROLE.")
        person = known or Person(username=options["name"])
        person.role = options["role"] or person.role
        person.email = options["email"] or person.email
        person.is_active = person.is_active if options["active"] is None else options["active"]
        if options["sso"] or options["new_password"] or options["password_stdin"]:
            person.is_sso = options["sso"]
            person.sso_subject = ""
        wants_one = options["new_password"] or not (known or options["password_stdin"] or options["sso"])
        generate = wants_one and person.role != Role.SERVICE
        password = secrets.token_urlsafe(15) if generate else None
        if options["password_stdin"] and not generate:
            password = _read_password()
        with transaction.atomic():
            names = options["team"] or ([] if known else [GENERAL])
            teams = [ensure_team(name, by=by, now=now) for name in names] or person.own_teams
            save_account(person, teams=teams, agents=_granted(person, options), password=password, by=by, now=now)
            if options["unlock"] and not unlock(person, by=by, now=now):
                self.stdout.write(f"{person} is not locked.")
            if options["remove_authenticator"] and not remove_authenticator(person, by=by, now=now):
                self.stdout.write(f"{person} has no authenticator.")
        names = listed((team.name for team in teams), "and") if teams else "no team"
        state = "" if person.is_active else " It is deactivated."
        self.stdout.write(f"{'Updated' if known else 'Created'} {person}: {person.role} in {names}.{state}")
        if granted := [agent.name for agent in person.granted_agents.all()]:
            self.stdout.write(f"It sees every thread of {listed(granted, 'and')}.")
        if generate:
            self.stdout.write(f"Password: {password}")


def _granted(person: Person, options: dict[str, Any]) -> list[Agent] | None:
    """The agents that the options grant in place of the account's present ones. None if they say nothing."""
    if not options["agent"]:
        return [] if options["no_agents"] else None
    if person.role != Role.SERVICE:
        raise Invalid("Only a service can be granted agents. A person’s teams decide what they see.")
    return [find_agent(name) for name in options["agent"]]


def _read_password() -> str:
    password = sys.stdin.readline().rstrip("\r\n")
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    return password
