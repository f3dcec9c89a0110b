"""Tokens' lives and scopes, stated limits, and what every page must send."""

import io
import re
from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from reviews.domain.errors import Invalid
from reviews.models import Thread

from ..world import Api
from .test_permissions import address_of, routes  # noqa: F401


def token(*arguments):
    call_command("token", *arguments, stdout=(printed := io.StringIO()))
    return Api(printed.getvalue().strip())


def test_a_token_expires_and_says_so(world):
    api = token(world.manager.username, "--days", "2")
    with time_machine.travel(timezone.now() + timedelta(days=2, minutes=-1)) as traveller:
        assert api.get("reviews/").status_code == 200
        traveller.shift(60)
        reply = api.get("reviews/")
    assert (reply.status_code, "expired on" in reply.json()["detail"]) == (401, True)


def test_a_limited_token_reaches_only_its_agents_threads(world):
    theirs, other = world.start("question"), world.start("inbox")
    api = token(world.service.username, "--agent", "question")
    assert api.post("threads/", {"agent": "question", "input": {"log": []}}).status_code == 202
    for name in ("inbox", "no_such_agent"):
        reply = api.post("threads/", {"agent": name, "input": {"log": []}})
        assert (reply.status_code, reply.json()["detail"]) == (403, "This token is limited to question.")
    assert [api.get(f"threads/{each.pk}/").status_code for each in (theirs, other)] == [200, 404]
    assert api.post(f"threads/{other.pk}/input/", {"input": {"log": []}}).status_code == 404
    assert world.api(world.service).get(f"threads/{other.pk}/").status_code == 200


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--days 0", "from 1 to"), ("--agent question", "Only a service’s"), ("--agent nothing", "no agent “nothing”")],
)
def test_a_token_that_makes_no_sense_is_refused(world, options, cause):
    world.host("question")
    with pytest.raises(Invalid, match=cause):
        token(world.reviewer.username, *options.split())


def test_an_account_has_one_rate_across_pages_and_tokens_and_holds_up_nobody_else(world, settings):
    settings.MEREHAVEN_REQUESTS_PER_MINUTE = 3
    browser, api = world.browser(world.reviewer), world.api(world.reviewer)
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        replies = [api.get("reviews/"), browser.get("/queue/"), api.get("reviews/")]
        traveller.shift(20)
        refused = [api.get("reviews/"), browser.get("/queue/")]
        assert [reply.status_code for reply in replies] == [200] * 3
        assert [(reply.status_code, reply["retry-after"]) for reply in refused] == [(429, "40")] * 2
        assert all("3 requests a minute" in reply.text for reply in refused)
        assert world.api(world.manager).get("reviews/").status_code == 200
        traveller.shift(40)
        assert api.get("reviews/").status_code == 200


def test_bodies_past_a_limit_are_refused_with_the_limit(world, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.MEREHAVEN_MAX_DEPTH = 500, 3
    world.host("question")
    api = world.api(world.service)
    large = api.post("threads/", {"agent": "question", "input": {"text": "x" * 500}})
    upload = world.browser(world.admin).post("/account/", {"file": io.BytesIO(b"x" * 501)})
    deep = api.post("threads/", {"agent": "question", "input": {"log": [[[[1]]]]}})

    assert [(reply.status_code, "500 bytes" in reply.text) for reply in (large, upload)] == [(413, True)] * 2
    assert (deep.status_code, "more than 3 levels" in deep.text) == (400, True)
    assert "200" in world.api(world.manager).get("reviews/", limit=201).json()["errors"]["limit"]
    assert not Thread.objects.exists()


@pytest.mark.slow
def test_no_page_takes_a_change_without_a_csrf_token_and_the_api_ignores_cookies(world, address_of):  # noqa: F811
    client = Client(enforce_csrf_checks=True, headers={"host": "localhost"})
    client.force_login(world.admin)
    paths = [address_of(route) for route in routes() if not route.startswith("api/")]
    paths += ["/sign-in/reset/", "/sign-in/first-admin/a/", "/sign-out/"]
    assert len(paths) > 100
    assert [path for path in paths if "out of date" not in client.post(path).text] == []
    for path in ("/sign-in/", "/sign-in/code/", "/sign-in/demo/"):
        assert "already signed in as" in client.post(path, follow=True).text
    assert client.get("/api/v1/reviews/").status_code == 401


@pytest.mark.slow
def test_every_page_forbids_caching_and_inline_script_and_needs_none(world, address_of):  # noqa: F811
    browsers, seen = [world.browser(person) for person in (world.manager, world.auditor, world.admin)], 0
    for route in [*routes(), "sign-in/", "sign-in/reset/"]:
        replies = (browser.get(address_of(route)) for browser in browsers)
        if reply := next((reply for reply in replies if reply.status_code == 200 and not reply.streaming), None):
            seen += 1
            policy = reply["content-security-policy"]
            allowed = "'none'" if route.endswith("download/") else "'self'"
            assert (f"default-src {allowed}" in policy, "unsafe" in policy) == (True, False), route
            assert "no-store" in reply["cache-control"], route
            html = reply.text if "html" in reply["content-type"] else ""
            assert not re.search(r"<script(?![^>]*\b(src=|type=.application/json))|<[^>]*\son\w+=", html), route
    assert seen > 50
