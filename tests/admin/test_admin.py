import re
from datetime import time

import pytest
from django.contrib.admin import site
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from reviews.admin.inputs import Lines
from reviews.connections.register import register_agent
from reviews.models import Agent, Checklist, Limit, Person, Policy, Receipt, Server, Team, Token

from ..admin_forms import edit
from ..payer import ask_to_pay, draft_with, fresh, host_payer, rule, set_policy


def latest():
    return Receipt.objects.latest("sequence")


def rows(prefix, *items, initial=0):
    form = {f"{prefix}-TOTAL_FORMS": len(items), f"{prefix}-INITIAL_FORMS": initial}
    return form | {f"{prefix}-{n}-{name}": value for n, item in enumerate(items) for name, value in item.items()}


@pytest.fixture
def admin(world):
    host_payer(world)
    return world.browser(world.admin)


def test_a_service_is_made_with_its_agents_and_a_receipt(world, admin):
    form = {"username": "app", "role": "service", "granted_agents": Agent.objects.get(name="payer").pk}
    assert admin.post("/admin/reviews/person/add/", form | {"is_active": "on"}).status_code == 302
    assert (latest().summary, latest().actor) == ("Created the account app", world.admin)
    assert [agent.name for agent in Person.objects.get(username="app").granted_agents.all()] == ["payer"]


def test_an_admin_cannot_widen_their_own_authority_or_take_a_persons_token(world, admin):
    form = {"username": "admin1", "role": "manager", "teams": Team.objects.get().pk, "is_active": "on"}
    assert "Ask another admin" in edit(admin, f"/admin/reviews/person/{world.admin.pk}/change/", form).text
    assert "mh_" not in admin.post("/admin/reviews/token/add/", {"person": world.reviewer.pk}).text
    assert "mh_" in admin.post("/admin/reviews/token/add/", {"person": world.service.pk}).text


def test_a_changed_checklist_reaches_only_new_reviews(world, admin):
    before, checklist = ask_to_pay(world, "5.00"), Checklist.objects.get()
    form = {"name": "Default"} | rows("items", {"position": 9, "text": "The payee is known", "key": "payee"})
    edit(admin, f"/admin/reviews/checklist/{checklist.pk}/change/", form)
    assert len(latest().content["after"]["checks"]) == 3
    assert [len(review.snapshot.checklist) for review in (fresh(before), ask_to_pay(world, "5.00"))] == [2, 3]


def save_team(admin, *limits, **fields):
    form = {"name": "General", "days": [0, 1], "opens": "09:00", "closes": "17:30"} | fields | rows("limits", *limits)
    rates = {"probe_percent": 0, "probe_threshold": 80, "blind_percent": 0, "second_look_percent": 0}
    return edit(admin, f"/admin/reviews/team/{Team.objects.get(name='General').pk}/change/", rates | form)


def test_working_time_and_limits_are_saved_with_a_receipt(world, admin):
    limit = {"person": world.reviewer.pk, "most": "£1,250.5"}
    assert save_team(admin, limit, region="gb-eng", closed_on="2027-12-24\n").status_code == 302
    team = Team.objects.get()
    assert (team.days, team.closes, team.region, str(team.closed_on[0])) == (
        [0, 1],
        time(17, 30),
        "GB-ENG",
        "2027-12-24",
    )
    assert latest().content["after"]["limits"] == ["reviewer1: £1,250.50"]


@pytest.mark.parametrize(
    ("amounts", "fields", "cause"),
    [
        (["500"], {}, "needs a currency"),
        (["£5", "6 GBP"], {}, "two limits in the same currency"),
        ([], {"region": "Narnia"}, "not a country code"),
        ([], {"region": "GB"}, "GB-ENG (England)"),
        ([], {"region": "de"}, "DE-BY"),
        ([], {"days": []}, "required"),
        ([], {"closed_on": "24/12/2027"}, "like 2027-12-24"),
    ],
)
def test_a_faulty_team_is_refused_by_name(world, admin, amounts, fields, cause):
    limits = [{"person": world.reviewer.pk, "most": most} for most in amounts]
    assert cause in save_team(admin, *limits, **fields).text
    assert not Limit.objects.exists()


def post(admin, draft, page, form):
    return admin.post(f"/admin/reviews/policy/{draft.pk}/{page}/", {"revision": fresh(draft).revision} | form)


