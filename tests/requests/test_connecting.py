"""The admin's page that connects an agent."""

import html
import re

import pytest

from reviews.connections.admin.connecting import WAYS
from reviews.models import Agent, Person, Token

from ..docs.test_examples import DOCS
from ..world import Api
from .conftest import calls

PAGE = "/admin/reviews/agent/connect/"


@pytest.mark.parametrize("way", WAYS, ids=lambda way: way.key)
def test_each_way_has_a_snippet_and_a_guide_and_only_an_external_one_gets_a_token(world, way):
    page = world.browser(world.admin).post(PAGE, {"way": way.key, "agent": "payments"}).text

    assert (DOCS / "how-to" / way.guide).is_file()
    assert "Waiting for the first review from payments" in page
    assert ("mh_" in page, Token.objects.exists(), Agent.objects.exists()) == (way.is_external,) * 3


def test_the_page_reports_the_first_review_that_its_token_sends(world):
    browser = world.browser(world.admin)
    page = browser.post(PAGE, {"way": "http", "agent": "payments"}).text
    watching = html.unescape(re.search(r'hx-get="([^"]+first-review[^"]+)"', page)[1])
    api = Api(re.search(r"mh_[\w-]+", page)[0])
    assert browser.get(watching).status_code == 204

    assert api.post("requests/", {"agent": "other", "key": "1", "payload": calls()}).status_code == 403
    assert api.post("requests/", {"agent": "payments", "key": "1", "payload": calls()}).status_code == 201

    assert "Nobody in that team can decide yet" in browser.get(watching).text


def test_connecting_again_gives_the_same_service_a_new_token(world):
    for _ in range(2):
        world.browser(world.admin).post(PAGE, {"way": "function", "agent": "payments"})
    assert Person.objects.get(role="service").tokens.count() == 2


@pytest.mark.parametrize(("name", "cause"), [('x"; rm', "letters, digits"), ("inbox", "Use another name")])
def test_a_name_that_cannot_be_used_is_refused_and_makes_no_account(world, name, cause):
    world.host("inbox")
    page = world.browser(world.admin).post(PAGE, {"way": "function", "agent": name}).text

    assert cause in page
    assert not Person.objects.filter(role="service").exists()
