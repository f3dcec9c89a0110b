"""Every role against every page, route and admin action. A new route fails here until it has a row."""

import json
import re
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from django.contrib import admin
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

from reviews.judge.configure import save_judge
from reviews.models import (
    Absence,
    Address,
    Agent,
    AgentRequest,
    Alarm,
    Batch,
    Dispatch,
    Enquiry,
    PagePicture,
    Receipt,
    Review,
    SavedView,
    SecondLook,
    Server,
    Stop,
    StoredFile,
    Team,
    Token,
)
from reviews.queue import discuss

from ..graphs.desk import PNG
from ..payer import ask_to_pay, draft_with, host_payer, rule, set_policy
from ..probing import probe_from, set_team
from ..requests.conftest import Caller

ROLES = {
    "R": "reviewer",
    "M": "manager",
    "m": "second_teams_manager",
    "U": "auditor",
    "A": "admin",
    "S": "service",
    "s": "second_service",
    "-": "nobody",
}
STAFF, EVERYONE = "RMmUA", "RMmUASs-"
# Every row that a route names belongs to General, and its thread to the first service.
IN_GENERAL = "RMUA"
TABLE = {
    "api/v1/schema/": {"GET": EVERYONE},
    "api/v1/threads/": {"GET": "MmUSs", "POST": "Ss"},
    "api/v1/threads/*/": {"GET": "MUS"},
    "api/v1/threads/*/input/": {"POST": "S"},
    "api/v1/threads/*/events/": {"GET": "S"},
    "api/v1/threads/*/cancel/": {"POST": "MS"},
    "api/v1/requests/": {"GET": "Ss", "POST": "Ss"},
    "api/v1/requests/*/": {"GET": "S"},
    **{f"api/v1/requests/*/{verb}/": {"POST": "S"} for verb in ("take", "withdraw", "reports")},
    "api/v1/reviews/": {"GET": STAFF},
    "api/v1/reviews/claim-next/": {"POST": "RMm"},
    "api/v1/reviews/*/": {"GET": IN_GENERAL},
    **{
        f"api/v1/reviews/*/{verb}/": {"POST": "RM"}
        for verb in ("claim", "decision", "release", "escalate", "hand-over", "stand-down", "comments", "view")
    },
    "api/v1/reviews/*/reassign/": {"POST": "M"},
    "api/v1/reviews/*/attachments/*/": {"GET": IN_GENERAL},
    "api/v1/stops/": {"GET": "Mm", "POST": "Mm"},
    "api/v1/stops/*/lift/": {"POST": "M"},
    "api/v1/receipts/": {"GET": "U"},
    "": {"GET": STAFF},
    "account/": {"GET": STAFF, "POST": STAFF},
    **{f"account/{page}/": {"GET": STAFF, "POST": STAFF} for page in ("authenticator", "idle", "preferences")},
    "notifications/*/dismiss/": {"POST": STAFF},
    "queue/": {"GET": STAFF},
    "queue/claim-next/": {"POST": "RMm"},
    "queue/views/": {"POST": STAFF},
    "queue/views/*/delete/": {"POST": "R"},  # Only its owner.
    "decisions/": {"GET": "RMm"},
    "reviews/*/": {"GET": IN_GENERAL},
    **{f"reviews/*/{verb}/": {"POST": "RM"} for verb in ("claim", "draft")},
    "reviews/*/pulse/": {"GET": "RM", "POST": "RM"},
    "reviews/*/submit/": {"GET": "RMm", "POST": "RM"},  # A GET only leads back to the review's own page.
    **{f"console/{tab}": {"GET": "Mm"} for tab in ("", "people/", "agents/")},
    **{f"reviews/*/files/*/{part}": {"GET": IN_GENERAL} for part in ("", "download/", "*/", "*/picture/")},
    "reviews/*/questions/*/": {"GET": "R", "POST": "R"},  # Only whoever was asked.
    "console/replies/": {"GET": "Mm", "POST": "M"},
    "console/work/": {"GET": "Mm", "POST": "M"},
    "console/people/*/away/": {"POST": "M"},
    **{f"console/staffing/{tab}": {"GET": "Mm"} for tab in ("", "hours/", "people-needed/")},
    "console/staffing/weekly-summary/": {"POST": "Mm"},
    "console/staffing/absences/": {"GET": "Mm", "POST": "Mm"},  # Only for their own people: see test_absences.py.
    "console/staffing/absences/*/cancel/": {"POST": "M"},
    "console/agents/control/": {"POST": "M"},  # Any manager may throw a stop: see test_boundaries.py.
    "api/v1/overrides/": {"GET": "MmU"},
    "quality/": {"GET": STAFF},
    "quality/overrides/": {"POST": "MmU"},
    "quality/backtest/*/*/": {"GET": "MmUA"},  # Only an admin's POST makes a draft: see test_quality.py.
    "quality/reviewers/": {"GET": "RMmU"},
    "quality/reviewers/*/": {"POST": "M"},
    "quality/probes/": {"GET": "MmU"},
    "quality/probes/*/": {"GET": "MU"},
    "quality/probes/new/*/": {"GET": "M", "POST": "M"},
    "quality/probes/*/retire/": {"POST": "M"},
    "quality/judge/": {"GET": STAFF},
    "quality/judge/*/": {"GET": IN_GENERAL},
    "quality/judge/*/edit/": {"GET": "A", "POST": "A"},
    "quality/judge/*/switch/": {"POST": "A"},
    "quality/judge/*/draw/": {"POST": "RMA"},
    "quality/judge/*/rate/": {"GET": "RMA", "POST": "RMA"},
    "quality/second-looks/": {"GET": "RMmU"},
    "quality/second-looks/next/": {"POST": "RMm"},
    "quality/second-looks/*/": {"GET": "RMU"},  # A reviewer only once they have taken it, by the row above.
    "receipts/": {"GET": "U"},
    **{f"receipts/{page}/": {"GET": "U"} for page in ("*", "cases/*", "log", "log/key")},
    **{f"receipts/{export}/": {"POST": "U"} for export in ("csv", "pack")},
    "receipts/log/head/": {"POST": "U"},
    "receipts/incident/": {"GET": "U", "POST": "U"},
    "api/v1/audit-pack/": {"GET": "U"},
    "api/v1/tree-head/": {"GET": "U"},
    "attention/": {"GET": "MmUA"},
    "alarms/*/clear/": {"POST": "M"},
    "threads/": {"GET": "MmUA"},
    "threads/start/": {"GET": "MmA", "POST": "MmA"},  # Only their own teams' agents: see test_start_page.py.
    "threads/*/": {"GET": "MUA"},  # And a reviewer who has decided on it.
    "threads/*/intervene/": {"POST": "MA"},
    "threads/*/unfinished/": {"GET": "MA", "POST": "MA"},
    "threads/*/checkpoints/*/": {"GET": "MUA"},
    "threads/*/checkpoints/*/fork/": {"POST": "A"},
    "releases/": {"GET": "MmUA"},
    "releases/*/": {"GET": "MUA", "POST": "MA"},
    "releases/*/assistants/": {"GET": "A", "POST": "A"},
    "batches/": {"GET": "MmUA"},
    "batches/*/": {"GET": "MUA"},
    **{f"batches/*/{verb}/": {"POST": "M"} for verb in ("pause", "resume")},
    "batches/*/cancel/": {"GET": "M", "POST": "M"},
    **{f"sandbox/{page}": {"GET": STAFF, "POST": "RMmA"} for page in ("", "follow/")},
    **{f"sandbox/{page}/": {"GET": STAFF} for page in ("ledger", "scenarios", "library")},
}
ABOUT_SIGNING_IN = ("sign-in/", "sign-out/", "admin/login/", "admin/logout/")
PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern)
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, route)
        elif not route.startswith(ABOUT_SIGNING_IN) and "(?P" not in route:
            yield route