def sentences(draft):
    return [each.sentence for each in fresh(draft).terms.rules]


def test_rules_are_added_changed_moved_and_removed(world, admin):
    draft = draft_with(world, "payer", rule("deny", "risk is high", "signals include pep"))
    small = {"fact": "amount", "operator": "is_at_most", "value": "£50", "argument": "left over"}
    post(admin, draft, "rules/add", {"then": "allow", "approvals": 3} | rows("when", small, {}))
    kept, cleared = {"fact": "risk", "operator": "is", "value": "high"}, {"operator": "include", "value": "pep"}
    review = {"then": "review", "approvals": 2, "deadline_minutes": "1.5 hours", "allowed": ["approve"]}
    post(admin, draft, "rules/1", review | rows("when", kept, cleared, initial=2))
    post(admin, draft, "rules/2/arrange", {"way": "up"})
    assert sentences(draft) == ["Anything up to £50: allow", "Anything at high risk: review by 2 people"]
    assert (fresh(draft).rules[1]["deadline_minutes"], fresh(draft).rules[1]["allowed"]) == (90, ["approve", "reject"])
    post(admin, draft, "rules/1/arrange", {"way": "remove"})
    assert len(sentences(draft)) == 1


def test_a_half_filled_condition_is_refused_rather_than_dropped(world, admin):
    draft = draft_with(world, "payer")
    reply = post(admin, draft, "rules/add", {"then": "allow"} | rows("when", {"operator": "is_below", "value": "£5"}))
    assert (reply.status_code, 'value="£5"' in reply.text, sentences(draft)) == (400, True, [])


def test_a_rule_saved_over_someone_elses_change_is_refused(world, admin):
    draft = draft_with(world, "payer", rule("deny"))
    reply = post(admin, draft, "rules/1", {"then": "allow", "revision": 1} | rows("when"))
    assert (reply.status_code, sentences(draft)) == (409, ["Anything: deny"])


def test_a_published_version_cannot_be_changed_by_any_page(world, admin):
    policy = set_policy(world, "payer", rule("deny"))
    pages = ["rules/add", "rules/1", "rules/1/arrange", "settings", "mapping", "discard"]
    assert {post(admin, policy, page, {"way": "remove"}).status_code for page in pages} == {409}


def test_an_exported_policy_can_be_uploaded_and_a_broken_one_is_named(world, admin):
    old = set_policy(world, "payer", rule("deny"))
    set_policy(world, "payer")
    text = admin.get(f"/admin/reviews/policy/{old.pk}/export/").content
    assert "not valid JSON" in post(admin, old, "import", {"file": SimpleUploadedFile("p.json", text[:40])}).text
    post(admin, old, "import", {"file": SimpleUploadedFile("p.json", text)})
    draft = Policy.objects.get(number=None)
    assert (sentences(draft), draft.editors) == (["Anything: deny"], [world.admin.pk])


def test_a_mapping_is_previewed_on_a_real_pause_and_reopens_it_when_published(world, admin):
    thread = world.start("own_format")
    draft = draft_with(world, "own_format")
    mapping = {"mapping_args": "fee", "sends_approve": '{"ok": true}', "sends_reject": '{"ok": false}'}
    post(admin, draft, "mapping", mapping)
    assert "&quot;ok&quot;: false" in admin.get(f"/admin/reviews/policy/{draft.pk}/mapping/").text
    second = world.browser(world.other_admin)
    assert post(admin, draft, "publish", {}).status_code == 403
    post(second, draft, "publish", {})
    world.decide(world.review(world.work(thread)), "reject")
    assert fresh(thread).values["log"] == [{"ok": False}]


def test_a_team_stored_with_a_country_alone_is_pointed_out_only_where_that_misses_holidays(world, admin):
    for region, is_pointed_out in (("GB", True), ("GB-SCT", False), ("US", False), ("IE", False)):
        Team.objects.update(region=region)
        assert ("miss some public holidays" in admin.get("/admin/").text) is is_pointed_out


def test_a_team_cannot_be_its_own_backup(world, admin):
    reply = save_team(admin, backup=Team.objects.get(name="General").pk)
    assert "A team cannot be its own backup." in reply.text


