"""Erasure removes what its dry run showed, and only that."""

import json
import re
from datetime import timedelta
from importlib import import_module
from io import StringIO
from pathlib import Path

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from langgraph.types import interrupt

from reviews import gate
from reviews.controls.stop import lift, stop
from reviews.domain.errors import Conflict
from reviews.erasure.retention import apply_retention
from reviews.models import Agent, Details, LegalHold, Notification, Pause, ProbeCase, Receipt, Stop, Thread
from reviews.models.review import AmountQuestion
from reviews.runtime.agents import runtime_for
from reviews.threads.fork import fork

from ..graphs.outside import chain
from ..payer import fresh

PAGE = "/admin/reviews/legalhold/"
ID = "K-100001"


def command(*arguments):
    """Whether it succeeded, and all that it said."""
    out = StringIO()
    try:
        call_command("erase", *arguments, stdout=out)
    except Conflict as refusal:
        return False, f"{out.getvalue()}{refusal}"
    return True, out.getvalue()


def try_then_erase(*arguments):
    shown = command(*arguments, "--dry-run")[1]
    assert command(*arguments, "--reason", "Request 7")[0]
    return shown


def remember(namespace, key, text="something"):
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO store (prefix, key, value) VALUES (%s, %s, %s) "
            "ON CONFLICT (prefix, key) DO UPDATE SET value = excluded.value",
            [f"~part.{namespace}", key, json.dumps({"said": text})],
        )


def remembered():
    with connection.cursor() as cursor:
        cursor.execute("SELECT prefix FROM store ORDER BY prefix")
        return [row[0].removeprefix("~part.") for row in cursor.fetchall()]


def hold(world, customer, **more):
    form = {"intent": "hold", "hold-customer": customer, "hold-reason": "Litigation"} | more
    return world.browser(world.admin).post(PAGE, form, follow=True)


@pytest.fixture
def chat(world):
    """`chat(subject, text)` is a thread that has ended."""
    world.host("chat", chain(("reply", lambda state: {"log": ["done"]})))
    return lambda subject=ID, text="Hello": world.start("chat", {"text": text}, subject=subject)


def is_erased(thread):
    return fresh(thread).erased_at is not None


def test_a_store_item_is_listed_and_is_taken_by_its_key_alone_only_when_asked(chat):
    chat("42")
    for namespace, key in (("invoices", "42"), ("profiles", "42"), ("memories.42", "likes")):
        remember(namespace, key)
    shown = try_then_erase("42", "--mentions")
    assert remembered() == ["invoices", "profiles"]
    erased, _, left = shown.partition("Would leave")
    assert ("“likes” in memories.42" in erased, "“42” in invoices" in left) == (True, True)

    assert "“42” in profiles" in try_then_erase("42", "--key-in", "profiles").partition("Would leave")[0]
    assert remembered() == ["invoices"]


def test_the_page_takes_an_item_by_its_key_only_once_it_is_ticked_and_shown(world):
    remember("invoices", ID)
    remember("profiles", ID)
    browser = world.browser(world.admin)
    form = {"customer": ID, "reason": "Request 7", "mentions": "on"}
    first = browser.post(PAGE, form | {"intent": "try"})
    assert 'name="key_in" value="profiles"' in first.text

    form |= {"intent": "erase", "key_in": "profiles"}
    second = browser.post(PAGE, form | {"plan": first.context["plan"].code})
    assert remembered() == ["invoices", "profiles"]
    browser.post(PAGE, form | {"plan": second.context["plan"].code})
    assert remembered() == ["invoices"]


