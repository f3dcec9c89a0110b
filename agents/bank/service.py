"""How the bank's services fail."""

from django.db.models import F

from .models import Outage


class Unavailable(Exception):
    """The service did not answer."""


class Declined(Exception):
    """The bank refused, and nothing moved."""


def reach(service: str, customer_id: str) -> None:
    outages = Outage.objects.filter(customer=customer_id, service=service, failures_left__gt=0)
    if outages.update(failures_left=F("failures_left") - 1):
        raise Unavailable(service)
