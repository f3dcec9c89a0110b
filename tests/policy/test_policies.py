import json
from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import DatabaseError
from django.utils import timezone

from reviews.domain.errors import Conflict, Invalid, NotAllowed
from reviews.models import Person, Policy, Receipt, Review, Spend
from reviews.policy.publish import publish
from reviews.policy.queries.backtest import backtest
from reviews.policy.queries.policies import differences
from reviews.threads.advance import advance

from ..payer import CREDIT, ask_to_pay, draft_with, fresh, host_payer, rule, set_policy, set_stage, told
from ..world import at_once, tool_results

SMALL = rule("allow", "amount is_at_most £50")


@pytest.fixture
def paid(world):
    return host_payer(world)


def test_a_bounded_allow_pays_with_a_receipt_that_names_the_rule_and_version(world, paid):
    set_policy(world, "payer", rule("deny", "risk is high"), SMALL)
    set_stage(world, "payer", "bounded")
    small, large = ask_to_pay(world, "50.00"), ask_to_pay(world, "50.01")

    assert (paid, small.decided_by, large.status) == (["50.00"], "rule", "open")
    receipt = small.receipts.get(kind="decision")
    assert (receipt.actor_type, json.loads(bytes(receipt.body))["policy"]) == ("policy", 2)
    assert receipt.content["rule"] == {"number": 2, "sentence": "Anything up to £50: allow", "version": 2}


def test_an_assisted_allow_is_recorded_but_neither_acts_nor_shows(world, paid):
    set_policy(world, "payer", SMALL)
    review = ask_to_pay(world, "5.00")
    assert (paid, review.status, review.verdict) == ([], "open", "allow")
    assert "up to £50" not in world.browser(world.reviewer).get(review.get_absolute_url()).text
    assert world.decide(review, "approve").receipt.content["shown"]["routing"]["verdict"] == "allow"


def test_a_deny_tells_the_agent_why(world, paid):
    set_policy(world, "payer", rule("deny", "argument payee is Acme", message="That payee is blocked."))
    answer = told(ask_to_pay(world, "5.00"))
    assert (paid, answer["type"], answer["message"]) == ([], "reject", "That payee is blocked.")


def test_a_review_rule_sets_the_team_decisions_reasons_and_deadline(world, paid):
    senior = world.person("senior", teams=["Senior"])
    terms = {"team": "senior", "allowed": ["approve", "reject"], "reasons": ["Odd"], "deadline_minutes": 10}
    set_policy(world, "payer", rule("review", "amount is_above £100", **terms))
    review = ask_to_pay(world, "500.00")
    assert (review.team.name, (review.due_at - review.created_at).seconds) == ("Senior", 600)
    with pytest.raises(Invalid, match="allows approve or reject, not edit"):
        world.decide(review, "edit", by=senior, args={"amount": "1", "payee": "Acme"})
    world.decide(review, "reject", by=senior, reason="Odd")
    assert told(review)["reason"] == "Odd"


@pytest.mark.parametrize(("count", "value", "allowed"), [(3, 1000, 3), (100, 45, 4)])
@pytest.mark.slow
def test_the_daily_bounds_hold_under_concurrency(world, paid, count, value, allowed):
    set_policy(world, "payer", SMALL)
    set_stage(world, "payer", "bounded", count=count, values={"GBP": Decimal(value)})
    threads = [world.start("payer", {"text": "10.00"}, run=False) for _ in range(8)]
    at_once(*(lambda thread=thread: advance(thread_id=thread.pk) for thread in threads))
    world.work()

    left = Review.objects.filter(status="open", left_to_policy=False)
    assert (len(paid), left.count(), Spend.objects.get().count) == (allowed, 8 - allowed, allowed)
    assert "today’s" in world.browser(world.reviewer).get(left[0].get_absolute_url()).text


def test_a_currency_with_no_daily_value_goes_to_a_person(world, paid):
    set_policy(world, "payer", SMALL)
    set_stage(world, "payer", "bounded", values={"EUR": Decimal(100)})
    assert (ask_to_pay(world, "5.00").status, paid) == ("open", [])


@pytest.mark.parametrize("meanwhile", [None, "demoted", "republished"])
def test_in_a_batch_an_allow_is_final_only_when_the_rest_is_decided(world, meanwhile):
    set_policy(world, "batched", rule("allow", "action is credit"), amounts=[CREDIT])
    set_stage(world, "batched", "bounded")
    thread = world.start("batched")
    credit = world.review(thread, "Credit")
    assert not Spend.objects.filter(count__gt=0).exists()
    with pytest.raises(NotAllowed, match="A rule approves this"):
        world.claim(credit)
    if meanwhile == "demoted":
        set_stage(world, "batched", "assisted")
    if meanwhile == "republished":
        set_policy(world, "batched")
    world.decide(world.review(thread, "Text"), "approve")
    if meanwhile:
        assert tool_results(fresh(thread)) == []
        world.decide(credit, "approve")
    assert "credited 120.0 to A-7" in tool_results(fresh(thread))
    assert fresh(credit).decided_by == ("people" if meanwhile else "rule")


def put(draft, by):
    return publish(policy_id=draft.pk, revision=draft.revision, by=by, now=timezone.now())