def test_every_route_has_a_row():
    assert {PARAMETER.sub("*", route) for route in routes() if not route.startswith("admin/")} == TABLE.keys()


@pytest.fixture
def address_of(world):
    """A route's address, with the ids of real rows."""
    host_payer(world)
    review, now = ask_to_pay(world, "5.00"), timezone.now()
    thread = review.pause.thread
    world.api(world.service)
    address = Address.objects.create(name="a", kind="email", target="a@bank.test", events=[])
    set_policy(world, "payer", rule("review", "amount is_above £1"))
    draft = draft_with(world, "payer", rule("deny"))
    asked = Caller(world, world.service).decided("reject", {"by": world.person("earliest")})
    set_team(second_look_percent=100)
    past = ask_to_pay(world, "6.00")
    world.decide(past, "approve", by=world.person("earlier"))
    upload = discuss.Upload("note.png", PNG)
    discuss.comment(review_id=review.pk, message=f"@{world.reviewer}", upload=upload, by=world.other_reviewer, now=now)
    picture = PagePicture.objects.create(file=StoredFile.objects.get(), number=1, picture=b"drawn")
    rubric = {"criteria": [("Sound", "Is it sound?")], "model": "openai:small", "url": "http://model.invalid"}
    save_judge(agent_id=review.agent_id, **rubric, by=world.admin, now=now)
    rows = {
        "absence": Absence.objects.create(
            person=world.other_reviewer, planned_by=world.manager, first_day=now.date(), last_day=now.date()
        ),
        "enquiry": Enquiry.objects.get(),
        "view": SavedView.objects.create(person=world.reviewer, name="Mine", filters={}),
        "request": AgentRequest.objects.get(pk=asked["id"]),
        "case": probe_from(world, past),
        "look": SecondLook.objects.get(),
        "review": review,
        "thread": thread,
        "batch": Batch.objects.create(agent=review.agent, created_at=now),
        "person": world.other_reviewer,
        "team": review.team,
        "checklist": draft.checklist,
        "agent": review.agent,
        "policy": draft,
        "token": Token.objects.first(),
        "server": Server.objects.create(url="http://agents.invalid", is_active=False),
        "address": address,
        "dispatch": Dispatch.objects.create(address=address, created_at=now),
        "receipt": Receipt.objects.first(),
        "alarm": Alarm.objects.create(kind="demotion", agent=review.agent, raised_at=now),
        "stop": Stop.objects.create(agent=review.agent, message="Incident", stopped_at=now),
    }
    fixed = {"checkpoint_id": review.pause.checkpoint_id, "up_to": 1, "number": 1, "content_type_id": 1}
    fixed["digest"] = picture.file_id

    def fill(route):
        def value(found):
            # A plain `id` belongs to the noun before it.
            noun = route[: found.start()].split("/")[-2] if found[1] in ("id", "object_id") else found[1]
            row = rows.get(noun.removesuffix("_id").removesuffix("s")) or rows.get(noun)
            return str(fixed.get(found[1]) or (row.pk if row else uuid4()))

        return "/" + PARAMETER.sub(value, route)

    return fill


