"""What admins have left to do about accounts: invitations not yet accepted, and holidays not fully known."""

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db.models import QuerySet
from django.utils import timezone

from ..domain.calendars import check_region
from ..domain.roles import STAFF
from ..models import Person, Team


def invited_people() -> QuerySet[Person]:
    """Everyone of whom `is_invited` is true."""
    rows = Person.objects.filter(is_active=True, is_sso=False, is_demo=False, role__in=STAFF)
    rows = rows.filter(password__startswith=UNUSABLE_PASSWORD_PREFIX, last_login=None)
    return rows.select_related("link_issued_by").prefetch_related("teams")


def region_fault(region: str) -> str:
    """Why this does not name a whole set of public holidays, or ""."""
    try:
        if region:
            check_region(region, year=timezone.localdate().year)
    except ValueError as error:
        return str(error)
    return ""


def teams_lacking_holidays() -> list[Team]:
    """The teams that were saved with a country where a part of it is needed."""
    return [team for team in Team.objects.exclude(region="") if region_fault(team.region)]
