"""A form that was opened before someone else's change never undoes it, and loses nothing that was typed."""

from decimal import Decimal

import pytest
from django.contrib.admin import site
from django.core.management import call_command
from django.utils import timezone

from reviews.models import Address, Agent, Checklist, Limit, Receipt, Server, Team

from ..admin_forms import OpenForm
from ..payer import CREDIT, draft_with, fresh, host_payer, rule, set_limit
from ..world import at_once


@pytest.fixture
def tabs(world):
    """Two admins open the same page."""
    host_payer(world)
    browsers = [world.browser(world.admin), world.browser(world.other_admin)]

    def both(row, page="change"):
        return [OpenForm(browser, f"/admin/reviews/{row._meta.model_name}/{row.pk}/{page}/") for browser in browsers]

    return both


def changes(tab):
    return [(change.label, change.before, change.after) for change in tab.reply.context["conflict"]]


def limits():
    return {(limit.person.username, limit.amount) for limit in Limit.objects.all()}


def test_a_stale_page_does_not_make_a_deactivated_account_active(world, tabs):
    mine, theirs = tabs(world.reviewer)
    theirs.save(is_active=None)
    before = Receipt.objects.count()

    assert mine.save(email="dana@bank.test").status_code == 409
    assert (fresh(world.reviewer).is_active, fresh(world.reviewer).email) == (False, "")
    assert (changes(mine), Receipt.objects.count()) == ([("Active", "Yes", "No")], before)

    assert mine.save().status_code == 302
    assert (fresh(world.reviewer).is_active, fresh(world.reviewer).email) == (False, "dana@bank.test")


def test_a_change_from_the_shell_counts_and_teams_are_named(world, tabs):
    mine, _ = tabs(world.reviewer)
    call_command("user", "reviewer1", "--team", "Cards")
    assert mine.save().status_code == 409
    assert changes(mine) == [("Teams", "General", "Cards")]
    assert mine.save().status_code == 302
    assert [team.name for team in fresh(world.reviewer).own_teams] == ["Cards"]


def test_a_stale_page_does_not_bring_back_a_lowered_limit(world, tabs):
    set_limit(world.reviewer, 5000)
    set_limit(world.other_reviewer, 10)
    mine, theirs = tabs(Team.objects.get())
    theirs.save(limits__0__most="£50")

    assert mine.save(daily_cap=30, limits__1__most="£20").status_code == 409
    assert changes(mine) == [("Limit", "reviewer1, 5,000 GBP", "reviewer1, 50 GBP")]
    assert mine.save().status_code == 302
    assert (limits(), Team.objects.get().daily_cap) == ({("reviewer1", 50), ("reviewer2", 20)}, 30)


def test_rows_that_came_and_went_meanwhile_are_respected_and_my_new_row_is_kept(world, tabs):
    set_limit(world.reviewer, 5000)
    manager, newcomer = world.manager, world.other_reviewer
    mine, theirs = tabs(Team.objects.get())
    theirs.save(limits__0__DELETE="on", limits__1__person=manager.pk, limits__1__most="£7")

    assert mine.save(limits__1__person=newcomer.pk, limits__1__most="£9").status_code == 409
    assert mine.save().status_code == 302
    assert limits() == {("manager1", 7), ("reviewer2", 9)}


def test_where_both_changed_a_field_the_page_says_so_and_holds_mine(world, tabs):
    mine, theirs = tabs(Agent.objects.get(name="payer"))
    theirs.save(owner="Treasury", purpose="Pays\r\nsuppliers")
    mine.save(owner="Payables")
    assert [(change.label, change.is_mine_too) for change in mine.reply.context["conflict"]] == [
        ("Purpose", False),
        ("Owner", True),
    ]
    assert (mine.fields["owner"], Agent.objects.get(name="payer").owner) == (["Payables"], "Treasury")


def test_of_two_saves_at_the_same_moment_one_is_told(world, tabs):
    mine, theirs = tabs(Team.objects.get())
    replies = at_once(lambda: mine.save(daily_cap=1), lambda: theirs.save(daily_cap=2))
    assert sorted(reply.status_code for reply in replies) == [302, 409]


