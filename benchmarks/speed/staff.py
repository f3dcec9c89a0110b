"""The accounts that a benchmark works as."""

from typing import Any

from django.conf import settings
from django.db import connection
from django.test import Client
from django.utils import timezone
from psycopg.conninfo import make_conninfo

from reviews.accounts.people import issue_token, save_account
from reviews.domain.roles import Role
from reviews.models import ActorType, Person, Team


def take_on(reviewers: str) -> dict[str, Any]:
    """So many reviewers and one of each other role, in every team. Returns their tokens and their logins."""
    roles = {f"reviewer-{number}": Role.REVIEWER for number in range(int(reviewers))}
    roles |= {role.value: role for role in (Role.MANAGER, Role.AUDITOR, Role.SERVICE)}
    Team.objects.update(daily_cap=None)  # The demo's would soon stop them.
    now = timezone.now()
    teams = list(Team.objects.all())
    tokens = {}
    cookies = {}
    for name, role in roles.items():
        person = Person.objects.filter(username=name).first() or Person(username=name, role=role)
        person = save_account(person, teams=teams, by=ActorType.OPERATOR, now=now)
        tokens[name] = issue_token(person=person, by=ActorType.OPERATOR, now=now)
        browser = Client()
        browser.force_login(person)
        cookies[name] = f"{settings.SESSION_COOKIE_NAME}={browser.session.session_key}"
    given = connection.get_connection_params()
    database = make_conninfo(**{name: given[name] for name in ("host", "port", "dbname", "user", "password")})
    return {"tokens": tokens, "cookies": cookies, "database": database}