def test_a_draft_needs_a_second_person_and_is_then_immutable(world, paid):
    draft, second = draft_with(world, "payer", SMALL), world.other_admin
    with pytest.raises(NotAllowed, match="another admin"):
        put(draft, world.admin)
    put(draft, second)
    said = Receipt.objects.filter(kind="policy").latest("sequence").content
    assert (said["drafted_by"], said["second_person"]) == (["admin1"], True)
    with pytest.raises(DatabaseError):
        Policy.objects.filter(pk=draft.pk).update(rules=[])


def test_the_only_admin_may_publish_and_the_receipt_says_so(world, paid):
    put(draft_with(world, "payer", SMALL), world.admin)
    receipt = Receipt.objects.filter(kind="policy").latest("sequence")
    assert receipt.summary.endswith("without a second person, by the only admin")
    assert (receipt.content["second_person"], receipt.content["only_admin"]) == (False, True)


def test_removing_the_other_admin_does_not_make_one_enough(world, paid):
    Person.objects.filter(pk=world.other_admin.pk).update(is_active=False)
    with pytest.raises(NotAllowed, match="merehaven user NAME --role admin"):
        put(draft_with(world, "payer", SMALL), world.admin)


def test_one_of_two_admins_may_publish_only_by_a_setting_and_the_receipt_says_so(world, paid, settings):
    world.other_admin  # noqa: B018
    settings.MEREHAVEN_SELF_PUBLISH = True
    put(draft_with(world, "payer", SMALL), world.admin)
    receipt = Receipt.objects.filter(kind="policy").latest("sequence")
    assert (receipt.summary.endswith("without a second person"), receipt.content["second_person"]) == (True, False)


def test_what_changed_after_the_publisher_looked_is_not_published(world, paid):
    seen = draft_with(world, "payer", SMALL)
    draft_with(world, "payer", rule("allow"))
    with pytest.raises(Conflict, match="changed since"):
        put(seen, world.other_admin)


def test_the_difference_names_a_changed_threshold(world, paid):
    before = set_policy(world, "payer", SMALL)
    found = differences(fresh(before), fresh(draft_with(world, "payer", rule("allow", "amount is_at_most £500"))))
    assert [line for line in found if line[0] != "same"] == [
        ("removed", "Anything up to £50: allow."),
        ("added", "Anything up to £500: allow."),
    ]


def test_a_backtest_shows_the_workload_and_what_people_overrode(world, paid):
    cases = [ask_to_pay(world, amount) for amount in ("10.00", "20.00", "30.00", "900.00")]
    world.decide(cases[0], "approve")
    world.decide(cases[1], "reject")
    world.decide(cases[2], "edit", args={"amount": "3.00", "payee": "Acme"})
    result = backtest(fresh(draft_with(world, "payer", SMALL, otherwise={"approvals": 2})), world.admin)

    rows = {name: (old, new) for name, old, new in result.rows}
    assert (rows["Allowed"], rows["Sent to people"], rows["Decisions for General"]) == ((0, 3), (4, 1), (4, 2))
    assert [review for review, _ in result.wrongly_allowed.listed] == [cases[2], cases[1]]
    outsider = backtest(Policy.objects.get(number=None), world.person("far", "admin", teams=["Elsewhere"]))
    assert (outsider.wrongly_allowed.listed, outsider.wrongly_allowed.unlisted) == ([], 2)


def command(*arguments):
    call_command("policy", *map(str, arguments), stdout=(out := StringIO()), stderr=out)
    return out.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_imports_as_an_identical_draft(world, paid, tmp_path, encoding):
    rules = [SMALL, rule("review", "argument payee is_one_of Zoë, 李", team="General", approvals=2, reasons=["x"])]
    current = set_policy(world, "payer", *rules, amounts=[CREDIT], ladder={"remind_before": None, "decline_after": 99})
    (file := tmp_path / "policy.json").write_text(command("export", "payer"), encoding, newline="\r\n")
    assert "a draft with 2 rules" in command("import", "payer", file)
    assert differences(fresh(current), Policy.objects.get(number=None)) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rules": [SMALL, rule("allow", "risk is tiny")]}, "rules 2 › when 1: risk is low, medium or high"),
        ({"rules": [rule("review", team="Nobody")]}, "no team “Nobody”"),
        ({"rules": [SMALL | {"aprovals": 2}]}, "aprovals: there is no such key"),
        ({"rules": [rule("review", approvals=True)]}, "approvals"),
        ({"merehaven_policy": 2}, "merehaven_policy"),
        ({"amounts": [CREDIT, CREDIT]}, "named twice"),
    ],
)
def test_a_faulty_file_is_refused_by_place_and_makes_no_draft(world, paid, tmp_path, change, cause):
    (file := tmp_path / "policy.json").write_text(json.dumps(json.loads(command("export", "payer")) | change))
    with pytest.raises(Invalid, match=cause):
        command("import", "payer", file)
    assert not Policy.objects.filter(number=None).exists()


def test_an_import_does_not_overwrite_an_admins_draft_unasked(world, paid, tmp_path):
    (file := tmp_path / "policy.json").write_text(command("export", "payer"))
    draft_with(world, "payer", SMALL)
    with pytest.raises(Conflict, match="someone has edited"):
        command("import", "payer", file)
    assert "0 rules" in command("import", "payer", file, "--replace")
