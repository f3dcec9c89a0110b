"""The product's own web server, with one page more: an empty one, to measure the others by."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.http import HttpResponse
from django.test import Client
from django.urls import path

from merehaven import urls
from reviews.domain.roles import STAFF
from reviews.models import QUEUE_ORDER, Person
from reviews.queue.queries.queue import QueueFilter, queue
from reviews.web.pages import Request, page


@page(STAFF)
def empty(request: Request) -> HttpResponse:
    return HttpResponse("<!doctype html><title>Empty</title>")


urlpatterns = [path("empty/", empty), *urls.urlpatterns]


def serve(port: str) -> None:
    settings.ROOT_URLCONF = __name__
    call_command("web", bind=f"127.0.0.1:{port}")


def find_refund(name: str) -> str:
    """The heaviest of the demo's usual pages: a refund, with its evidence and the form."""
    wanted = QueueFilter(agent="refunds", search="duplicate")
    return str(queue(Person.objects.get(username=name), wanted).order_by(*QUEUE_ORDER)[0].pk)


def find_invoice(name: str) -> str:
    """A stock agent's review, with a PDF, a possible duplicate and earlier cases."""
    wanted = QueueFilter(agent="accounts_payable", search="HOI-5127")
    return str(queue(Person.objects.get(username=name), wanted).order_by(*QUEUE_ORDER)[0].pk)


def count_queries(name: str, *paths: str) -> list[int]:
    browser = Client(headers={"host": "localhost"})
    counts = []
    browser.force_login(Person.objects.get(username=name))
    connection.force_debug_cursor = True
    for each in paths:
        browser.get(each)  # The first request also notes the login's activity.
        if browser.get(each).status_code != 200:
            raise RuntimeError(f"{each} did not open.")
        counts.append(len(connection.queries))
    return counts
