"""The page on which a manager or an admin starts a thread."""

import pytest
from django.utils import timezone

from reviews.domain.errors import NotAllowed
from reviews.models import Agent, Thread
from reviews.threads.start import ThreadRequest, start_by_hand

from ..tabs import Tab

CONTEXT = {"type": "object", "properties": {"user_id": {"type": "string"}}, "required": ["user_id"]}
TYPED = {
    "agent": "question",
    "input": '{"text": "Hello"}',
    "subject": "Ada",
    "reference": "CASE-7",
    "context": '{"user_id": "u1"}',
    "configurable": '{"model": "small"}',
}


@pytest.fixture
def tab(world):
    world.host("question")
    Agent.objects.filter(name="question").update(context_schema=CONTEXT)
    return Tab(world, world.manager, "/threads/start/")


def test_whoever_starts_a_thread_is_its_requester_and_cannot_decide_it(world, tab):
    assert "was started" in tab.fill(TYPED).press("Start the thread").text
    thread = world.work(Thread.objects.get())
    assert (thread.subject, thread.reference, thread.requested_by) == ("Ada", "CASE-7", world.manager)
    assert (thread.context, thread.configurable) == ({"user_id": "u1"}, {"model": "small"})
    assert str(thread) in tab.browser.get("/threads/?search=CASE-7").text
    with pytest.raises(NotAllowed):
        world.claim(world.review(thread), world.manager)


def test_a_page_sent_twice_starts_one_thread_unless_it_was_changed(tab):
    form = next(each["form"] for each in tab.fill(TYPED).controls.inputs if each.get("name") == "input")
    tab.post(tab.path, tab.body(form))
    tab.post(tab.path, tab.body(form))
    assert Thread.objects.count() == 1
    tab.fill({"subject": "Bob"}).press("Start the thread")
    tab.reload().fill(TYPED).press("Start the thread")
    assert Thread.objects.count() == 3


def test_every_fault_is_beside_its_field_and_the_input_is_kept(tab):
    wrong = TYPED | {"input": "{text", "context": "{}", "configurable": '{"thread_id": "x"}'}
    tab.fill(wrong).press("Start the thread")
    assert (tab.status, Thread.objects.count()) == (400, 0)
    assert {name: tab.value(name) for name in wrong} == wrong
    invalid = [each["name"] for each in tab.controls.inputs if "aria-invalid" in each]
    assert invalid == ["input", "context", "configurable"]


def test_the_hints_name_what_the_agent_takes_even_without_script(tab):
    tab.fill(TYPED).press("Show what this agent takes")
    assert "“log” (a list) and “text” (text)" in tab.text
    assert "“user_id” (text, required)" in tab.text
    assert (tab.value("input"), Thread.objects.count()) == (TYPED["input"], 0)


def test_a_manager_starts_only_their_teams_agents_and_an_admin_any(world, tab):
    far = world.second_teams_manager
    assert world.browser(far).post(tab.path, TYPED).status_code == 400
    agent = Agent.objects.get(name="question")
    with pytest.raises(NotAllowed, match="Only a manager of General"):
        start_by_hand(agent=agent, request=ThreadRequest(input={}), by=far, now=timezone.now())
    admin = world.person("far-admin", "admin", teams=["Far"])
    assert "It belongs to General" in world.browser(admin).post(tab.path, TYPED, follow=True).text
