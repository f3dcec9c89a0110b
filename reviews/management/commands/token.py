from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.utils import timezone

from ...accounts.people import issue_token, revoke_token
from ...core.lookups import find_agent
from ...domain.errors import Invalid
from ...models import ActorType, Person
from .. import base


class Command(base.Command):
    help = "Print a new API token for an account, and nothing else. It is stored hashed, so keep it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--days", type=int, metavar="N", help="how long it lasts; default MEREHAVEN_TOKEN_DAYS")
        parser.add_argument("--agent", action="append", help="limit a service’s token to this agent; repeat for more")
        parser.add_argument("--revoke", action="store_true", help="revoke all of the account’s tokens instead")

    def handle(self, *args: Any, name: str, revoke: bool, **options: Any) -> None:
        now = timezone.now()
        by = ActorType.OPERATOR
        person = Person.objects.filter(username__iexact=name).first()
        if person is None:
            raise Invalid(f"There is no account “{name}”. Create it with: merehaven user NAME --role ROLE")
        if not revoke:
            agents = [find_agent(name) for name in options["agent"] or ()]
            self.stdout.write(issue_token(person=person, days=options["days"], agents=agents, by=by, now=now))
            if person.is_sso:
                hours = settings.MEREHAVEN_SSO_TOKEN_HOURS
                self.stderr.write(f"{person} uses single sign-on, so it works only for {hours} hours after a sign-in.")
            return
        tokens = list(person.tokens.filter(revoked_at=None))
        for token in tokens:
            revoke_token(token_id=token.pk, by=by, now=now)
        self.stdout.write(f"Revoked {len(tokens)} of the tokens of {person}.")
