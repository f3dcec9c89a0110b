"""No admin can become someone else unseen, and no one admin can become two."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from reviews.models import Dispatch, Person, Receipt, Team
from reviews.notifications.send import send

from ..admin_forms import OpenForm
from ..payer import fresh
from ..receivers import mail_receiver, send_mail_to

PASSWORD, ANOTHER = "a long and private phrase", "quite another set of words"
PEOPLE, REQUESTS = "/admin/reviews/person/", "/admin/reviews/person/requests/"


@pytest.fixture
def admin(world):
    return world.browser(world.admin)


@pytest.fixture
def mail(settings):
    """Send what is waiting, and return each email's recipient and text."""
    with mail_receiver() as mailbox:
        send_mail_to(mailbox, settings)

        def sent():
            for dispatch in Dispatch.objects.filter(sent_at=None).order_by("created_at"):
                send(dispatch_id=dispatch.pk, now=timezone.now())
            return [(each["to"], each.get_content()) for each in mailbox.received]

        yield sent


def page_of(browser, person):
    return OpenForm(browser, f"{PEOPLE}{person.pk}/change/")


def act(browser, action, person):
    return browser.post(PEOPLE, {"action": action, "_selected_action": person.pk}, follow=True)


def link_in(text):
    found = re.search(r"/sign-in/reset/[^/\s]+/[^/\s]+/", text)
    return found and found[0]


def use(link, password=ANOTHER):
    return Client(headers={"host": "localhost"}).post(link, {"new_password": password, "again": password}).status_code


def answer(browser, intent="confirm"):
    (request_id,) = set(re.findall(r'name="request" value="([^"]+)"', browser.get(REQUESTS).text))
    return browser.post(REQUESTS, {"intent": intent, "request": request_id}, follow=True)


def with_authenticator(person):
    Person.objects.filter(pk=person.pk).update(totp_secret="sealed")
    return person


def test_an_admin_cannot_type_anyones_password(world, admin):
    dana = world.person("dana", password=PASSWORD)
    tab = page_of(admin, dana)
    tab.save(new_password=ANOTHER)
    assert ('type="password"' in tab.reply.text, fresh(dana).check_password(PASSWORD)) == (False, True)


def test_a_new_person_chooses_their_password_through_a_link_that_works_once(world, admin):
    reply = OpenForm(admin, f"{PEOPLE}add/").save(username="noor", role="reviewer", teams=Team.objects.get().pk)
    link = link_in(reply.text)
    assert not Person.objects.get(username="noor").has_usable_password()
    assert [use(link), use(link, PASSWORD)] == [302, 403]
    assert Person.objects.get(username="noor").check_password(ANOTHER)
    assert [receipt.summary for receipt in Receipt.objects.order_by("sequence")][-3:] == [
        "Created the account noor",
        "Issued a password link for noor",
        "The password of noor was set through a link from admin1",
    ]
    assert link.split("/")[-2] not in repr([receipt.content for receipt in Receipt.objects.all()])


def test_the_owner_is_told_of_a_link_and_of_its_use_and_their_account_page_remembers(world, admin):
    dana = world.person("dana", password=PASSWORD)
    link = link_in(act(admin, "issue_links", dana).text)
    assert "admin1 issued a link" in dana.notifications.get().text
    assert fresh(dana).check_password(PASSWORD)
    use(link)
    assert "through a link from admin1" in dana.notifications.latest("pk").text
    dana.notifications.update(read_at=timezone.now())
    assert "Last issued by admin1" in world.browser(fresh(dana)).get("/account/").text


@pytest.mark.parametrize("since", ["a newer link", "four days", "a new role", "a sign-in", "its issuer has left"])
def test_a_link_stops_working_after(world, admin, since):
    dana = world.person("dana", password=PASSWORD)
    link, later = link_in(act(admin, "issue_links", dana).text), timedelta()
    if since == "a newer link":
        act(admin, "issue_links", dana)
    elif since == "a new role":
        call_command("user", "dana", "--role", "admin")
    elif since == "a sign-in":
        world.browser(dana)
    elif since == "its issuer has left":
        call_command("user", "admin1", "--no-active")
    else:
        later = timedelta(days=4)
    with time_machine.travel(timezone.now() + later):
        assert use(link) == 403


def test_where_the_owner_has_email_the_admin_never_sees_the_link(world, admin, mail):
    call_command("user", "dana", role="reviewer", email="dana@bank.test")
    page = act(admin, "issue_links", Person.objects.get(username="dana")).text
    ((to, text),) = mail()
    assert (link_in(page), to, "admin1" in text, use(link_in(text))) == (None, "dana@bank.test", True, 302)


def test_a_changed_email_address_is_told_to_the_old_one(world, admin, mail):
    call_command("user", "dana", role="reviewer", email="dana@bank.test")
    page_of(admin, Person.objects.get(username="dana")).save(email="admin1@bank.test")
    assert [to for to, text in mail() if "admin1 changed the email address" in text] == ["dana@bank.test"]


