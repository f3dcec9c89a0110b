"""Demo accounts. Anyone at the machine can sign in as one, so they and real work never share a home."""

from datetime import datetime

from django.db import transaction

from ..domain.errors import Conflict
from ..domain.roles import Role
from ..models import GENERAL, ActorType, Person, Server, Thread
from .people import save_account
from .teams import change_team, ensure_team

_DAILY_CAP = 40
_ACCOUNTS = {
    "reviewer1": Role.REVIEWER,
    "reviewer2": Role.REVIEWER,
    "manager1": Role.MANAGER,
    "auditor1": Role.AUDITOR,
    "admin1": Role.ADMIN,
    "admin2": Role.ADMIN,
    "sandbox": Role.SERVICE,
}


def make_demo_accounts(*, now: datetime) -> None:
    with transaction.atomic():
        if Person.objects.filter(is_demo=True).exists():
            return
        if Thread.objects.exists() or Server.objects.exists():
            raise Conflict("This home holds real work, so it cannot run the demo. Set MEREHAVEN_HOME to a new folder.")
        team = ensure_team(GENERAL, by=ActorType.OPERATOR, now=now)
        change_team(team, {"daily_cap": _DAILY_CAP}, by=ActorType.OPERATOR, now=now)
        for name, role in _ACCOUNTS.items():
            # An account that someone made is never opened up to one-click sign-in.
            free = name if not Person.objects.filter(username__iexact=name).exists() else f"demo-{name}"
            save_account(Person(username=free, role=role, is_demo=True), teams=[team], by=ActorType.OPERATOR, now=now)


def require_real_home() -> None:
    if Person.objects.filter(is_demo=True).exists():
        raise Conflict("This home holds the demo. Add --demo, or set MEREHAVEN_HOME to a new folder for real work.")