def sound_body(route):
    """What the second manager or service sends, so that no refusal of theirs is only about a missing field."""
    note = {"message": "Because"}
    held = note | {"claim": str(uuid4())}
    review, agent = Review.objects.get(status="open"), Agent.objects.get(name="payer")
    return {
        "api/v1/threads/*/input/": {"input": {"text": "7.00"}},
        "api/v1/requests/*/take/": {"attempt": "1"},
        "api/v1/requests/*/reports/": {"kind": "outcome", "status": "ran", "summary": "Paid"},
        "api/v1/reviews/*/decision/": held | {"type": "reject", "checklist": {}},
        "api/v1/reviews/*/release/": held,
        "api/v1/reviews/*/escalate/": held,
        "api/v1/reviews/*/hand-over/": held | {"person": "reviewer2"},
        "api/v1/reviews/*/view/": held | {"view": "grant"},
        "api/v1/reviews/*/reassign/": note | {"team": "Far"},
        "console/work/": note | {"intent": "priority", "priority": "urgent", "review": review.pk},
        "console/agents/control/": note | {"intent": "demote", "stage": "shadow", "agent": agent.pk},
        "quality/reviewers/*/": note | {"intent": "lift"},
        "threads/*/intervene/": {"remedy": "cancel"},
    }.get(PARAMETER.sub("*", route), note)


