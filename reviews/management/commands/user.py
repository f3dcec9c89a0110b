import secrets
import sys
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from ...domain.errors import Invalid
from ...domain.roles import Role
from ...domain.words import listed
from ...models import GENERAL, ActorType, Person
from ...operations.accounts import save_account
from ...operations.configure import ensure_team
from .. import base


class Command(base.Command):
    help = "Create or update an account. A new person’s password is generated and printed once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--role", required=True, type=str.lower, choices=[role.value for role in Role])
        parser.add_argument(
            "--team", action="append", help=f"repeat it for several; a new account defaults to {GENERAL}"
        )
        parser.add_argument("--email")
        password = parser.add_mutually_exclusive_group()
        password.add_argument("--new-password", action="store_true", help="generate and print a new password")
        password.add_argument("--password-stdin", action="store_true", help="read the password from standard input")

    def handle(self, *args: Any, **options: Any) -> None:
        now, by = timezone.now(), ActorType.OPERATOR
        known = Person.objects.filter(username__iexact=options["name"]).first()
        person = known or Person(username=options["name"])
        person.role, person.email = options["role"], options["email"] or person.email
        generate = (
            person.role != Role.SERVICE and not options["password_stdin"] and (options["new_password"] or not known)
        )
        password = secrets.token_urlsafe(15) if generate else _read_password() if options["password_stdin"] else None
        with transaction.atomic():
            names = options["team"] or ([] if known else [GENERAL])
            teams = [ensure_team(name, by=by, now=now) for name in names] or person.own_teams
            save_account(person, teams=teams, password=password, by=by, now=now)
        names = listed((team.name for team in teams), "and")
        self.stdout.write(f"{'Updated' if known else 'Created'} {person}: {person.role} in {names}.")
        if generate:
            self.stdout.write(f"Password: {password}")


def _read_password() -> str:
    password = sys.stdin.readline().rstrip("\r\n")
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    return password
