"""Inviting people: all or none, by a link that lasts days and works once, within the guards on password links."""

from datetime import timedelta

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from reviews.models import Dispatch, Person, Receipt, Team
from reviews.notifications.send import send

from ..admin_forms import OpenForm
from .test_account_changes import PEOPLE, act, admin, link_in, mail, use  # noqa: F401

# ruff: noqa: F811
INVITE = f"{PEOPLE}invite/"


def invite(browser, people="", **fields):
    return browser.post(INVITE, {"people": people, "role": "reviewer"} | fields, follow=True)


def invited():
    people = Person.objects.exclude(email="")
    return [(each.username, each.display_name, each.role, [team.name for team in each.own_teams]) for each in people]


def after(**time):
    return time_machine.travel(timezone.now() + timedelta(**time))


def test_without_a_mail_server_each_person_gets_a_link_to_copy_and_joins_general(admin):
    page = invite(admin, "Dana <b> Smith <dana@bank.test>,\r\nsean.o'brien@bank.test, sean.o'brien@bank.test").text
    assert invited() == [
        ("dana@bank.test", "Dana <b> Smith", "reviewer", ["General"]),
        ("sean.o-brien@bank.test", "", "reviewer", ["General"]),
    ]
    assert admin.get(PEOPLE).text.count("Invitation pending") == 2
    assert "Dana &lt;b&gt; Smith" in admin.get(INVITE).text
    link = link_in(page)
    assert "Welcome to Merehaven" in Client(headers={"host": "localhost"}).get(link).text
    assert [use(link), use(link)] == [302, 403]
    assert admin.get(PEOPLE, {"invitation": "open"}).context["cl"].result_count == 1
    assert [each.summary for each in Receipt.objects.order_by("sequence") if "dana" in each.summary] == [
        "Created the account dana@bank.test",
        "Issued a password link for dana@bank.test",
        "The password of dana@bank.test was set through a link from admin1",
    ]


def test_a_files_own_roles_and_teams_come_before_the_pages(world, admin):
    world.person("far", teams=["Cards", "Loans"])
    text = "Starters\r\nE-mail;Role;Team\r\ndana@bank.test;Manager;cards, General\r\n;;\r\nnoor@bank.test;;\r\n"
    invite(admin, file=SimpleUploadedFile("new.csv", text.encode("utf-16")), teams=Team.objects.get(name="Loans").pk)
    assert invited() == [
        ("dana@bank.test", "", "manager", ["Cards", "General"]),
        ("noor@bank.test", "", "reviewer", ["Loans"]),
    ]


def test_one_bad_line_invites_nobody_and_the_file_stays_on_the_page(world, admin, mail):
    call_command("user", "known", role="reviewer", email="Known@bank.test")
    rows = ["ok@bank.test,,,", "a@bank.test,,admin,", "b@bank.test,,boss,", "c@bank.test,,,Crads"]
    text = "\n".join(["email,name,role,team", *rows, "known@bank.test,,,", "d@bank.test,Admin1,,"])
    before = Receipt.objects.count()
    reply = invite(admin, file=SimpleUploadedFile("new.csv", text.encode()))
    causes = ["3: an account with the role admin", "4: “boss” is not a role", "5: there is no team “Crads”"]
    causes += ["6: known@bank.test has an account already", "7: the name “Admin1” cannot be used"]
    assert [cause for cause in causes if f"Line {cause}" not in reply.text] == []
    assert (reply.status_code, text in reply.text) == (400, True)
    assert (len(invited()), Receipt.objects.count(), Dispatch.objects.count()) == (1, before, 0)

    corrected = SimpleUploadedFile("new.csv", b"email\nok@bank.test")
    invite(admin, text, file=corrected, is_from_file=reply.context["form"]["is_from_file"].value())
    assert [to for to, _ in mail()] == ["ok@bank.test"]