CHANGES = {
    "a new thread": lambda world, chat, thread: chat(),
    "more input": lambda world, chat, thread: (
        world.api(world.service).post(f"threads/{thread.pk}/input/", {"input": {"text": "More"}}),
        world.work(),
    ),
    "a new item": lambda world, chat, thread: remember(f"memories.{ID}", "new"),
    "a changed item": lambda world, chat, thread: remember(f"memories.{ID}", "likes", "something else"),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_the_command_erases_nothing_once_anything_has_changed_since_the_dry_run(world, chat, change):
    thread = chat()
    remember(f"memories.{ID}", "likes")
    command(ID, "--dry-run")
    CHANGES[change](world, chat, thread)
    for _ in range(2):  # Trying again is not looking.
        done, said = command(ID, "--reason", "Request 7")
        assert (done, is_erased(thread), "Would erase" in said) == (False, False, True)

    code = re.search(r"--plan (\w+)", said)[1]
    assert command(ID, "--plan", code)[0]
    assert (is_erased(thread), remembered()) == (True, [])


@pytest.mark.slow
def test_the_command_needs_a_dry_run_of_the_same_plan(chat):
    own, other = chat(), chat("K-2", f"About {ID}")
    assert not command(ID)[0]
    code = re.search(r"--plan (\w+)", command(ID, "--dry-run")[1])[1]
    assert [command(ID, *more)[0] for more in (["--mentions"], ["--plan", code[::-1]])] == [False, False]
    chat("K-3")  # It is no part of the plan.
    assert command(ID)[0]
    assert (is_erased(own), is_erased(other)) == (True, False)


def test_the_page_erases_nothing_once_anything_has_changed_and_shows_the_new_plan(world, chat):
    first, browser = chat(), world.browser(world.admin)
    form = {"customer": ID, "reason": "Request 7"}

    def confirm(page):
        hidden = dict(re.findall(r'type="hidden" name="(plan|tried)" value="(\w+)"', page.text))
        return browser.post(PAGE, form | hidden | {"intent": "erase"})

    shown = browser.post(PAGE, form | {"intent": "try"})
    second = chat()
    again = confirm(shown)
    assert (is_erased(first), is_erased(second)) == (False, False)
    assert (again.status_code, str(second) in again.text, "What erasure leaves" in again.text) == (409, True, True)
    confirm(again)
    assert (is_erased(first), is_erased(second)) == (True, True)


def test_mentions_spare_the_staffs_receipts_and_list_all_that_they_take(world, chat):
    chat()
    chat("K-2")
    world.person("morgan")
    stop(agent=None, message="Morgan complained", by=world.manager, now=timezone.now())
    before = set(Details.objects.values_list("pk", flat=True))

    erased, _, left = try_then_erase(ID, "--name", "Morgan", "--mentions").partition("Would leave")
    wiped = Receipt.objects.filter(pk__in=before, details=None)
    assert [receipt.kind for receipt in wiped] == ["control"]
    assert (str(wiped[0].pk) in erased, "Morgan complained" in erased, "morgan" in left) == (True, True, True)
    assert Stop.objects.get().message == ""


def test_every_content_field_is_searched_for_mentions(chat):
    other = chat("K-2")
    Thread.objects.update(unfinished_steps=[{"attempt": "1", "node": "pay", "error": "No Ada Marsh"}])
    assert str(other) in command(ID, "--name", "Ada Marsh", "--dry-run")[1]


def test_a_name_in_a_probe_takes_the_probe_and_not_the_thread_that_it_was_made_from(world):
    source = world.start("question", subject="K-2")
    case = ProbeCase(agent=source.agent, source=world.review(source), made_by=world.manager, made_at=timezone.now())
    case.flawed = {"invented": "Sara Patel"}
    case.save()
    assert "Would erase 1 probe." in try_then_erase(ID, "--name", "Sara Patel", "--mentions")
    assert (fresh(case).flawed, is_erased(source)) == (None, False)


@pytest.fixture
def forked(world):
    """A thread whose customer is named only by its review, and a fork of it that has come to the same pause."""

    def ask(state):
        gate.ask("Send", action=gate.Action(name="send"), subject="42")

    world.host("asker", chain(("draft", lambda state: {"text": "Dear Ada Marsh"}), ask))
    Agent.objects.update(safe_to_replay=True)
    thread = world.start("asker", subject="K-9")
    with runtime_for(thread.agent).read(thread) as reader:
        checkpoint = next(each for each in reader.history(10) if each.next == ("draft",))
    made = fork(thread_id=thread.pk, checkpoint=checkpoint, values={}, by=world.admin, now=timezone.now())
    world.decide(world.review(thread), "reject")
    return fresh(made)


def test_a_fork_ends_at_its_pause_and_is_erased_with_its_source(world, forked):
    assert (forked.status, forked.wake_at) == ("cancelled", None)
    assert "What it asks" in world.browser(world.admin).get(forked.get_absolute_url()).text
    try_then_erase("42")
    assert fresh(forked).values is None


def test_a_fork_is_kept_under_its_sources_hold_and_otherwise_expires(world, forked):
    later = timezone.now() + timedelta(days=3000)
    hold(world, "42")
    apply_retention(now=later)
    assert not is_erased(forked)
    LegalHold.objects.all().delete()
    apply_retention(now=later)
    assert is_erased(forked)


def test_an_upgrade_ends_waiting_forks_and_drops_notifications_about_erased_threads(world, chat):
    erased, source, left_waiting = chat(), world.start("question"), world.start("question")
    Thread.objects.filter(pk=erased.pk).update(erased_at=timezone.now())
    Thread.objects.filter(pk=left_waiting.pk).update(forked_from=source)
    for thread in (erased, source):
        path = thread.get_absolute_url()
        Notification.objects.create(person=world.manager, text="Failed", path=path, created_at=timezone.now())

    (file,) = Path(apps.get_app_config("reviews").path).glob("migrations/*_erasure_plans.py")
    migration = import_module(f"reviews.migrations.{file.stem}")
    migration.end_waiting_forks(apps, None)
    with connection.cursor() as cursor:
        cursor.execute(migration.DEAD_NOTIFICATIONS)
    assert [fresh(each).status for each in (source, left_waiting)] == ["waiting", "cancelled"]
    assert Pause.objects.get(thread=left_waiting).status == "superseded"
    assert [each.path for each in Notification.objects.filter(text="Failed")] == [source.get_absolute_url()]


def test_a_hold_on_an_id_that_matches_nothing_is_refused_unless_it_is_meant(world, chat):
    chat()
    reply = hold(world, "K-10001")
    assert (LegalHold.objects.count(), "Nothing is stored under" in reply.text) == (0, True)
    assert "covers 1 thread" in hold(world, ID).text
    assert "covers nothing yet" in hold(world, "K-10001", **{"hold-in_advance": "on"}).text
    assert hold(world, "K-10001").status_code == 400  # Its own receipt is nothing to hold.
    assert LegalHold.objects.count() == 2


def test_a_refusal_names_the_hold_that_is_in_the_way(world, chat):
    chat()
    remember(f"memories.{ID}", "likes")
    hold(world, ID)
    done, said = command(ID, "--dry-run")
    assert (done, "This customer is under a legal hold" in said, "nother customer" in said) == (False, True, False)

    shared = world.start("chat", {"text": "K-300003", "log": ["K-400004"]})
    hold(world, "K-300003")
    assert f"The legal hold on “K-300003” covers {shared}" in command("K-400004", "--dry-run")[1]


@pytest.mark.parametrize("way", ["request", "retention"])
def test_notifications_about_an_erased_thread_go_with_it(world, way):
    world.host("asker", chain(("ask", lambda state: {"log": [interrupt("Send?")]})))
    requesters = {ID: world.manager, ID.lower(): world.other_reviewer}
    threads = [world.start("asker", subject=subject, requested_by=by) for subject, by in requesters.items()]
    waiting = world.review(world.start("asker", subject="K-2"))
    Notification.objects.create(person=world.reviewer, path=waiting.get_absolute_url(), created_at=timezone.now())
    kept = set(Notification.objects.all())
    for thread in threads:
        world.decide(review := world.review(thread), "respond", message="yes")
    Notification.objects.create(person=world.reviewer, path=review.get_absolute_url(), created_at=timezone.now())
    AmountQuestion.objects.create(agent=review.agent, action_key="key", review=review, asked_at=timezone.now())
    assert Notification.objects.count() == len(kept) + 3

    if way == "request":
        try_then_erase(ID)
    else:
        apply_retention(now=timezone.now() + timedelta(days=3000))
    assert set(Notification.objects.all()) == kept
    assert not AmountQuestion.objects.exists()  # So the next review asks again, with something to show.


def test_erasing_mentions_takes_the_reason_of_a_stop_that_has_been_lifted(world):
    switch = stop(agent=None, message="It paid Sara Patel twice", by=world.manager, now=timezone.now())
    lift(stop_id=switch.pk, message="All clear", by=world.manager, now=timezone.now())
    try_then_erase(ID, "--name", "Sara Patel", "--mentions")
    assert [each.receipt.summary for each in Details.objects.all() if b"Sara Patel" in bytes(each.body)] == []
