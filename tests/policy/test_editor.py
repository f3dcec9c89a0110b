"""What the rule editor offers, its live matches, working days, and the warnings of publishing and importing."""

import json
from datetime import time

from django.core.files.uploadedfile import SimpleUploadedFile

from reviews.models import Team
from reviews.policy.queries.deciders import staffing_warnings
from reviews.policy.queries.policies import describe_policy

from ..admin.test_admin import post, rows
from ..payer import draft_with, fresh, rule, set_limit
from .conftest import AMOUNTS, payment

ACME = {"fact": "argument", "argument": "supplier", "operator": "contains", "value": "Acme"}


def test_the_editor_offers_what_was_sent_and_shows_matches_without_saving(world, clerk):
    clerk.asks(payment(1, "<b>Acme</b>"), payment(2, "Аcme"), payment(3, "Other"), payment(900, "ACME"))
    draft = draft_with(world, "clerk", rule("deny", "amount is_above £500"), amounts=AMOUNTS)
    browser, url = world.browser(world.admin), f"/admin/reviews/policy/{draft.pk}/rules/add/"
    page = browser.get(url).text
    assert ('<option value="pay">' in page, '<option value="iban">' in page) == (True, True)

    typed = {"then": "review", "revision": draft.revision} | rows(
        "when", ACME, ACME | {"operator": "matches", "value": "("}
    )
    for reply in (browser.post(url, typed, headers={"hx-request": "true"}), browser.post(url, typed | {"try": ""})):
        for words in ("Matches 2 of the latest 4", "1 in doubt", "Rule 1 takes it first", "&lt;b&gt;Acme", "missing )"):
            assert words in reply.text
    assert fresh(draft).revision == draft.revision

    outsider = world.browser(world.person("admin3", "admin", teams=["Far"]))
    assert "no reviews in your teams" in outsider.post(url, typed, headers={"hx-request": "true"}).text
    assert '<option value="iban">' not in outsider.get(url).text


def test_a_deadline_is_in_the_teams_working_days_and_a_total_is_by_the_clock(world, clerk):
    draft = draft_with(world, "clerk")
    Team.objects.update(days=[0, 1, 2, 3, 4], opens=time(9), closes=time(17))
    total = {"fact": "total", "operator": "is_above", "value": "£500", "period_minutes": "2 days"}
    typed = {"then": "review", "deadline_minutes": "2 days", "risk": "high", "priority": "urgent"}
    post(world.browser(world.admin), draft, "rules/add", typed | rows("when", total))
    (saved,) = fresh(draft).terms.rules
    assert (saved.deadline_minutes, saved.when[0].period_minutes) == (16 * 60, 48 * 60)
    assert (saved.risk, saved.priority) == ("high", "urgent")
    assert saved.sentence == "Anything with a total over £500 for one subject in 2 days: review"


def test_publishing_warns_of_a_team_in_which_nobody_may_decide(world, clerk):
    draft = draft_with(world, "clerk")
    assert staffing_warnings(draft) == ["Nobody in General may decide: it has no active reviewer or manager."]
    set_limit(world.reviewer, 100)
    assert staffing_warnings(draft) == []
    world.other_reviewer  # noqa: B018
    (warning,) = staffing_warnings(draft_with(world, "clerk", otherwise={"approvals": 2}))
    assert "only 1 of the 2 people needed has one" in warning


def test_importing_warns_of_another_agents_policy(world, clerk):
    draft = draft_with(world, "clerk")
    for name, is_warned in (("clerk", False), ("refunds", True)):
        file = SimpleUploadedFile("policy.json", json.dumps(describe_policy(draft) | {"agent": name}).encode())
        url = f"/admin/reviews/policy/{draft.pk}/import/"
        page = world.browser(world.admin).post(url, {"file": file, "replace": "on"}, follow=True).text
        assert ("Imported as the draft" in page, f"the policy of “{name}”" in page) == (True, is_warned)


def test_the_matches_do_not_give_away_another_teams_amount(world, clerk):
    world.second_teams_manager  # noqa: B018
    clerk.follows(rule("review", "amount is_above £5000", team="Far"))
    clerk.asks(payment(7777), payment(1))
    total = {"fact": "total", "operator": "is_above", "value": "£7000", "period_minutes": "1 day"}
    url = f"/admin/reviews/policy/{draft_with(world, 'clerk', amounts=AMOUNTS).pk}/rules/add/"
    reply = world.browser(world.admin).post(url, rows("when", total), headers={"hx-request": "true"})
    assert "Matches 0 of the latest 1" in reply.text
