"""Teams whose public holidays are not fully known."""

from django.utils import timezone

from ..domain.calendars import check_region
from ..models import Team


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
