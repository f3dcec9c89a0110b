"""Sending to receivers that stall, refuse or ask for time, and signing while a secret rotates."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone
from django.utils.http import http_date
from standardwebhooks import Webhook, WebhookVerificationError

from benchmarks.stack import eventually
from reviews import tasks
from reviews.core import background
from reviews.models import Address, Dispatch, Person, Receipt, Team
from reviews.notifications import outbound
from reviews.notifications.events import Event
from reviews.notifications.notify import announce, queue_message
from reviews.notifications.send import send
from reviews.notifications.senders import wait_for_senders
from reviews.scheduler.sweep import sweep

from ..payer import ask_to_pay, fresh, host_payer, set_policy
from ..receivers import send_mail_to, stalling_server, webhook_receiver
from .test_notifications import unread

ADDRESSES = "/admin/reviews/address/"
HTTP_DRIP, SMTP_DRIP = b"HTTP/1.1 200 OK\r\nx-slow: ", b"220 "


@pytest.fixture
def worker(world, monkeypatch):
    """Inside `with worker():`, enqueued messages run the real task on as many threads as a worker gives it."""

    def run(dispatch_id):
        try:
            tasks.send_message.apply([str(dispatch_id)])
        finally:
            connection.close()

    @contextmanager
    def working():
        def enqueue(task, *ids, **target):
            if task == background.SEND:
                transaction.on_commit(lambda: lane.submit(run, *ids))

        with ThreadPoolExecutor(4) as lane, monkeypatch.context() as patch:
            patch.setattr(background, "enqueue", enqueue)
            yield
        wait_for_senders()

    return working


def address_for(target, kind="webhook", events=()):
    return Address.objects.create(name=f"{kind}{Address.objects.count()}", kind=kind, target=target, events=[*events])


def message_to(address):
    dispatch = Dispatch(address=address, event="test", text="Hello.", path="/", created_at=timezone.now())
    queue_message(dispatch, now=timezone.now())
    return dispatch


def try_to_send(dispatch, *, after=0):
    send(dispatch_id=dispatch.pk, now=timezone.now() + timedelta(seconds=after))
    return fresh(dispatch)


@pytest.mark.parametrize("kind", ["webhook", "email"])
def test_receivers_that_hang_delay_no_other_address(world, worker, hook, settings, kind):
    with worker(), stalling_server() as stalled:
        send_mail_to(stalled, settings)
        hanging = [address_for(stalled.url if kind == "webhook" else "ops@bank.test", kind) for _ in range(2)]
        for address in hanging * 4:
            message_to(address)
        eventually(lambda: len(stalled.callers) >= 2)
        message_to(address_for(hook.url))
        eventually(lambda: hook.received, seconds=5)


def test_a_mailbox_that_hangs_delays_no_other_mailbox(world, worker, mailbox):
    mailbox.stalls_for.add("stuck@bank.test")
    with worker():
        try:
            for address in [address_for("stuck@bank.test", "email")] * 6:
                message_to(address)
            eventually(lambda: Dispatch.objects.filter(attempts=1).exists())
            message_to(address_for("ops@bank.test", "email"))
            assert eventually(lambda: mailbox.received, seconds=5)[0]["to"] == "ops@bank.test"
        finally:
            mailbox.stalls_for.clear()
    assert len(mailbox.received) == 7


def test_one_addresss_backlog_does_not_keep_the_sweeper_from_anothers_message(world, worker, hook):
    with worker(), stalling_server() as stalled:
        hanging = address_for(stalled.url)
        for address in [*[hanging] * 101, address_for(hook.url), *[hanging] * 101]:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(background, "enqueue", lambda *lost: None)
                message_to(address)
        sweep(now=timezone.now())
        try:
            eventually(lambda: hook.received, seconds=5)
        finally:
            Dispatch.objects.update(send_at=None)


@pytest.mark.parametrize(("kind", "drips"), [("webhook", HTTP_DRIP), ("email", SMTP_DRIP)])
def test_an_attempt_ends_on_time_when_the_receiver_drips_bytes(world, settings, monkeypatch, kind, drips):
    monkeypatch.setattr(outbound, "ATTEMPT_SECONDS", 0.3)
    with ThreadPoolExecutor(1) as pool, stalling_server(drips=drips) as stalled:
        send_mail_to(stalled, settings)
        dispatch = message_to(address_for(stalled.url if kind == "webhook" else "ops@bank.test", kind))
        attempt = pool.submit(lambda: (try_to_send(dispatch), connection.close()))
        failed, _ = attempt.result(timeout=5)
    assert "did not finish answering within 0.3 s" in failed.cause
    assert failed.send_at is not None


def test_emails_that_never_end_cannot_pile_up(world, settings, monkeypatch):
    monkeypatch.setattr(outbound, "ATTEMPT_SECONDS", 0.01)
    with stalling_server() as stalled:
        send_mail_to(stalled, settings)
        address = address_for("never@bank.test", "email")
        causes = [try_to_send(message_to(address)).cause for _ in range(9)]
    assert ["still hang" in cause for cause in causes] == [False] * 8 + [True]


def test_410_deactivates_the_address_with_a_receipt_and_tells_the_admins(world, hook):
    admin, address = world.admin, address_for(hook.url, events=[Event.ALARM_RAISED])
    first, second = message_to(address), message_to(address)
    hook.statuses = [410]
    assert try_to_send(first).send_at is None
    assert not fresh(address).is_active

    assert "deactivated" in try_to_send(second).cause
    announce(Event.ALARM_RAISED, "More.", about="/", now=timezone.now())
    assert (len(hook.received), Dispatch.objects.count()) == (1, 2)
    receipt = Receipt.objects.latest("sequence")
    assert (receipt.actor_type, receipt.content["after"]["active"]) == ("system", False)
    assert "s3cret" not in json.dumps(receipt.content)
    assert unread(admin) == ["The address webhook0 was deactivated, because its receiver answered 410 Gone."]

    browser, page = world.browser(admin), admin.notifications.get().path
    shown = browser.get(page)
    values = dict(re.findall(r'<input type="hidden" name="(\w+)" value="(.*?)"', shown.text))
    values |= {field.html_name: field.value() for field in shown.context["adminform"].form if field.value()}
    assert browser.post(page, values | {"is_active": "on"}).status_code == 302
    assert (fresh(address).is_active, unread(admin)) == (True, [])


def test_410_from_a_url_that_has_just_been_replaced_leaves_the_address_active(world, hook):
    class ReplacedMeanwhile(list):
        def append(self, request):
            Address.objects.update(target=f"{hook.url}/new")
            connection.close()

    hook.received, hook.statuses = ReplacedMeanwhile(), [410]
    dispatch = try_to_send(message_to(address_for(hook.url)))
    assert dispatch.address.is_active
    assert dispatch.send_at is not None


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        ("120", 120),
        (lambda: http_date(time.time() + 600), 600),
        ("9" * 5000, 6 * 3600),
        ("Fri, 31 Dec 9999 23:59:59 GMT", 6 * 3600),
    ],
    ids=["seconds", "date", "too many seconds", "too late a date"],
)
def test_retry_after_holds_all_of_that_addresss_messages_for_a_bounded_time(world, hook, given, seconds):
    address = address_for(hook.url)
    hook.statuses, hook.headers = [503], {"retry-after": given() if callable(given) else given}
    first = try_to_send(message_to(address))
    second = message_to(address)
    assert [try_to_send(each, after=seconds - 20).attempts for each in (first, second)] == [1, 0]
    assert try_to_send(message_to(address_for(hook.url))).sent_at
    assert all(try_to_send(each, after=seconds + 20).sent_at for each in (first, second))


@pytest.mark.parametrize("given", ["-5", "soon", "1.5", "Thu, 01 Jan 1970 00:00:00 GMT", "²"])
def test_a_retry_after_that_names_no_later_time_leaves_the_usual_wait(world, hook, given):
    hook.statuses, hook.headers = [503], {"retry-after": given}
    failed = try_to_send(message_to(address_for(hook.url)))
    assert try_to_send(failed).attempts == 1
    assert try_to_send(failed, after=10).sent_at


def test_an_admins_test_ends_the_wait_that_a_receiver_asked_for(world, hook):
    address, browser = address_for(hook.url), world.browser(world.admin)
    hook.statuses, hook.headers = [429], {"retry-after": "3600"}
    try_to_send(message_to(address))
    assert "It asked us to wait until" in browser.get(ADDRESSES).text
    browser.post(ADDRESSES, {"action": "test", "_selected_action": address.pk})
    assert try_to_send(Dispatch.objects.get(attempts=0)).sent_at


def accepted_by(secret, hook):
    headers, body = hook.received[-1]
    try:
        return bool(Webhook(secret).verify(body, headers))
    except WebhookVerificationError:
        return False


def test_replaced_secrets_go_on_signing_for_a_day(world, hook):
    address, browser = address_for(hook.url), world.browser(world.admin)
    secrets = [address.secret]
    for _ in range(2):
        browser.post(ADDRESSES, {"action": "rotate", "_selected_action": address.pk})
        secrets.append(fresh(address).secret)
    assert len(set(secrets)) == 3
    receipt, page = Receipt.objects.latest("sequence"), browser.get(f"{ADDRESSES}{address.pk}/change/").text
    assert receipt.summary == "Rotated the signing secret of the address webhook0"
    assert not any(secret in json.dumps(receipt.content) for secret in secrets)
    assert [secret in page for secret in secrets] == [False, False, True]

    for hours, accepted in ((23, [True, True, True]), (25, [False, False, True])):
        with time_machine.travel(timezone.now() + timedelta(hours=hours)):
            try_to_send(message_to(address))
            assert [accepted_by(secret, hook) for secret in secrets] == accepted


def test_only_a_webhook_has_a_secret_to_rotate(world):
    address = address_for("ops@bank.test", "email")
    reply = world.browser(world.admin).post(
        ADDRESSES, {"action": "rotate", "_selected_action": address.pk}, follow=True
    )
    assert "email0 is not a webhook" in reply.text
    assert fresh(address).secret == address.secret


@pytest.mark.slow
def test_each_step_of_the_ladder_reaches_its_receivers_at_its_time(world, worker, hook, mailbox):
    host_payer(world)
    world.person("backup1", teams=["Backup"])
    world.person("boss", "manager", teams=["Backup"])
    holder = world.reviewer
    Team.objects.filter(name="General").update(backup=Team.objects.get(name="Backup"))
    for name in ("boss", "reviewer1"):
        Person.objects.filter(username=name).update(email=f"{name}@bank.test")
    ladder = {"remind_before": 60, "backup_after": 0, "escalate_after": 120, "decline_after": 480}
    set_policy(world, "payer", ladder=ladder)
    review = ask_to_pay(world, "5.00")
    type(review).objects.update(assignee=holder)
    secret = address_for(hook.url, events=Event).secret

    with webhook_receiver() as slack, webhook_receiver() as teams:
        address_for(slack.url, "slack", Event)
        address_for(teams.url, "teams", Event)
        for minutes, event, words, mailed in (
            (-60, "review.nearly_due", "is nearly due", ["reviewer1@bank.test"]),
            (0, "review.assigned", "was moved to Backup", []),
            (120, "review.escalated", "needs a manager", ["boss@bank.test"]),
            (480, "review.timed_out", "ran out of time, and was declined", ["boss@bank.test"]),
        ):
            for receiver in (hook, slack, teams, mailbox):
                receiver.received.clear()
            with time_machine.travel(review.due_at + timedelta(minutes=minutes, seconds=-1), tick=False) as clock:
                sweep(now=timezone.now())
                assert not Dispatch.objects.filter(sent_at=None).exists()
                clock.shift(1)
                with worker():
                    sweep(now=timezone.now())
                ((headers, body),) = hook.received
                assert Webhook(secret).verify(body, headers)["type"] == event
            assert [words in body.decode() for _, body in slack.received + teams.received] == [True, True]
            assert [mail["to"] for mail in mailbox.received if words in mail["subject"]] == mailed
