import pytest
from django.utils import timezone

from reviews.domain.errors import Conflict, Invalid, NotAllowed, NotVisible
from reviews.models import Decision, SecondLook
from reviews.oversight import chance
from reviews.oversight.second_look import give_opinion, settle, take_second_look

from ..payer import ask_to_pay, fresh, host_payer, rule, set_policy, set_stage
from ..probing import set_team


@pytest.fixture
def paid(world):
    paid = host_payer(world)
    set_team(second_look_percent=100)
    return paid


def take(person):
    return take_second_look(by=person, now=timezone.now())


@pytest.mark.slow
def test_a_sample_of_decisions_by_people_and_by_rules_is_drawn(world, paid):
    set_policy(world, "payer", rule("allow", "amount is_below £10"), rule("deny", "amount is_above £100"))
    set_stage(world, "payer", "bounded")
    for amount in ("5.00", "500.00"):
        ask_to_pay(world, amount)
    world.decide(ask_to_pay(world, "50.00"), "approve")
    drawn = SecondLook.objects.order_by("created_at").values_list("decision__type", "decision__person__username")
    assert list(drawn) == [("approve", None), ("reject", None), ("approve", "reviewer1")]

    set_team(second_look_percent=25)
    with chance.seeded(2):
        for _ in range(24):
            ask_to_pay(world, "500.00")
    assert 2 <= SecondLook.objects.count() - 3 <= 11


def test_it_goes_to_someone_who_had_no_part_and_to_one_person_at_a_time(world, paid):
    asker = world.person("asker")
    world.decide(ask_to_pay(world, "5.00", requested_by=asker), "approve")
    assert [take(person) for person in (world.reviewer, asker, world.person("far", teams=["Far"]))] == [None] * 3
    look = take(world.other_reviewer)
    assert (take(world.manager), take(world.other_reviewer)) == (None, look)
    for person, refusal in ((world.reviewer, NotVisible), (world.manager, NotAllowed)):
        with pytest.raises(refusal):
            give_opinion(look_id=look.pk, agrees=True, message="", by=person, now=timezone.now())


def test_a_disagreement_changes_nothing_and_goes_to_a_manager_who_had_no_part(world, paid):
    decider, manager = world.person("deciding-manager", "manager"), world.manager
    decision = world.decide(review := ask_to_pay(world, "5.00"), "approve", by=decider)
    browser = world.browser(world.other_reviewer)
    page = browser.post("/quality/second-looks/next/")["location"]
    assert ("Pay a supplier" in (shown := browser.get(page).text), "deciding-manager" in shown) == (True, False)
    assert browser.post(page, {"is_right": "no", "intent": "give"}).status_code == 400
    assert browser.post(page, {"is_right": "no", "message": "<b>No invoice</b>", "intent": "give"}).status_code == 302
    look, now = SecondLook.objects.get(), timezone.now()

    assert [person.notifications.filter(path=page).count() for person in (manager, decider)] == [1, 0]
    assert "&lt;b&gt;No invoice" in world.browser(manager).get(page).text
    with pytest.raises(NotAllowed, match="another manager"):
        settle(look_id=look.pk, upheld=True, message="I was right", by=decider, now=now)
    with pytest.raises(Invalid):
        settle(look_id=look.pk, upheld=False, message="", by=manager, now=now)
    settle(look_id=look.pk, upheld=False, message="There is none", by=manager, now=now)
    with pytest.raises(Conflict):
        settle(look_id=look.pk, upheld=True, message="On reflection", by=manager, now=now)

    world.work()
    assert (paid, fresh(review).result, list(Decision.objects.all())) == (["5.00"], "approve", [decision])
    assert [receipt.parent for receipt in review.receipts.filter(kind="opinion")] == [decision.receipt] * 2
    assert (fresh(look).status, "wrong" in decider.notifications.get().text) == ("faulted", True)
