"""Making one of the bank's services fail on purpose."""

from django.db.models import F

from .models import Outage


class Unavailable(TimeoutError):
    """The service did not answer."""


def is_faulty(service: str, customer_id: str) -> bool:
    outages = Outage.objects.filter(customer=customer_id, service=service, failures_left__gt=0)
    return bool(outages.update(failures_left=F("failures_left") - 1))


def reach(service: str, customer_id: str) -> None:
    if is_faulty(service, customer_id):
        raise Unavailable(service)