def test_a_backup_that_could_not_do_its_job_is_warned_of(world, admin):
    world.person("backup1", teams=["Backup"])
    save_team(admin, {"person": world.reviewer.pk, "most": "£5"}, backup=Team.objects.get(name="Backup").pk)
    page = admin.get("/admin/reviews/team/").text
    assert "General sets limits and Backup does not" in page
    assert "Backup has no manager" in page


def test_a_drafts_author_can_ask_the_other_admins_to_publish_it(world, admin):
    draft = draft_with(world, "payer", rule("deny"))
    page = f"/admin/reviews/policy/{draft.pk}/publish/"
    assert "No other admin may publish it" in admin.post(page, {"intent": "ask"}).text
    other = world.other_admin
    assert admin.post(page, {"intent": "ask"}).status_code == 302
    assert (other.notifications.get().path, fresh(draft).number) == (page, None)


def test_the_front_page_leads_to_every_list_and_each_says_what_it_is_for(world):
    browser = world.browser(world.admin)
    places = [place for section in browser.get("/admin/").context["sections"].values() for place in section]
    lists = [place for place in places if place.url.startswith("/admin/")]
    assert len(lists) == len(site._registry)
    for place in lists:
        page = browser.get(place.url).text
        assert re.search(f"<h1[^>]*>{place.name}</h1>", page), place
        assert place.purpose in page or "legalhold" in place.url


def test_tokens_can_be_listed_by_whether_they_work(world):
    for _ in range(3):
        world.api(world.service)
    first, second, third = Token.objects.all()
    Token.objects.filter(pk=first.pk).update(revoked_at=timezone.now())
    Token.objects.filter(pk=second.pk).update(expires_at=timezone.now())
    for state, wanted in (("working", {third}), ("ended", {first, second})):
        reply = world.browser(world.admin).get("/admin/reviews/token/", {"state": state})
        assert set(reply.context["cl"].result_list) == wanted


def test_a_rule_repeats_no_terms_that_are_those_of_anything_else(world):
    policy = set_policy(world, "batched", rule("review", "risk is high"), rule("review", "risk is low", approvals=2))
    page = world.browser(world.admin).get(policy.get_absolute_url()).text
    assert (page.count("On the same terms as anything else."), "2 people in General" in page) == (1, True)


def test_a_draft_with_nothing_to_publish_leads_back_to_itself(world):
    host_payer(world)
    browser = world.browser(world.admin)
    draft = browser.post(f"/admin/reviews/policy/{Policy.objects.get(agent__name='payer').pk}/draft/")["location"]
    assert f'<a href="{draft}">change the draft</a>' in browser.get(draft.replace("/change/", "/publish/")).text


@pytest.mark.parametrize(
    ("stored", "typed", "is_changed"), [([], "", False), (["a", "b"], "a\r\nb\r\n", False), (["a"], "b", True)]
)
def test_a_list_of_lines_counts_as_changed_only_if_it_is(stored, typed, is_changed):
    assert Lines().has_changed(stored, typed) is is_changed


def test_an_admin_says_what_a_remote_agent_may_repeat_but_not_a_hosted_one(world, admin):
    server = Server.objects.create(url="http://127.0.0.1:9", poll_at=timezone.now())
    remote = register_agent(name="far", server=server, now=timezone.now())
    hosted = Agent.objects.get(name="payer")
    for agent in (hosted, remote):
        form = {"title": agent.title, "repeatable": "look_up, summarise,", "ignored_fields": "trace", "runs_at_once": 7}
        assert edit(admin, f"/admin/reviews/agent/{agent.pk}/change/", form).status_code == 302
        agent.refresh_from_db()
    assert (remote.settings.repeatable, remote.settings.ignored_fields) == (("look_up", "summarise"), ("trace",))
    assert (hosted.settings.repeatable, latest().actor) == ((), world.admin)
    assert (remote.runs_at_once, hosted.settings.runs_at_once) == (7, None)


def test_a_servers_page_offers_the_pauses_that_were_left_out(admin):
    now = timezone.now()
    server = Server.objects.create(url="http://127.0.0.1:9", poll_at=now, older_pauses=12, ignores_before=now)
    page = admin.get(f"/admin/reviews/server/{server.pk}/change/").text
    assert ("12 threads" in page, "Fetch the older pauses" in page) == (True, True)
