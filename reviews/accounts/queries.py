"""What admins have left to do about accounts: invitations not yet accepted, unknown holidays and empty teams."""

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from ..domain.calendars import check_region
from ..domain.roles import DECIDERS, STAFF
from ..models import Person, Review, ReviewStatus, Team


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


def teams_left_waiting() -> QuerySet[Team]:
    """The teams that have open reviews, and no active reviewer or manager."""
    deciders = Person.objects.filter(teams=OuterRef("pk"), is_active=True, role__in=DECIDERS)
    waiting = Review.objects.filter(team=OuterRef("pk"), status=ReviewStatus.OPEN)
    return Team.objects.filter(~Exists(deciders), Exists(waiting))
