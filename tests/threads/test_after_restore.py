"""What a restore puts in doubt, and what its stop holds. `journeys/test_backups.py` restores a real file."""

from datetime import datetime, timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from merehaven import doctor
from reviews.accounts.sign_in import ask_for_reset
from reviews.connections.poll import poll
from reviews.core import background
from reviews.models import Acting, Address, Dispatch, Pause, Person, Receipt, Server, Spend, Stop, Thread
from reviews.monitoring.queries.metrics import Metrics
from reviews.notifications.events import Event
from reviews.notifications.send import send
from reviews.scheduler.sweep import _is_anything_due, sweep
from reviews.threads.after_restore import stop_after_restore
from reviews.threads.queries.attention import unreachable_servers

from ..payer import CREDIT, ask_to_pay, fresh, host_payer, lift_stop, rule, set_policy, set_stage, throw_stop
from ..world import tool_results

MADE_AT = timezone.now().replace(microsecond=0) - timedelta(hours=3)


def restore(made_at=MADE_AT):
    """Treat the database as just loaded from a backup. Returns the stop."""
    stop_after_restore(backup_id=uuid4(), made_at=made_at, lost_receipts=0, now=timezone.now())
    return Stop.objects.get(follows_restore=True)


def send_due():
    for dispatch in Dispatch.objects.order_by("created_at"):
        send(dispatch_id=dispatch.pk, now=timezone.now())


@pytest.fixture
def enqueued(monkeypatch):
    """The tasks that are enqueued from here on."""
    heard = []
    monkeypatch.setattr(background, "enqueue", lambda task, *ids, **target: heard.append(task))
    return heard


@pytest.fixture
def failing_server(hook):
    """One that was not answering when the backup was made."""
    return Server.objects.create(url=hook.url, poll_at=MADE_AT, failures=3, cause="It timed out.")


def test_a_restore_stops_every_agent_and_says_so_on_each_page(world):
    switch = restore()
    assert switch.follows_restore
    assert switch.message.startswith(f"Restored the backup of {MADE_AT:%Y-%m-%d %H:%M:%S} UTC.")
    page = world.browser(world.reviewer).get("/queue/").text
    assert "is stopped after a restore" in page
    assert "New threads wait" in page


def test_a_stop_that_the_backup_had_becomes_the_restores_and_keeps_its_reason(world):
    world.host("question")
    own = throw_stop(world, "question")
    on_all = throw_stop(world)
    switch = restore()
    assert switch.message.startswith("Restored the backup")
    assert restore() == switch, "Finishing an interrupted restore must not repeat it."
    lift_stop(world, switch)
    assert set(Stop.objects.all()) == {own, on_all}


def test_messages_are_held_with_their_attempts_and_go_once_it_is_lifted(world, hook, mailbox, enqueued):
    for kind in ("webhook", "slack", "teams"):
        Address.objects.create(name=kind, kind=kind, target=hook.url, events=[Event.REVIEW_OPENED])
    Address.objects.create(name="email", kind="email", target="ops@bank.test", events=[Event.REVIEW_OPENED])
    Person.objects.filter(pk=world.manager.pk).update(email="manager@bank.test")
    world.start("question")
    switch = restore()
    later = timezone.now() + timedelta(minutes=1)

    enqueued.clear()
    send_due()
    sweep(now=later)
    assert (hook.received, mailbox.received, enqueued) == ([], [], [])
    assert list(Dispatch.objects.values_list("attempts", flat=True)) == [0] * 5
    assert not _is_anything_due(later)

    lift_stop(world, switch)
    assert enqueued.count(background.SEND) == 5
    send_due()
    assert len(hook.received) == 3
    assert sorted(mail["to"] for mail in mailbox.received) == ["manager@bank.test", "ops@bank.test"]


def test_an_ordinary_stop_holds_neither_messages_nor_polling(world, hook, failing_server, enqueued):
    Address.objects.create(name="hook", kind="webhook", target=hook.url, events=[Event.CONTROL_CHANGED])
    throw_stop(world)
    send_due()
    sweep(now=timezone.now())
    assert len(hook.received) == 1
    assert background.POLL in enqueued


def test_a_password_reset_is_sent_only_if_it_was_asked_for_after_the_restore(world, mailbox, enqueued):
    for name in ("before", "after"):
        person = world.person(name, password="a long enough passphrase")
        Person.objects.filter(pk=person.pk).update(email=f"{name}@bank.test")
    ask_for_reset(name_or_email="before", now=timezone.now())
    switch = restore()
    ask_for_reset(name_or_email="after", now=timezone.now())

    enqueued.clear()
    sweep(now=timezone.now() + timedelta(minutes=1))
    assert enqueued == [background.SEND]
    send_due()
    assert [mail["to"] for mail in mailbox.received] == ["after@bank.test"]
    lift_stop(world, switch)
    send_due()
    assert len(mailbox.received) == 1


def test_no_server_is_polled_until_it_is_lifted(world, hook, failing_server, enqueued):
    switch = restore()
    sweep(now=timezone.now())
    poll(server_id=failing_server.pk)
    assert (enqueued, hook.received) == ([], [])
    assert not _is_anything_due(timezone.now())
    lift_stop(world, switch)
    assert enqueued == [background.POLL]


