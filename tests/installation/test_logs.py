"""What reaches the log, through the product's own formatter."""

import io
import json
import logging

import pytest
from django.test import Client

from merehaven.logs import formatter
from reviews.threads.api import threads

from ..graphs.outside import chain

PRIVATE = "Wilhelmina Oakhurst"


@pytest.fixture
def log():
    handler = logging.StreamHandler(written := io.StringIO())
    handler.setFormatter(formatter(as_json=True))
    logging.root.addHandler(handler)
    yield written
    logging.root.removeHandler(handler)


def lines(log):
    return [json.loads(line) for line in log.getvalue().splitlines()]


def test_a_request_is_logged_by_its_route_and_ids_but_not_its_address(world, log):
    review = world.review(world.start("question"))
    browser = world.browser(world.reviewer)
    reply = browser.get(f"/reviews/{review.pk}/", {"search": PRIVATE}, headers={"x-request-id": "from-the-proxy"})
    (line,) = lines(log)
    wanted = {"message": "GET /reviews/<uuid:review_id>/", "status": 200, "request_id": "from-the-proxy"}
    assert (wanted | {"review_id": str(review.pk), "person_id": str(world.reviewer.pk)}).items() <= line.items()
    assert reply["x-request-id"] == "from-the-proxy"

    assert len(browser.get(f"/{PRIVATE}/", headers={"x-request-id": PRIVATE})["x-request-id"]) == 32
    Client(enforce_csrf_checks=True, headers={"host": "localhost"}).post("/sign-in/first-admin/Wilhelmina/")
    assert ("review_id" in lines(log)[1], "CSRF" in log.getvalue(), "Wilhelmina" in log.getvalue()) == (
        False,
        True,
        False,
    )


def test_a_crash_is_logged_with_its_frames_but_not_its_words(world, log, monkeypatch):
    def crash(state, *more):
        raise KeyError(PRIVATE)

    world.host("broken", chain(crash))
    thread, api = world.start("broken"), world.api(world.service)
    monkeypatch.setattr(threads, "_reply", crash)
    api.client.raise_request_exception = False
    assert api.get(f"threads/{thread.pk}/").status_code == 500

    assert sum("in crash" in line.get("traceback", line["message"]) for line in lines(log)) == 2
    assert "Wilhelmina" not in log.getvalue()


@pytest.mark.parametrize(
    ("said", "hidden"),
    [
        ("Cannot connect to amqp://bank:hunter2@queue:5672", "hunter2"),
        ("Refused mh_" + "a1" * 20, "a1a1"),
        ("Calling with sk-of-the-agents-own", "agents-own"),
        (f"violates a constraint DETAIL: Failing row contains ({PRIVATE})", "Wilhelmina"),
        ("Paying wilhelmina@bank.test on 4111 1111 1111 1111", "1111"),
    ],
)
def test_secrets_and_details_are_taken_out_of_other_peoples_lines(log, monkeypatch, said, hidden):
    monkeypatch.setenv("SOME_API_KEY", "sk-of-the-agents-own")
    logging.getLogger("a.library").warning(said)
    (line,) = lines(log)
    assert (line["message"].split()[0], hidden in line["message"]) == (said.split()[0], False)


def test_in_text_one_event_cannot_pass_for_two():
    record = logging.makeLogRecord({"name": "a", "levelname": "ERROR", "msg": "one\n2026 error two\x1b[2J"})
    assert "error a: one 2026 error two [2J" in formatter(as_json=False).format(record)