def send(client, method, route, address, *, is_sound):
    given = sound_body(route) if is_sound and method == "POST" else {}
    if route == "console/replies/":
        given = {"team": Team.objects.get(name="General").pk, "replies": "No"}
    if route.startswith("api/"):
        return client.generic(method, address, json.dumps(given), "application/json")
    return client.generic(method, address, urlencode(given), "application/x-www-form-urlencoded")


def clients(world, letter):
    if letter == "-":
        return (Client(headers={"host": "localhost"}),) * 2
    person = getattr(world, ROLES[letter])
    return world.browser(person), world.api(person).client


def is_refused(reply):
    assert reply.status_code < 500
    return reply.status_code in (401, 403, 404) or re.match("/sign-in/|/admin/login/", reply.get("location", ""))


@pytest.mark.parametrize("letter", ROLES, ids=ROLES.values())
def test_a_role_reaches_exactly_what_its_rows_say(world, address_of, letter):
    (browser, api), wrong = clients(world, letter), []
    for route in routes():
        for method, letters in TABLE.get(PARAMETER.sub("*", route), {}).items():
            before = Receipt.objects.count()
            client = api if route.startswith("api/") else browser
            reply = send(client, method, route, address_of(route), is_sound=letter in "ms")
            if bool(is_refused(reply)) == (letter in letters) or reply.status_code == 405:
                wrong.append((method, route, reply.status_code))
            assert letter in letters or Receipt.objects.count() == before
    assert wrong == []


@pytest.mark.slow
@pytest.mark.parametrize("letter", "RMUS-", ids=ROLES.get)
def test_only_an_admin_reaches_any_admin_page_or_action(world, address_of, letter):
    browser, _ = clients(world, letter)
    before = Receipt.objects.count()
    replies = [
        getattr(browser, method)(address_of(route))
        for route in routes()
        for method in ("get", "post")
        if route.startswith("admin/")
    ]
    for model, options in admin.site._registry.items():
        for action in options.actions or ():
            form = {"action": action, "_selected_action": model.objects.first().pk}
            replies.append(browser.post(f"/admin/reviews/{model._meta.model_name}/", form))
    assert len(replies) > 100
    assert [reply.request["PATH_INFO"] for reply in replies if not is_refused(reply)] == []
    assert Receipt.objects.count() == before


def test_the_page_that_declares_an_amount_is_among_the_admin_pages():
    assert "admin/reviews/policy/amounts/<uuid:review_id>/" in set(routes())


@pytest.mark.slow
def test_an_admin_opens_every_admin_page_but_deletes_nothing(world, address_of):
    browser = world.browser(world.admin)
    pages = [route for route in routes() if route.startswith("admin/reviews/")]
    refused = {PARAMETER.sub("*", route) for route in pages if is_refused(browser.get(address_of(route)))}
    never_added = {f"admin/reviews/{noun}/add/" for noun in ("agent", "dispatch")}
    assert refused == {PARAMETER.sub("*", route) for route in pages if route.endswith("/delete/")} | never_added


@pytest.mark.parametrize("role", ["reviewer", "manager", "admin", "service"])
def test_another_teams_work_is_out_of_sight(world, address_of, role):
    outsider = world.person("far", role, teams=["Elsewhere"])
    browser, api = world.browser(outsider), world.api(outsider).client
    about_work = [route for route in routes() if re.match(r"(api/v1/)?(reviews|threads|batches)/<", route)]
    for route in about_work:
        if "GET" in TABLE[PARAMETER.sub("*", route)] and not route.endswith("submit/"):
            assert is_refused((api if route.startswith("api/") else browser).get(address_of(route))), route
    for path in ("/queue/", "/threads/", "/console/", "/console/work/", "/attention/"):
        assert "Pay a supplier" not in browser.get(path).text
        assert "Payer</div>" not in browser.get(path).text
