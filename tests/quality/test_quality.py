from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.models import Alarm, Policy
from reviews.quality.override_alerts import watch_override_rates

from ..payer import ask_to_pay, host_payer, rule, set_policy, set_stage

RULES = (rule("allow", "action is pay", "amount is_at_most £10"), rule("review", "amount is_above £1000"))


@pytest.fixture
def paid(world):
    paid = host_payer(world)
    set_policy(world, "payer", *RULES, otherwise={"reasons": ["Wrong amount", "Fraud"]})
    return paid


def decide_many(world, kinds, amount="50.00"):
    for kind in kinds:
        world.decide(ask_to_pay(world, amount), kind, deliver=False)


@pytest.mark.slow
def test_the_dashboard_counts_what_happened_and_narrows_to_any_row(world, paid):
    set_stage(world, "payer", "bounded")
    with time_machine.travel(timezone.now() - timedelta(days=10)):
        ask_to_pay(world, "5.00")
        decide_many(world, ["approve"])
    checks = {"evidence": "yes", "consistent": "no"}
    edit = {"args": {"amount": "40.00", "payee": "Acme"}, "reason": "Wrong amount", "checklist": checks}
    world.decide(ask_to_pay(world, "50.00"), "edit", **edit)
    world.decide(ask_to_pay(world, "5000.00"), "reject", reason="Fraud", by=world.other_reviewer)

    def shown(person, query=""):
        return world.browser(person).get(f"/quality/?{query}").context

    page = shown(world.manager)
    assert (page["total"].volume, str(page["total"].automation), str(page["total"].overrides)) == (
        4,
        "1 of 4 (25%)",
        "2 of 3 (67%)",
    )
    assert {name: {bar.label: bar.count for bar in bars} for name, bars in page["objections"].items()} == {
        "reasons": {"Wrong amount": 1, "Fraud": 1},
        "edited": {"Amount": 1},
        "failed_checks": {"Nothing in it looks wrong or out of place": 1},
    }
    assert [point.text for point in dict(page["charts"])["Edited or rejected"].points] == ["0%", "100%"]
    tables = [shown(world.manager, f"by={by}")["rows"] for by in ("agent", "route", "rule", "reviewer")]
    rows = [row for table in tables for row in table]
    assert [len(table) for table in tables] == [1, 1, 3, 2]
    assert [shown(world.manager, row["query"])["total"] for row in rows] == [row["measures"] for row in rows]
    far = world.person("far", "manager", teams=["Far"])
    volumes = [shown(each)["total"].volume for each in (world.reviewer, world.other_reviewer, world.auditor, far)]
    assert (volumes, shown(world.manager, "days=7")["total"].volume) == ([2, 1, 4, 0], 2)
    assert shown(world.reviewer, f"person={world.other_reviewer.pk}")["total"].volume == 0
    assert world.browser(world.manager).get("/quality/?rule=x").status_code == 400


@pytest.mark.slow
def test_a_shift_in_the_override_rate_raises_one_alarm(world, paid):
    with time_machine.travel(timezone.now() - timedelta(days=10)):
        decide_many(world, ["approve"] * 19 + ["reject"])
    decide_many(world, ["reject"] * 11 + ["approve"] * 8)
    watch_override_rates(now=timezone.now())
    assert not Alarm.objects.exists()  # Too few so far.
    decide_many(world, ["reject"])
    for _ in range(2):
        watch_override_rates(now=timezone.now())
    assert "12 of 20 (60%) of its proposals in the last 7 days, against 1 of 20 (5%)" in Alarm.objects.get().text
    assert "has left its baseline" in world.browser(world.manager).get("/quality/").text


@pytest.mark.slow
def test_a_rule_that_is_nearly_always_approved_links_to_a_backtest_of_a_higher_threshold(world, paid):
    manager = world.browser(world.manager)
    decide_many(world, ["reject"], "3000.00")
    decide_many(world, ["approve"] * 34)
    assert not manager.get("/quality/").context["formalities"]
    decide_many(world, ["approve"])
    (found,) = manager.get("/quality/").context["formalities"]
    link = f"/quality/backtest/{found.agent.pk}/0/"
    assert link in manager.get("/quality/").text

    page = manager.get(link)
    assert ("added", "Pays up to £50: allow.") in [
        (a, b.replace("“pay”", "Pays")) for a, b in page.context["differences"]
    ]
    assert page.context["backtest"].rows[0] == ("Allowed", 0, 35)
    assert manager.get(link, {"amount": "£4,000"}).context["backtest"].wrongly_allowed.count == 1
    assert "more than nothing" in manager.get(link, {"amount": "£0"}).text
    assert (manager.post(link, {"amount": "£50"}).status_code, Policy.objects.filter(number=None).count()) == (403, 0)
    world.browser(world.admin).post(link, {"amount": "£50"})
    assert Policy.objects.get(number=None).terms.rules[0].sentence.endswith("up to £50: allow")


def test_the_export_follows_the_period_and_a_rule_does_not_follow_to_another_agent(world, paid):
    with time_machine.travel(timezone.now() - timedelta(days=10)):
        decide_many(world, ["reject"])
    decide_many(world, ["reject"])
    browser = world.browser(world.manager)
    exports = [browser.post("/quality/overrides/", {"days": days}).streaming_content for days in ("7", "")]
    assert [len(list(lines)) for lines in exports] == [1, 2]
    assert 'name="was" value="payer"' in browser.get("/quality/?agent=payer&rule=2.0").text
    assert [browser.get(f"/quality/?was=payer&agent={name}&rule=2.0").url for name in ("payer", "")] == [
        "/quality/?agent=payer&rule=2.0",
        "/quality/?agent=",
    ]