@pytest.mark.parametrize("version", [None, "made up"])
def test_a_form_with_no_version_saves_nothing_and_keeps_its_input(world, tabs, version):
    mine, _ = tabs(Team.objects.get())
    assert mine.save(version=version, daily_cap=3).status_code == 409
    assert (Team.objects.get().daily_cap, mine.fields["daily_cap"]) == (None, ["3"])


def test_every_admin_form_saves_when_nothing_has_changed_and_refuses_when_stale(world, tabs):
    set_limit(world.reviewer, Decimal("12.5"))
    address = Address.objects.create(name="Hook", kind="webhook", target="http://127.0.0.1:9/", events=["alarm.raised"])
    edits = {
        world.reviewer: "username",
        Team.objects.get(): "name",
        Checklist.objects.get(): "name",
        Agent.objects.get(name="payer"): "title",
        address: "name",
    }
    for row, field in edits.items():
        mine, theirs = tabs(row)
        assert mine.save().status_code == theirs.save(**{field: "Renamed"}).status_code == 302
        assert (mine.save().status_code, len(changes(mine))) == (409, 1)
        assert (mine.save().status_code, getattr(fresh(row), field)) == (302, "Renamed")
    others = {model._meta.model_name for model in site._registry} - {row._meta.model_name for row in edits}
    assert others == {"policy", "server", "token", "dispatch", "legalhold"}


def sentences(draft):
    return [each.sentence for each in fresh(draft).terms.rules]


def test_a_stale_rule_page_follows_its_rule_to_its_new_place(world, tabs):
    draft = draft_with(world, "payer", rule("deny", "risk is high"), rule("review", "risk is low"))
    mine, _ = tabs(draft, "rules/2")
    draft_with(world, "payer", rule("review", "risk is low"))

    assert mine.save(approvals=2).status_code == 409
    assert "Anything at high risk: deny" in changes(mine)[0][1]
    assert mine.save().status_code == 302
    assert sentences(draft) == ["Anything at low risk: review by 2 people"]


def test_a_stale_rule_page_never_replaces_a_rule_that_it_did_not_show(world, tabs):
    draft = draft_with(world, "payer", rule("review", "risk is low"), rule("deny", "risk is high"))
    mine, _ = tabs(draft, "rules/1")
    draft_with(world, "payer", rule("deny", "risk is high"))
    assert "as a new rule" in mine.save(approvals=2).text
    mine.save()
    assert sentences(draft) == ["Anything at high risk: deny", "Anything at low risk: review by 2 people"]


def test_two_peoples_changes_to_one_rule_are_put_together(world, tabs):
    draft = draft_with(world, "payer", rule("review", "amount is_above £1000"), rule("deny", "risk is high"))
    mine, theirs = tabs(draft, "rules/1")
    theirs.save(deadline_minutes="2 hours")
    assert mine.save(when__0__value="£1200").status_code == 409
    assert ("Deadline", "", "2 hours") in changes(mine)
    assert mine.save().status_code == 302
    assert sentences(draft) == ["Anything over £1,200: review", "Anything at high risk: deny"]
    assert fresh(draft).rules[0]["deadline_minutes"] == 120


def test_a_stale_settings_page_keeps_both_peoples_changes(world, tabs):
    draft = draft_with(world, "payer", amounts=[CREDIT])
    mine, theirs = tabs(draft, "settings")
    theirs.save(approvals=2, amounts__0__currency="EUR")
    assert mine.save(deadline_minutes="1 hour").status_code == 409
    assert mine.save().status_code == 302
    saved = fresh(draft)
    assert (saved.approvals, saved.deadline_minutes, saved.amounts[0]["currency"]) == (2, 60, "EUR")


def test_a_stale_page_does_not_connect_a_server_again(world, tabs):
    server = Server.objects.create(url="http://127.0.0.1:9", poll_at=timezone.now())
    mine, _ = tabs(server)
    Server.objects.update(is_active=False)
    assert (mine.save().status_code, fresh(server).is_active) == (409, False)
    assert changes(mine) == [("", "It is connected.", "It is disconnected. Saving connects it again.")]