def test_no_server_is_blamed_while_it_is_not_polled(world, failing_server, monkeypatch):
    monkeypatch.setattr(doctor, "_database", lambda: "")  # It rightly objects to the tests' unflushed commits.

    def blamed():
        gauges = {metric.name: metric for metric in Metrics(timezone.now()).collect()}
        return gauges["merehaven_agent_servers_unreachable"].samples[0].value, unreachable_servers(world.admin).count()

    def agents_finding():
        return next(finding for finding in doctor.examine() if finding.subject == "agents")

    assert (blamed(), agents_finding().level) == ((1, 1), "FAIL")
    restore()
    assert (blamed(), agents_finding().level) == ((0, 0), "warn")
    assert "A restore has stopped every agent" in agents_finding().text


def test_only_unfinished_threads_are_marked_as_restored(world):
    statuses = ["queued", "running", "waiting", "failed", "finished", "cancelled"]
    for status in statuses:
        Thread.objects.filter(pk=world.start("question", run=False).pk).update(status=status)
    restore()
    marks = dict(Thread.objects.values_list("status", "restored_from"))
    assert marks == dict.fromkeys(statuses[:4], MADE_AT) | dict.fromkeys(statuses[4:])


def test_a_thread_restored_twice_is_in_doubt_since_the_first_backup(world):
    thread = world.start("question")
    lift_stop(world, restore())
    restore(made_at=timezone.now())
    assert fresh(thread).restored_from == MADE_AT


def test_a_thread_that_was_acting_may_have_begun_any_step(world):
    acting, idle = world.start("question"), world.start("question")
    Thread.objects.filter(pk=acting.pk).update(acting=Acting.RECORDED)
    restore()
    assert (fresh(acting).acting, fresh(idle).acting) == (Acting.UNRECORDED, "")


@pytest.mark.parametrize("is_held", [False, True])
@pytest.mark.parametrize(
    ("name", "kind", "fields"),
    [
        ("stop_before", "approve", {}),
        ("inbox", "approve", {}),
        ("inbox", "edit", {"args": {"days": 3, "notify": True}}),
        ("question", "respond", {"message": "Leeds"}),
    ],
)
def test_an_undelivered_decision_is_reviewed_again_rather_than_delivered(world, name, kind, fields, is_held):
    thread = world.start(name)
    first = world.review(thread)
    earlier_stops = [throw_stop(world)] if is_held else []
    world.decide(first, kind, deliver=is_held, **fields)
    for switch in [restore(), *earlier_stops]:
        lift_stop(world, switch)

    receipt = Receipt.objects.get(review=first, kind="delivery")
    assert receipt.result == "stale"
    assert "may have been delivered since the backup" in receipt.content["cause"]
    assert fresh(thread).status == "waiting"
    second = world.review(thread)
    assert second.replaces == first
    world.decide(second, kind, **fields)
    assert fresh(thread).status == "finished"


def test_a_batch_with_one_approval_is_reviewed_again_whole(world):
    thread = world.start("batched")
    world.decide(world.review(thread, "Credit"), "approve")
    lift_stop(world, restore())
    assert list(thread.pauses.order_by("revision").values_list("status", flat=True)) == ["stale", "waiting"]
    assert len(world.open_reviews(thread)) == 2
    assert tool_results(fresh(thread)) == []


def test_rejections_gate_approvals_and_undecided_reviews_stand(world):
    paid = host_payer(world)
    payment, refused, undecided = ask_to_pay(world, "5.00"), world.start("inbox"), world.start("inbox")
    waiting = world.review(undecided)
    world.decide(payment, "approve", deliver=False)
    world.decide(world.review(refused), "reject", deliver=False)
    switch = restore()
    world.work()
    assert paid == []
    lift_stop(world, switch)
    assert (paid, fresh(refused).status, world.review(undecided)) == (["5.00"], "finished", waiting)
    assert not Pause.objects.filter(status="stale").exists()


def test_no_allow_rule_approves_what_a_restored_thread_asks(world):
    paid = host_payer(world)
    set_policy(world, "payer", rule("allow", "amount is_at_most £50"))
    set_stage(world, "payer", "bounded")
    thread = world.start("payer", {"text": "5.00"}, run=False)
    lift_stop(world, restore())

    review = world.review(thread)
    assert paid == []
    assert "restored from a backup" in world.browser(world.reviewer).get(review.get_absolute_url()).text
    ask_to_pay(world, "6.00")
    world.decide(review, "approve")
    assert paid == ["6.00", "5.00"]


def test_no_allow_rule_approves_what_was_left_to_it_in_the_backup(world):
    set_policy(world, "batched", rule("allow", "action is credit"), amounts=[CREDIT])
    set_stage(world, "batched", "bounded")
    thread = world.start("batched")
    lift_stop(world, restore())
    world.decide(world.review(thread, "Text"), "approve")

    review = world.review(thread, "Credit")
    assert not review.left_to_policy
    assert "restored from a backup" in review.receipts.get(kind="assignment").content["message"]
    assert tool_results(fresh(thread)) == []
    assert Spend.objects.get().count == 0


def test_a_restored_review_says_that_its_action_may_have_been_done(world):
    restored = world.review(world.start("batched"), "Credit")
    lift_stop(world, restore())
    later = world.review(world.start("batched"), "Credit")
    browser, api = world.browser(world.reviewer), world.api(world.reviewer)
    warned = [
        "may have been done since the backup" in browser.get(each.get_absolute_url()).text for each in (restored, later)
    ]
    assert warned == [True, False]
    since = [api.get(f"reviews/{each.pk}/").json()["restored_from"] for each in (restored, later)]
    assert (datetime.fromisoformat(since[0]), since[1]) == (MADE_AT, None)
