"""What an identity provider's groups do to an account. A journey covers the protocol itself."""

import json
from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.utils import timezone

from reviews.accounts import sign_in
from reviews.accounts.groups import Identity, groups_in, read_grants
from reviews.domain.errors import Conflict, Invalid, NotAllowed
from reviews.models import Claim, Person, Receipt

from ..admin_forms import edit
from ..world import at_once

GRANTS = {
    "checkers": {"role": "reviewer", "teams": ["General"]},
    "leads": {"role": "manager", "teams": ["Cards"]},
    "platform": {"role": "admin"},
    "lending": {"teams": ["Lending"]},
}


def admit(*groups, subject="issuer 1", name="dana"):
    identity = Identity(subject=subject, name=name, email="", groups=frozenset(groups))
    return sign_in.admit(identity, grants=read_grants(json.dumps(GRANTS)), now=timezone.now())


def test_teams_add_up_and_only_a_change_leaves_a_receipt(world):
    person = admit("checkers", "leads", "lending", "canteen")
    assert (person.role, [team.name for team in person.own_teams]) == ("manager", ["Cards", "General", "Lending"])
    before = Receipt.objects.count()
    assert admit("checkers", "leads", "lending") == person
    assert Receipt.objects.count() == before


@pytest.mark.parametrize(("groups", "cause"), [(["lending"], "None of your"), (["checkers", "platform"], "only one")])
def test_whoever_is_now_refused_loses_their_logins_tokens_and_claims(world, groups, cause):
    person = admit("checkers")
    world.claim(world.review(world.start("question")), person)
    browser, api = world.browser(person), world.api(person)
    with pytest.raises(NotAllowed, match=cause):
        admit(*groups)
    assert (browser.get("/queue/").status_code, api.get("reviews/").status_code) == (302, 401)
    assert not Claim.objects.filter(ended_at=None).exists()
    assert admit("checkers") == person


def test_the_provider_cannot_undo_a_deactivation_or_take_over_a_namesake(world):
    admit("checkers")
    with pytest.raises(Conflict, match="Another account"):
        admit("platform", subject="issuer 2", name="Dana")
    call_command("user", "dana", "--no-active")
    with pytest.raises(NotAllowed, match="deactivated"):
        admit("checkers")


def test_an_account_moved_to_single_sign_on_has_no_password_and_admins_cannot_regroup_it(world):
    world.person("dana", password="a long and private phrase")
    call_command("user", "dana", "--sso")
    with pytest.raises(Invalid, match="do not match"):
        sign_in.check_password(name="dana", password="a long and private phrase", now=timezone.now())
    person = admit("checkers")
    form = {"username": "dana", "role": "admin", "is_active": "on"}
    assert edit(world.browser(world.admin), f"/admin/reviews/person/{person.pk}/change/", form).status_code == 302
    person = Person.objects.get(pk=person.pk)
    assert (person.role, len(person.own_teams), person.has_usable_password()) == ("reviewer", 1, False)


def test_two_first_sign_ins_at_once_make_one_account(world):
    first, second = at_once(*[lambda: admit("checkers")] * 2)
    assert first == second == Person.objects.get()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "not a JSON object"),
        ('{"a": "admin"}', "“a” must have"),
        ('{"a": {"role": "admin", "team": "x"}}', "nothing else"),
        ('{"a": {"role": "service"}}', "the role of “a”"),
        ('{"a": {"role": ["admin"]}}', "the role of “a”"),
        ('{"a": {"role": "admin", "teams": "Cards"}}', "not a list"),
        ('{"a": {"teams": ["Cards"]}}', "no group has a role"),
    ],
)
def test_a_wrong_mapping_names_its_fault(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_grants(text)


@pytest.mark.parametrize(
    ("name", "expected"), [("sean.o'brien@bank.test", "sean.o-brien@bank.test"), ("BANK\\dana", "BANK-dana")]
)
def test_any_name_from_the_provider_makes_an_account(world, name, expected):
    assert admit("checkers", name=name).username == expected


def test_someone_who_is_shut_out_is_sent_no_more_email(world):
    Person.objects.filter(pk=admit("leads").pk).update(email="dana@bank.test")
    with pytest.raises(NotAllowed):
        admit()
    assert Person.objects.get(username="dana").email == ""


def test_a_token_works_only_within_a_day_of_a_sign_in_at_the_provider(world):
    person = admit("checkers")
    api, local = world.api(person), world.api(world.reviewer)
    assert api.get("reviews/").status_code == 401
    world.browser(person)
    assert api.get("reviews/").status_code == 200
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        refused = api.get("reviews/")
        assert (refused.status_code, "Sign in" in refused.json()["detail"]) == (401, True)
        assert local.get("reviews/").status_code == 200
        world.browser(person)
        assert api.get("reviews/").status_code == 200


ENTRA_OVERAGE = {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "https://graph.test"}}}
GOOGLE = {"iss": "https://accounts.google.com", "email": "dana@bank.test", "email_verified": True, "hd": "bank.test"}


@pytest.mark.parametrize(
    ("claims", "name", "cause"),
    [
        (ENTRA_OVERAGE, "groups", "over 200"),
        ({"hasgroups": True}, "groups", "over 200"),
        (GOOGLE, "groups", "Google sends none"),
        ({"realm_access": {}}, "realm_access.roles", "send the claim “realm_access.roles”"),
        (GOOGLE | {"email_verified": False}, "email", "not verified"),
    ],
)
def test_a_missing_claim_is_not_taken_for_an_empty_one(claims, name, cause):
    with pytest.raises(NotAllowed, match=cause):
        groups_in(claims, name)


@pytest.mark.parametrize(
    ("claims", "name", "groups"),
    [
        ({"groups": []}, "groups", set()),
        (ENTRA_OVERAGE | {"roles": ["leads"]}, "roles", {"leads"}),
        (GOOGLE, "email", {"dana@bank.test"}),
        ({"realm_access": {"roles": ["a", "b"]}}, "realm_access.roles", {"a", "b"}),
    ],
)
def test_groups_are_read_from_the_claim_that_the_operator_names(claims, name, groups):
    assert groups_in(claims, name) == groups
