"""An approved step that is under way when `up` is stopped, or when its worker dies."""

import os
import signal

import pytest
from playwright.sync_api import expect

from benchmarks.stack import Stack, alive, eventually

from .jobs import CONFIG, agree, ask, marks, names_done

pytestmark = pytest.mark.xdist_group("cut short")

PASSWORD = "a long phrase for the manager"


@pytest.fixture(scope="module")
def home():
    with Stack("--config", CONFIG) as stack:
        stack.env["EFFECTS"] = str(stack.folder)
        stack.start().command("user", "boss", "--role", "manager", "--password-stdin", stdin=PASSWORD)
        yield stack


@pytest.fixture
def stack(home):
    (home.folder / "go").unlink(missing_ok=True)
    return home if home.is_up else home.start()


def begin_acting(stack, *names):
    """Approve a job for each name, and return their threads once each is in the step that acts."""
    boss = stack.api("boss")
    reviews = ask(stack.api("feed", "service"), boss, names, linger="after")
    for review in reviews:
        agree(boss, review)
    eventually(lambda: set(names) <= {name for name, _ in marks(stack.folder, "lingering")})
    return [review["thread"] for review in reviews]


def times_begun(stack, name):
    return len(marks(stack.folder, "lingering", starting=name))


def test_a_planned_stop_waits_for_the_step_and_leaves_no_work_for_a_manager(stack):
    (thread,) = begin_acting(stack, "slow")
    os.killpg(stack.process.pid, signal.SIGTERM)
    eventually(lambda: "waiting for an approved step" in stack.output)
    (stack.folder / "go").touch()
    assert stack.process.wait(30) == 0
    assert stack.processes() == []

    stack.start().api("feed").thread(thread, "finished")
    assert (times_begun(stack, "slow"), names_done(stack.folder, "slow")) == (1, ["slow"])


def test_no_step_of_a_dead_worker_runs_again_until_a_manager_says_so(stack, sign_in, examine):
    again, acted = begin_acting(stack, "again", "acted")
    runners = stack.runners()
    stack.child("worker").kill()
    eventually(lambda: not alive(runners), seconds=2)
    (stack.folder / "go").touch()
    feed = stack.api("feed")
    for thread in (again, acted):
        feed.thread(thread, "failed")
    assert [times_begun(stack, name) for name in ("again", "acted")] == [1, 1]

    page = sign_in("boss", at=stack, password=PASSWORD)
    for thread, finding in ((again, "It did not act. Run it again."), (acted, "It acted. Go on")):
        page.goto("/attention/")
        page.locator(f'a[href="/threads/{thread}/unfinished/"]').click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Did the step “act” act?")
        page.get_by_label(finding).check()
        examine(page)
        page.get_by_role("button", name="Record it").click()
        feed.thread(thread, "finished")
    assert [times_begun(stack, name) for name in ("again", "acted")] == [2, 1]
    assert names_done(stack.folder, "a") == ["again"]