def test_what_cannot_be_one_list_is_refused_with_the_cause(admin):
    def said(people, content):
        return invite(admin, people, **({"file": SimpleUploadedFile("new.xlsx", content)} if content else {})).text

    assert "not both" in said("dana@bank.test", b"noor@bank.test")
    assert "not UTF-8" in said("", b"PK\x03\x04\xff\xfe\x80")
    assert "not a text file" in said("", b"PK\x03\x04\x00\x00")
    assert "Line 2: dana@bank.test is on line 1 too" in said("Dana <dana@bank.test>\nNoor <dana@bank.test>", None)
    assert "And 2 more faults" in said("nobody\n" * 12, None)
    assert invited() == []


def test_an_emailed_invitation_lasts_days_works_once_and_is_never_shown_to_the_admin(admin, mail):
    page = invite(admin, "dana@bank.test").text
    ((to, text),) = mail()
    assert (link_in(page), to, "admin1 invites you" in text) == (None, "dana@bank.test", True)
    with after(days=3, minutes=1):
        assert use(link_in(text)) == 403
    with after(days=2, hours=23):
        assert [use(link_in(text)), use(link_in(text))] == [302, 403]
    assert Receipt.objects.latest("sequence").summary == "dana@bank.test accepted their invitation"


def test_once_someone_has_a_password_an_emailed_link_lasts_only_an_hour(admin, mail):
    call_command("user", "dana", role="reviewer", email="dana@bank.test")
    act(admin, "issue_links", Person.objects.get(username="dana"))
    ((_, text),) = mail()
    with after(minutes=61):
        assert use(link_in(text)) == 403


def test_sending_an_invitation_again_ends_the_earlier_one(world, admin, mail):
    invite(admin, "dana@bank.test")
    mail()
    assert "has been invited already" in invite(admin, "dana@bank.test").text
    act(admin, "issue_links", Person.objects.get(email="dana@bank.test"))
    assert [use(link_in(text)) for _, text in mail()] == [403, 302]
    invite(admin, "noor@bank.test")
    with after(days=4):
        assert "Invitation expired" in world.browser(world.admin).get(PEOPLE).text


@pytest.mark.slow
@pytest.mark.parametrize("change", [["dana@bank.test", "--role", "admin"], ["admin1", "--no-active"]])
@pytest.mark.parametrize("way", ["email", "link"])
def test_an_invitation_ends_with_a_new_role_or_with_its_issuers_authority(world, admin, request, change, way):
    sent = request.getfixturevalue("mail") if way == "email" else None
    page = invite(admin, "dana@bank.test").text
    link = link_in(sent()[0][1] if sent else page)
    call_command("user", *change)
    with after(minutes=61 if change[0] == "admin1" else 0):  # Any emailed link has its hour.
        assert use(link) == 403
    assert "Invitation expired" in world.browser(world.other_admin).get(PEOPLE).text


def test_sending_an_admins_invitation_again_takes_two(world, admin):
    OpenForm(admin, f"{PEOPLE}add/").save(username="ada", role="admin")
    page = act(admin, "issue_links", Person.objects.get(username="ada")).text
    assert (link_in(page), "It takes two admins" in page) == (None, True)
    assert invite(admin, "eve@bank.test", role="admin").status_code == 400


def test_a_person_who_is_added_singly_starts_in_general(admin):
    OpenForm(admin, f"{PEOPLE}add/").save(username="noor", role="reviewer")
    assert [team.name for team in Person.objects.get(username="noor").own_teams] == ["General"]


def test_an_invitations_subject_says_that_it_is_one(admin, mailbox):
    invite(admin, "dana@bank.test")
    send(dispatch_id=Dispatch.objects.get().pk, now=timezone.now())
    assert mailbox.received[0]["subject"] == "[Merehaven] You are invited: choose your password"


def test_correcting_a_mistyped_address_writes_no_more_to_it(admin, mailbox):
    invite(admin, "dana@bnak.test")
    dana = Person.objects.get(email="dana@bnak.test")
    OpenForm(admin, f"{PEOPLE}{dana.pk}/change/").save(email="dana@bank.test")
    assert (Person.objects.get(pk=dana.pk).email, Dispatch.objects.count()) == ("dana@bank.test", 1)
