import re

from django.utils import timezone

from reviews import gate
from reviews.models import CanaryThread, ReleaseRequest
from reviews.releases.pilots import add_pilots
from reviews.releases.roll_back import roll_back

from ..graphs.outside import chain


def text_of(response):
    return " ".join(re.sub("<[^>]+>", " ", response.text).split())


def test_the_page_compares_the_two_versions(world, payables):
    payables.step(5)
    for kind in ("approve", "reject"):
        payables.decide(payables.on_stable(), kind)
    payables.decide(payables.on_candidate(), "edit", args={"amount": 5})
    assert CanaryThread.objects.filter(seconds__gt=0).count() == 3
    text = text_of(world.browser(world.auditor).get(payables.agent.releases_url))
    assert "Edited or rejected 50% 9.5% to 91% · 1 of 2 threads 100% 21% to 100% · 1 of 1 thread" in text
    assert "Tokens for a thread 20 2 threads, too few for an interval 50 1 thread" in text
    assert "Roll back" not in text
    assert (
        "decisions on 1 thread of the candidate’s and 2 of"
        in world.browser(world.admin).get(payables.agent.releases_url).text
    )


def test_admins_take_a_step_and_a_manager_rolls_it_back(world, payables):
    url = payables.agent.releases_url
    first, second, manager = map(world.browser, (world.admin, world.other_admin, world.manager))
    step = {"intent": "request", "step": f"{payables.version('2').pk}/5", "message": "Shorter prompt"}
    assert manager.post(url, step).status_code == 403
    assert first.post(url, step).status_code == 302
    confirm = {"intent": "confirm", "request": ReleaseRequest.objects.get().pk}
    assert "another admin must confirm" in first.post(url, confirm).text
    assert "gets 5% of new threads" in second.post(url, confirm, follow=True).text
    stale = first.post(url, step)
    assert stale.status_code == 400
    assert "Shorter prompt" in stale.text
    ending = {"intent": "roll_back", "canary": payables.agent.canary_id, "message": "<b>Rude</b>"}
    assert world.browser(world.auditor).post(url, ending).status_code == 403
    assert "&lt;b&gt;Rude" in manager.post(url, ending, follow=True).text
    assert payables.agent.canary is None


def test_an_unknown_requester_is_named_and_the_subjects_are_kept(world, payables):
    given = {"intent": "add_pilots", "canary": payables.step(5).pk, "subjects": "CUS-77", "requesters": "nobody"}
    response = world.browser(world.admin).post(payables.agent.releases_url, given)
    assert "There is no account “nobody”" in response.text
    assert "CUS-77" in response.text


def test_another_teams_manager_sees_nothing_of_it(world, payables):
    browser = world.browser(world.second_teams_manager)
    assert browser.get(payables.agent.releases_url).status_code == 404
    assert "Payables" not in browser.get("/releases/").text


def test_a_threads_state_does_not_name_the_model_to_those_who_decide(world, payables):
    payables.step(5)
    thread = payables.on_candidate()

    def all_seen_by(person):
        page = world.browser(person).get(thread.get_absolute_url()).text
        states = re.findall(r'href="(/threads/[^"]+/checkpoints/[^"]+)"', page)
        assert states
        replies = [world.browser(person).get(path).text for path in states]
        return [page + "".join(replies), world.api(person).get(f"threads/{thread.pk}/").text]

    assert ["a-named-model" in each for each in all_seen_by(world.auditor)] == [True, True]
    assert ["a-named-model" in each for each in all_seen_by(world.manager)] == [False, False]


def test_those_who_decide_are_not_told_the_version(world, payables):
    def ask(state):
        gate.ask("Pay", action=gate.Action(name="pay", args={}), route={"model": "newer-model"})

    world.host("payables", chain(ask), version="secret-build")
    payables.agent.versions.update(input_fields={}, input_schema={})
    canary = payables.step(5, version="secret-build")
    add_pilots(canary_id=canary.pk, subjects=["CUS-PILOT"], by=world.admin, now=timezone.now())
    thread = payables.start(subject="CUS-PILOT")
    review = world.review(thread)
    manager = world.browser(world.manager)
    seen = [
        world.browser(world.reviewer).get(review.get_absolute_url()),
        world.api(world.reviewer).get(f"reviews/{review.pk}/"),
        manager.get(review.get_absolute_url()),
        manager.get(thread.get_absolute_url()),
    ]
    assert [(each.status_code, re.findall("secret-build|newer-model", each.text)) for each in seen] == [(200, [])] * 4
    assert "CUS-PILOT" not in manager.get(payables.agent.releases_url).text
    assert "version secret-build" in world.browser(world.auditor).get(thread.get_absolute_url()).text
    roll_back(canary_id=canary.pk, message="No", by=world.admin, now=timezone.now())
    assert "newer-model" not in manager.get(review.get_absolute_url()).text


def test_a_manager_finds_releases_under_the_console(world):
    assert 'href="/releases/"' in world.browser(world.manager).get("/console/").text
