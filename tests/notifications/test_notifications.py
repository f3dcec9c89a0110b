import base64
import hmac
import json

import pytest
from django.utils import timezone

from reviews.controls.alarms import raise_alarm
from reviews.models import Address, Alarm, AlarmKind, Dispatch, Person, Receipt, Team
from reviews.notifications.events import REQUEST_EVENTS, Event
from reviews.notifications.send import WAITS, send
from reviews.queue import assign
from reviews.threads.intervene import clear_alarm

from ..graphs.outside import chain
from ..payer import ask_to_pay, host_payer, lift_stop, throw_stop
from ..world import at_once

CUSTOMER = "Wilhelmina Oakhurst"


@pytest.fixture
def hook(world, hook):
    host_payer(world)
    return hook


@pytest.fixture
def mailbox(world, mailbox):
    host_payer(world)
    return mailbox


FOR_PEOPLE = tuple(event for event in Event if event not in REQUEST_EVENTS)


def add_address(world, target, kind="webhook", events=FOR_PEOPLE, **more):
    form = {
        "name": f"{kind}{Address.objects.count()}",
        "kind": kind,
        "target": target,
        "events": events,
        "is_active": "on",
    }
    reply = world.browser(world.admin).post("/admin/reviews/address/add/", form | more)
    assert reply.status_code == 302, reply.context["errors"]
    return Address.objects.get(name=form["name"])


def send_due():
    for dispatch in Dispatch.objects.exclude(send_at=None).order_by("created_at"):
        send(dispatch_id=dispatch.pk, now=dispatch.send_at)


def a_busy_day(world):
    """An opening, an escalation, an assignment, a completion and a failure, all about a named customer."""
    review, now, manager = ask_to_pay(world, "77.00", subject=CUSTOMER), timezone.now(), world.manager
    assign.escalate(review_id=review.pk, token=world.claim(review).token, message=CUSTOMER, by=world.reviewer, now=now)
    assign.reassign(review_id=review.pk, to=world.reviewer, message=CUSTOMER, by=manager, now=timezone.now())
    world.decide(review, "approve")
    world.host("broken", chain(("fail", lambda state: {}[CUSTOMER])))
    world.start("broken", subject=CUSTOMER)
    send_due()
    return review


def test_webhooks_are_signed_and_carry_links_but_no_customer_data(world, hook):
    key = base64.b64decode(add_address(world, hook.url).secret.removeprefix("whsec_"))
    review = a_busy_day(world)

    bodies = [json.loads(body) for _, body in hook.received]
    kinds = ["review.opened", "review.escalated", "review.assigned", "thread.finished", "thread.failed"]
    assert [body["type"] for body in bodies] == kinds
    assert bodies[1]["data"]["url"] == f"http://127.0.0.1:8000/reviews/{review.pk}/"
    for headers, body in hook.received:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        assert headers["webhook-signature"] == "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
        assert not any(secret in body.decode() for secret in (CUSTOMER, "Acme", "77.00", "supplier"))


def test_emails_reach_the_people_concerned(world, mailbox):
    for person in (world.manager, world.reviewer):
        Person.objects.filter(pk=person.pk).update(email=f"{person}@bank.test")
        person.refresh_from_db()
    add_address(world, "ops@bank.test", "email", ["thread.finished"])
    review = a_busy_day(world)

    sent = [(mail["to"].split("@")[0], mail["subject"]) for mail in mailbox.received]
    assert [to for to, _ in sent] == ["manager1", "reviewer1", "ops", "manager1"]
    assert sent[0][1] == f"[Merehaven] reviewer1 escalated {review}."
    assert review.get_absolute_url() in mailbox.received[0].get_content()
    assert not any(CUSTOMER in mail.as_string() for mail in mailbox.received)


def test_a_refused_email_is_tried_again(world, mailbox):
    add_address(world, "ops@bank.test", "email")
    mailbox.refusing = True
    throw_stop(world)
    send_due()
    assert "451" in Dispatch.objects.get().cause
    mailbox.refusing = False
    send_due()
    assert (len(mailbox.received), Dispatch.objects.get().cause) == (1, "")


