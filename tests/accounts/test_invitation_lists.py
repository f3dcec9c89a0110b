"""A list of people reads the same however it was typed or saved, or else the message names the line and the cause."""

import time

import pytest

from reviews.accounts.invitation_lists import read_invitees
from reviews.domain.errors import Invalid


@pytest.mark.parametrize(
    "text",
    [
        "dana@bank.test, noor@bank.test",
        "\n Dana@Bank.test;\n\nnoor@bank.test,\n",
        "dana@bank.test\u00a0noor@bank.test",
        "<dana@bank.test>\tmailto:noor@bank.test",
        "'dana@bank.test' <dana@bank.test>; \"noor@bank.test\"",
        "E-mail address\ndana@bank.test\nnoor@bank.test",
    ],
)
def test_bare_addresses_are_read_whatever_separates_them(text):
    assert [(each.email, each.name) for each in read_invitees(text)] == [("dana@bank.test", ""), ("noor@bank.test", "")]


def test_a_name_comes_before_its_address():
    found = read_invitees("\"Smith, Dana\" <dana@bank.test>, Seán O'Brien <sean.o'brien@bank.test>")
    assert [(each.name, each.email) for each in found] == [
        ("Smith, Dana", "dana@bank.test"),
        ("Seán O'Brien", "sean.o'brien@bank.test"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "email,name,role,team\ndana@bank.test,Dana Smith,manager,Cards",
        "New starters;;;\n\n TEAMS ;Role;Full Name;E-Mail\n;;;\nCards;manager;Dana  Smith;dana@bank.test\n",
        "From hr@bank.test\nemail,name,role,team\ndana@bank.test,Dana Smith,manager,Cards",
        "First name\tSurname\tWork email\tRole\tTeam\t\nDana\tSmith\tdana@bank.test\tmanager\tCards\t",
        "Phone,email,name,role,team,Remarks\n555,dana@bank.test,Dana Smith,manager,Cards,Starts in May",
        "sep=|\nemail|role|team\nDana Smith <dana@bank.test>|manager|Cards",
    ],
)
def test_a_table_is_read_however_it_was_saved(text):
    found = [(each.email, each.name, each.role, each.teams) for each in read_invitees(text)]
    assert found == [("dana@bank.test", "Dana Smith", "manager", "Cards")]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (" \n", "nobody in it"),
        ("email,name\n", "nobody in it"),
        ("dana@bank.test\n\nnoor.bank.test", "Line 3: “noor.bank.test” is not an email address"),
        ("dana@bank.test Noor <noor@bank.test>", "Line 1: “dana@bank.test Noor <noor@bank.test>” is not"),
        ("Dana Smith,dana@bank.test", "Line 1: “Dana Smith” is not an email address. Write a name as"),
        ("dana@ba\u200bnk.test", "Line 1: .* is not an email address"),
        ("email,name\ndana@bank.test,Dana\n,Noor", "Line 3: the email address is missing"),
        ("email,tema\ndana@bank.test,Cards", "Line 1: the column “tema” may be meant as"),
        ("email,mail\ndana@bank.test,noor@bank.test", "Line 1: two columns give the email"),
        ("email,name\ndana@bank.test,Smith, Dana", "Line 2: “Dana” is under no heading"),
        ('email,name\ndana@bank.test,"Dana', "line 2 has a quotation mark"),
        ("noor@bank.test\nemail\ndana@bank.test", "Line 2: “email” is not an email address"),
    ],
)
def test_a_fault_is_named_with_its_line(text, fault):
    with pytest.raises(Invalid, match=fault):
        read_invitees(text)


@pytest.mark.parametrize(
    "text",
    ["a@bank.test\n" * 201, "email\n" + "a@b.c\n" * 15_000, "a@bank.test," * 80_000, '"a,' * 30_000],
    ids=["one too many", "a long table", "a megabyte", "quotation marks"],
)
def test_too_many_people_are_refused_quickly(text):
    began = time.process_time()
    with pytest.raises(Invalid, match="up to 200 people"):
        read_invitees(text)
    assert time.process_time() - began < 1


@pytest.mark.parametrize("text", ["Dana|dana@bank.test", "-dana@bank.test", "'dana@bank.test"])
def test_a_bullet_or_a_bar_is_not_taken_for_part_of_an_address(text):
    with pytest.raises(Invalid, match=r"Line 1: .* is not an email address"):
        read_invitees(text)


@pytest.mark.parametrize("text", ["To: Dana <dana@bank.test>", "Email,Name,Address\ndana@bank.test,Dana,1 High St"])
def test_a_mail_header_and_a_postal_address_are_passed_over(text):
    assert [(each.name, each.email) for each in read_invitees(text)] == [("Dana", "dana@bank.test")]