def test_removing_authenticators_says_who_had_none_and_tells_who_had_one(world, admin):
    assert "reviewer1 has no authenticator" in act(admin, "remove_authenticator", world.reviewer).text
    assert "is signed out" in act(admin, "remove_authenticator", with_authenticator(world.reviewer)).text
    assert "admin1 removed your authenticator" in world.reviewer.notifications.get().text
    assert "reviewer1 is not locked" in act(admin, "unlock", world.reviewer).text


def test_a_sole_admin_makes_the_second_alone(world, admin):
    reply = OpenForm(admin, f"{PEOPLE}add/").save(username="ada", role="admin")
    assert (use(link_in(reply.text)), Person.objects.get(username="ada").is_staff) == (302, True)


def test_a_third_admin_takes_two_and_gets_no_link_until_then(world, admin):
    other = world.browser(world.other_admin)
    OpenForm(admin, f"{PEOPLE}add/").save(username="ada", role="admin")
    ada = Person.objects.get(username="ada")
    assert (ada.is_staff, link_in(act(admin, "issue_links", ada).text)) == (False, None)
    assert "admin1 asks" in world.other_admin.notifications.get().text

    assert "another admin must confirm" in answer(admin).text
    link = link_in(answer(other).text)
    assert (use(link), fresh(ada).is_staff) == (302, True)
    assert not world.other_admin.notifications.filter(read_at=None, text__contains="asks").exists()


def test_promoting_someone_waits_while_the_rest_of_the_form_is_saved(world, admin):
    other = world.browser(world.other_admin)
    page_of(admin, world.reviewer).save(role="admin", username="dana")
    assert (fresh(world.reviewer).role, fresh(world.reviewer).username) == ("reviewer", "dana")
    answer(other)
    assert fresh(world.reviewer).role == "admin"
    (receipt,) = [each for each in Receipt.objects.all() if each.summary.startswith("Confirmed")]
    assert (receipt.content["requested_by"], receipt.actor) == ("admin1", world.other_admin)


@pytest.mark.parametrize("meanwhile", ["a link", "a new email address"])
def test_a_promotion_is_withdrawn_if_an_admin_gains_a_way_into_the_account(world, admin, meanwhile):
    other = world.browser(world.other_admin)
    page_of(admin, world.reviewer).save(role="admin")
    assert 'name="request"' in other.get(REQUESTS).text
    if meanwhile == "a link":
        act(admin, "issue_links", world.reviewer)
    else:
        page_of(admin, world.reviewer).save(email="admin1@bank.test")
    assert 'name="request"' not in other.get(REQUESTS).text


@pytest.mark.parametrize("change", ["link", "authenticator", "email"])
def test_each_way_into_another_admins_account_takes_two(world, admin, change):
    target, third = with_authenticator(world.other_admin), world.browser(world.person("admin3", "admin"))

    def is_done(reply):
        stored = fresh(target)
        return {"link": link_in(reply.text), "authenticator": not stored.totp_secret, "email": stored.email}[change]

    if change == "email":
        reply = page_of(admin, target).save(email="admin1@bank.test")
    else:
        reply = act(admin, {"link": "issue_links", "authenticator": "remove_authenticator"}[change], target)
    assert not is_done(reply)
    assert is_done(answer(third))


@pytest.mark.parametrize("removal", [{"is_active": None}, {"role": "reviewer"}])
def test_getting_rid_of_the_other_admin_does_not_make_one_enough_but_the_shell_is(world, admin, removal):
    page_of(admin, world.other_admin).save(**removal)
    assert not fresh(world.other_admin).is_staff
    page_of(admin, world.reviewer).save(role="admin")
    page_of(admin, world.other_admin).save(role="admin", is_active="on")
    assert [person.username for person in Person.objects.all() if person.is_staff] == ["admin1"]
    assert "merehaven user" in admin.get(REQUESTS).text

    call_command("user", "reviewer1", "--role", "admin")
    assert fresh(world.reviewer).is_staff


@pytest.mark.parametrize("removal", [{"is_active": None}, {"role": "reviewer"}])
def test_a_former_admins_email_address_takes_two_to_change_as_well(world, admin, removal):
    page_of(admin, world.other_admin).save(**removal)
    page_of(admin, world.other_admin).save(role="admin", is_active="on", email="admin1@bank.test")
    assert (fresh(world.other_admin).email, "change the email address" in admin.get(REQUESTS).text) == ("", True)


def test_a_request_dies_with_its_askers_authority_or_when_withdrawn(world, admin):
    other = world.browser(world.other_admin)
    page_of(admin, world.reviewer).save(role="admin")
    answer(other, "withdraw")
    page_of(admin, world.manager).save(role="admin")
    call_command("user", "admin1", "--no-active")
    assert 'name="request"' not in other.get(REQUESTS).text
    assert [fresh(each).is_staff for each in (world.reviewer, world.manager)] == [False, False]
