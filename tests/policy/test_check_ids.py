"""An id names one check for good, since API clients and probes answer and plant by it."""

import pytest

from reviews.domain.checklists import Check
from reviews.models import Checklist
from reviews.policy.checklists import ensure_checklist

from ..payer import ask_to_pay, fresh, host_payer, rule, set_policy
from ..tabs import Tab


@pytest.fixture
def tab(world):
    host_payer(world)
    return Tab(world, world.admin, f"/admin/reviews/checklist/{Checklist.objects.get().pk}/change/")


def save(tab, typed):
    tab.reload().fill(typed)
    return tab.post(tab.path, tab.body("checklist_form")).text


def ids():
    return [check.id for check in Checklist.objects.get().checks()]


def test_swapping_two_ids_is_refused_with_the_cause(tab):
    page = save(tab, {"items-0-key": "consistent", "items-1-key": "evidence"})
    assert "is the id of “Nothing in it looks wrong or out of place”" in page
    assert ids() == ["evidence", "consistent"]


def test_an_old_id_comes_back_only_for_the_check_that_had_it(tab):
    save(tab, {"items-1-key": "sound"})
    new = {"items-2-position": 9, "items-2-key": "consistent", "items-2-text": "The payee is known"}
    assert "was the id of “Nothing in it looks wrong or out of place”" in save(tab, new)
    save(tab, {"items-1-key": "consistent"})
    assert ids() == ["evidence", "consistent"]


def test_a_new_check_with_no_id_gets_one_that_was_never_used(tab):
    save(tab, {"items-0-key": "read"})
    save(
        tab, {f"items-{row}-{name}": value for row in (2, 3) for name, value in (("position", 9), ("text", "Evidence"))}
    )
    assert ids() == ["read", "consistent", "evidence-2", "evidence-3"]


def test_a_new_check_with_no_position_goes_last(tab):
    save(tab, {"items-2-text": "The payee is known"})
    assert ids() == ["evidence", "consistent", "the-payee-is-known"]


@pytest.mark.parametrize(
    ("typed", "order"),
    [
        ({"items-2-text": "New", "items-2-position": 1}, ["new", "evidence", "consistent"]),
        ({"items-2-text": "New", "items-2-position": 0}, ["new", "evidence", "consistent"]),
        ({"items-2-text": "New", "items-0-position": 2}, ["consistent", "evidence", "new"]),
    ],
)
def test_a_check_takes_the_position_that_it_is_given_and_all_are_numbered_from_one(tab, typed, order):
    save(tab, typed)
    assert list(Checklist.objects.get().items.values_list("position", "key")) == list(enumerate(order, 1))


def test_a_spare_row_offers_no_position_but_the_last(world, tab):
    spare = world.browser(world.admin).get(tab.path).context["inline_admin_formsets"][0].formset.extra_forms[0]
    assert (spare["position"].value(), 'placeholder="Last"' in str(spare["position"])) == (None, True)


def test_an_edit_brings_in_another_checklists_check_although_its_id_is_taken(world):
    host_payer(world)
    ensure_checklist("Large", [Check(id="evidence", text="A director has signed")])
    set_policy(world, "payer", rule("review", "amount is_above £100", approvals=2, checklist="Large"))
    review = ask_to_pay(world, "50.00")
    world.decide(review, "edit", args={"amount": "500.00", "payee": "Acme"})
    world.decide(review, "edit", by=world.other_reviewer, args={"amount": "600.00", "payee": "Acme"})
    added = fresh(review).current.checklist[2:]
    assert [(check.id, check.text) for check in added] == [("evidence-2", "A director has signed")]
