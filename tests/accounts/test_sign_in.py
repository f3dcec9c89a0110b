"""Local accounts: passwords, lock-out, codes, resets, the idle timeout, deactivation and the first admin."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from reviews.accounts import people, sign_in
from reviews.accounts.two_step import unreadable_authenticators
from reviews.domain.errors import Invalid, NotAllowed, TooOften
from reviews.models import Claim, Dispatch, Person, Receipt
from reviews.notifications.send import send

from ..authenticator import code_for
from ..receivers import mail_receiver, send_mail_to
from ..world import at_once

PASSWORD, ANOTHER = "a long and private phrase", "quite another set of words"


@pytest.fixture
def dana(world):
    return world.person("dana", password=PASSWORD)


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield lambda **span: traveller.shift(timedelta(**span))


def stranger(**options):
    return Client(headers={"host": "localhost"}, **options)


def enter(client, password=PASSWORD, name="dana", **more):
    return client.post("/sign-in/", {"username": name, "password": password} | more)


def signed_in(password=PASSWORD):
    enter(client := stranger(), password)
    return client


def is_in(client):
    return client.get("/queue/").status_code == 200


def summaries():
    return [receipt.summary for receipt in Receipt.objects.all()]


def add_authenticator(client):
    """Returns its key and the recovery codes."""
    key = re.search(r'id="key">([^<]+)', client.get("/account/authenticator/").text)[1]
    reply = client.post("/account/authenticator/", {"code": code_for(key), "password": PASSWORD})
    return key, re.findall(r"<li><code>([^<]+)", reply.text)


def with_code(code):
    client = signed_in()
    client.post("/sign-in/code/", {"code": code})
    return client


def test_signing_in_leads_on_only_to_our_own_pages(dana):
    assert enter(stranger(), name="DANA", next="/decisions/")["location"] == "/decisions/"
    assert enter(stranger(), next="//elsewhere.invalid/")["location"] == "/"


@pytest.mark.parametrize("name", ["dana", "nobody"])
def test_five_wrong_passwords_lock_a_name_whether_or_not_it_has_an_account(dana, clock, name):
    assert [enter(stranger(), "wrong", name).status_code for _ in range(5)] == [400, 400, 400, 400, 429]
    clock(minutes=14)
    assert "Try again in 1 minute," in enter(stranger(), name=name.upper()).text
    assert summaries().count("Locked dana after wrong attempts") == (name == "dana")
    clock(minutes=1)
    assert enter(stranger(), name=name).status_code == (302 if name == "dana" else 400)


def test_guesses_sent_all_at_once_get_no_extra_tries(dana, monkeypatch):
    checked = []
    monkeypatch.setattr(Person, "check_password", lambda self, typed: checked.append(typed))
    refusals = at_once(*[lambda: sign_in.check_password(name="dana", password="wrong", now=timezone.now())] * 12)
    assert len(checked) == 5
    assert [sum(isinstance(each, kind) for each in refusals) for kind in (Invalid, TooOften)] == [4, 8]


def test_unlocking_everyone_passes_over_the_admin_and_unlocks_the_rest(world, dana):
    for _ in range(5):
        stranger().post("/sign-in/", {"username": "dana", "password": "wrong"})
    everyone = [world.admin.pk, dana.pk, world.reviewer.pk, world.service.pk]
    form = {"action": "unlock", "select_across": "1", "_selected_action": everyone}
    page = world.browser(world.admin).post("/admin/reviews/person/", form, follow=True)
    assert (page.status_code, "Unlocked dana" in summaries()) == (200, True)
    assert "You cannot unlock yourself" in page.text
    assert "2 of the accounts were not locked" in page.text


def test_signing_in_forgives_mistakes_and_an_admin_can_unlock(world, dana):
    for _ in range(2):
        assert [enter(stranger(), typed).status_code for typed in (*"abcd", PASSWORD)] == [400] * 4 + [302]
    for typed in "abcde":
        enter(stranger(), typed)
    admin = world.browser(world.admin)
    assert "Password (locked)" in admin.get("/admin/reviews/person/").text
    admin.post("/admin/reviews/person/", {"action": "unlock", "_selected_action": dana.pk})
    assert is_in(signed_in())
    assert "Unlocked dana" in summaries()


def test_with_an_authenticator_a_password_is_not_enough_and_each_code_works_once(dana, clock):
    elsewhere, here = signed_in(), signed_in()
    key, recovery = add_authenticator(here)
    assert (is_in(here), is_in(elsewhere), is_in(signed_in())) == (True, False, False)
    assert not is_in(with_code(code_for(key))), "That code was used to turn it on."

    clock(seconds=60)
    assert not is_in(with_code(code_for(key, steps_ahead=2)))
    assert [is_in(with_code(code_for(key))) for _ in range(2)] == [True, False]
    assert [is_in(with_code(recovery[3].upper())) for _ in range(2)] == [True, False]
    stored = repr(list(Person.objects.values()))
    assert (len(recovery), key.replace(" ", "") in stored, recovery[0].replace("-", "") in stored) == (10, False, False)


def test_adding_an_authenticator_takes_the_password_and_a_right_code(dana):
    client = signed_in()
    key = re.search(r'id="key">([^<]+)', client.get("/account/authenticator/").text)[1]
    for code, password, cause in ((code_for(key), "wrong", "not your password"), ("١٢٣٤٥٦", PASSWORD, "not the code")):
        reply = client.post("/account/authenticator/", {"code": code, "password": password})
        assert (reply.status_code, cause in reply.text, key in reply.text) == (400, True, True)
    assert Person.objects.get(username="dana").totp_secret == ""


def test_entering_the_password_again_buys_no_more_guesses_at_the_code(dana, clock):
    key, _ = add_authenticator(signed_in())
    clock(seconds=60)
    for _ in range(5):
        with_code("guess")
    assert not is_in(with_code(code_for(key)))
    assert "Locked dana after wrong attempts" in summaries()


def test_a_code_must_follow_its_password_soon(dana, clock):
    key, _ = add_authenticator(signed_in())
    half_way = signed_in()
    clock(minutes=6)
    for client in (half_way, stranger()):
        assert client.post("/sign-in/code/", {"code": code_for(key)})["location"] == "/sign-in/"


def test_a_compulsory_authenticator_closes_every_page_until_it_is_added(world, settings):
    settings.MEREHAVEN_REQUIRE_TOTP = True
    world.person("dana", "admin", password=PASSWORD)
    client = signed_in()
    assert {client.get(path)["location"] for path in ("/queue/", "/admin/", "/account/")} == {"/account/authenticator/"}
    add_authenticator(client)
    assert client.get("/admin/").status_code == 200


def test_an_authenticator_is_removed_with_a_code_or_by_another_admin(world, dana):
    client, admin = signed_in(), world.browser(world.admin)
    _, recovery = add_authenticator(client)
    assert client.post("/account/authenticator/", {"remove": "", "code": "wrong"}).status_code == 400
    client.post("/account/authenticator/", {"remove": "", "code": recovery[0]})
    assert (is_in(client), is_in(signed_in())) == (True, True)

    add_authenticator(client)
    action = {"action": "remove_authenticator", "_selected_action": dana.pk}
    admin.post("/admin/reviews/person/", action)
    assert (is_in(client), is_in(signed_in())) == (False, True)
    own = admin.post("/admin/reviews/person/", action | {"_selected_action": world.admin.pk}, follow=True)
    assert "on your account’s page" in own.text


def test_authenticators_outlive_a_change_of_secret_key_only_while_the_old_one_is_given(dana, settings, clock):
    key, _ = add_authenticator(signed_in())
    old, settings.SECRET_KEY = settings.SECRET_KEY, "another key"
    clock(seconds=60)
    assert "secret key has changed" in signed_in().post("/sign-in/code/", {"code": code_for(key)}).text
    assert unreadable_authenticators() == ["dana"]
    for settings.SECRET_KEY_FALLBACKS in ([old], []):
        assert unreadable_authenticators() == []
        clock(seconds=60)
        assert is_in(with_code(code_for(key)))


@pytest.fixture
def reset_links(dana, settings):
    """Ask for a reset as this, and return the links that were then emailed."""
    call_command("user", "dana", email="dana@bank.test")
    with mail_receiver() as mailbox:
        send_mail_to(mailbox, settings)

        def ask(typed):
            mailbox.received.clear()
            assert "Check your email" in stranger().post("/sign-in/reset/", {"name_or_email": typed}).text
            for dispatch in Dispatch.objects.filter(sent_at=None):
                send(dispatch_id=dispatch.pk, now=timezone.now())
            assert {mail["subject"] for mail in mailbox.received} <= {"[Merehaven] Reset your password"}
            return [re.search(rf"{settings.MEREHAVEN_URL}(/\S+)", mail.get_content())[1] for mail in mailbox.received]

        yield ask


def test_a_reset_link_works_once_ends_other_logins_and_is_stored_nowhere(reset_links):
    elsewhere = signed_in()
    assert reset_links("nobody") == []
    (link,) = reset_links("Dana@bank.test")
    assert link.split("/")[-2] not in repr(list(Dispatch.objects.values()))
    assert "too short" in stranger().post(link, {"new_password": "short", "again": "short"}).text
    assert [stranger().post(link, {"new_password": ANOTHER, "again": ANOTHER}).status_code for _ in range(2)] == [
        302,
        403,
    ]
    assert (is_in(elsewhere), is_in(signed_in()), is_in(signed_in(ANOTHER))) == (False, False, True)
    assert "dana reset their password" in summaries()


def test_reset_links_expire_are_rationed_and_do_not_pass_the_second_step(reset_links, clock):
    add_authenticator(signed_in())
    links = [reset_links("dana") for _ in range(4)]
    assert [len(each) for each in links] == [1, 1, 1, 0]
    clock(minutes=61)
    assert stranger().get(links[0][0]).status_code == 403
    stranger().post(reset_links("dana")[0], {"new_password": ANOTHER, "again": ANOTHER})
    assert enter(stranger(), ANOTHER)["location"] == "/sign-in/code/"


def test_changing_a_password_takes_the_present_one_and_keeps_only_this_login(dana):
    here, elsewhere, new = signed_in(), signed_in(), {"new_password": ANOTHER, "again": ANOTHER}
    assert "not your password" in here.post("/account/", new | {"password": "wrong"}).text
    assert "differ" in here.post("/account/", new | {"password": PASSWORD, "again": "other"}).text
    here.post("/account/", new | {"password": PASSWORD})
    assert (is_in(here), is_in(elsewhere), is_in(signed_in(ANOTHER))) == (True, False, True)


def test_a_page_that_refreshes_itself_does_not_keep_a_login_alive(world, dana, clock):
    review, client = world.review(world.start("question")), signed_in()
    clock(minutes=29)
    assert is_in(client)
    clock(minutes=29)
    assert client.get("/queue/", headers={"hx-request": "true"}).status_code == 200
    assert client.get(f"/reviews/{review.pk}/pulse/").status_code == 200
    assert client.get("/account/idle/").json() == {"seconds_left": 60}
    clock(minutes=1)
    assert "signed out after 30 minutes" in client.get("/queue/", follow=True).text
    assert not is_in(client)


def test_a_login_ends_after_twelve_hours_however_busy(dana, clock, settings):
    settings.MEREHAVEN_IDLE_MINUTES, client, answers = 360, signed_in(), []
    for _ in range(3):
        clock(hours=5)
        answers.append(is_in(client))
    assert answers == [True, True, False]


def test_deactivating_ends_logins_tokens_and_claims_for_good(world, dana):
    review, client, api = world.review(world.start("question")), signed_in(), world.api(dana)
    world.claim(review, dana)
    call_command("user", "dana", "--no-active")
    assert not is_in(signed_in())
    call_command("user", "dana", "--active")

    assert (is_in(client), api.get("reviews/").status_code) == (False, 401)
    assert not Claim.objects.filter(ended_at=None).exists()
    assert is_in(signed_in())


def test_the_first_admins_link_works_once_and_for_a_day(database, clock):
    stale = sign_in.first_admin_key()
    clock(hours=25)
    link, client = f"/sign-in/first-admin/{sign_in.first_admin_key()}/", stranger()
    form = {"username": "ada", "new_password": PASSWORD, "again": PASSWORD}
    assert [client.post(f"/sign-in/first-admin/{key}/", form).status_code for key in (stale, "guess")] == [403, 403]
    assert "valid username" in client.post(link, form | {"username": "a d a"}).text

    assert client.post(link, form, follow=True).request["PATH_INFO"] == "/admin/"
    assert stranger().post(link, form | {"username": "eve"}).status_code == 409
    assert list(Person.objects.values_list("username", "role")) == [("ada", "admin")]


def test_one_address_may_try_only_so_often_and_cannot_claim_to_be_another(dana, settings):
    settings.MEREHAVEN_SIGN_INS_PER_MINUTE, settings.MEREHAVEN_PROXIES = 2, 1

    def status(forwarded):
        return enter(stranger(HTTP_X_FORWARDED_FOR=forwarded)).status_code

    assert [status(f"192.0.2.{claimed}, 198.51.100.1") for claimed in range(3)] == [302, 302, 429]
    assert status("198.51.100.2") == 302


def test_a_password_that_is_changed_while_it_is_checked_gives_no_login(dana, monkeypatch):
    check = Person.check_password

    def changed_meanwhile(person, typed):
        people.change_password(password=ANOTHER, by=Person.objects.get(pk=person.pk), now=timezone.now())
        return check(person, typed)

    monkeypatch.setattr(Person, "check_password", changed_meanwhile)
    assert not is_in(signed_in())


def test_a_reset_link_does_not_outlive_a_deactivation(reset_links):
    (link,) = reset_links("dana")
    for flag in ("--no-active", "--active"):
        call_command("user", "dana", flag)
    assert stranger().get(link).status_code == 403


def test_an_admin_needs_the_present_password_to_change_their_own_and_cannot_unlock_themselves(world):
    admin = world.person("dana", "admin", password=PASSWORD)
    form = {"action": "issue_links", "_selected_action": admin.pk}
    assert "on your account’s page" in signed_in().post("/admin/reviews/person/", form, follow=True).text
    with pytest.raises(NotAllowed):
        people.unlock(admin, by=admin, now=timezone.now())