def test_chat_messages_fit_slack_and_teams_and_keep_names_as_text(world, hook):
    for kind in ("slack", "teams"):
        add_address(world, hook.url, kind, ["review.opened"])
    Team.objects.update(name="<!channel> & co")
    ask_to_pay(world, "5.00")
    send_due()
    slack, teams = sorted((json.loads(body) for _, body in hook.received), key=lambda body: "type" in body)
    assert "&lt;!channel&gt; &amp; co. http://127.0.0.1:8000/reviews/" in slack["text"]
    assert teams["attachments"][0]["content"]["actions"][0]["url"].startswith("http://127.0.0.1:8000/reviews/")


def test_an_address_gets_only_its_teams_events(world, hook):
    world.person("far", teams=["Elsewhere"])
    add_address(world, hook.url, team=Team.objects.get(name="Elsewhere").pk)
    ask_to_pay(world, "5.00")
    assert not Dispatch.objects.exists()


@pytest.mark.slow
def test_a_failing_webhook_is_retried_under_one_id_then_shown_and_can_be_sent_again(world, hook):
    add_address(world, hook.url, events=["review.opened"])
    hook.statuses = [302] + [500] * len(WAITS)
    ask_to_pay(world, "5.00")
    for _ in range(len(WAITS) + 3):
        send_due()
    assert (len(hook.received), len({headers["webhook-id"] for headers, _ in hook.received})) == (len(WAITS) + 1, 1)

    admin, listing = world.browser(world.admin), "/admin/reviews/dispatch/"
    assert "1 email or webhook message has not been delivered" in admin.get("/attention/").text
    assert "Gave up after 9 attempts. The receiver answered 500." in admin.get(listing, {"state": "failing"}).text
    admin.post(listing, {"action": "again", "_selected_action": Dispatch.objects.get().pk})
    send_due()
    assert "not been delivered" not in admin.get("/attention/").text


def test_several_rings_send_once(world, hook):
    add_address(world, hook.url, events=["review.opened"])
    ask_to_pay(world, "5.00")
    dispatch = Dispatch.objects.get()
    at_once(*[lambda: send(dispatch_id=dispatch.pk, now=timezone.now())] * 4)
    assert len(hook.received) == 1


def test_a_webhooks_url_and_secret_stay_out_of_receipts(world, hook):
    address = add_address(world, hook.url)
    said = json.dumps(Receipt.objects.latest("sequence").content)
    assert ("127.0.0.1" in said, "s3cret" in said, address.secret in said) == (True, False, False)


@pytest.mark.parametrize(("kind", "target"), [("webhook", "ftp://files"), ("slack", "not a url"), ("email", "nobody")])
def test_a_malformed_address_is_refused(world, kind, target):
    form = {"name": "x", "kind": kind, "target": target, "events": ["review.opened"]}
    reply = world.browser(world.admin).post("/admin/reviews/address/add/", form)
    assert list(reply.context["adminform"].form.errors) == ["target"]


def unread(person):
    return sorted(person.notifications.filter(read_at=None).values_list("text", flat=True))


def test_lifting_one_stop_leaves_the_news_of_the_others(world):
    host_payer(world)
    other = world.person("manager2", "manager")
    throw_stop(world)
    lift_stop(world, throw_stop(world, "payer"))
    assert unread(other) == [
        "A stop on Payer was lifted by manager1, but another stop still holds.",
        "Every agent was stopped by manager1.",
    ]


def test_notifications_wait_in_the_top_bar_of_the_app_and_of_the_admin(world):
    for number in range(12):
        world.admin.notifications.create(text=f"News {number}.", path="/queue/", created_at=timezone.now())
    browser = world.browser(world.admin)
    for path in ("/queue/", "/admin/reviews/team/"):
        bar, rest = browser.get(path).text.split("</header>", 1)
        assert ("Notifications: 9+" in bar, "News 11." in bar, "News" in rest) == (True, True, False)
    browser.post(f"/notifications/{world.admin.notifications.latest('pk').pk}/dismiss/")
    assert unread(world.admin) == []


def test_clearing_one_alarm_leaves_the_news_of_the_others(world):
    manager, now = world.manager, timezone.now()
    for text in ("First.", "Second."):
        raise_alarm(AlarmKind.DAMAGED_LOG, text, agent=None, thread=None, now=now)
    clear_alarm(alarm_id=Alarm.objects.get(text="First.").pk, message="Seen", by=manager, now=now)
    assert unread(manager) == ["Second."]
