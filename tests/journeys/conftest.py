"""Shared stacks and a real browser. Mark a module with its stack's name: `pytest.mark.xdist_group("demo")`."""

import os
import re
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from benchmarks.stack import Stack

from ..receivers import mail_receiver

CONFIG = Path(__file__).parents[1] / "graphs/langgraph.json"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def demo():
    """It also hosts the test graphs, and sends email to `demo.mailbox`."""
    with mail_receiver() as mailbox:
        env = {"MEREHAVEN_EMAIL_URL": f"smtp://127.0.0.1:{mailbox.port}"}
        with Stack("--demo", "--config", CONFIG, env=env) as stack:
            stack.mailbox = mailbox
            yield stack.start()


@pytest.fixture(scope="package")
def real_home():
    """Not the demo: it hosts the test graphs, and its claims are short. It may be up or down."""
    with Stack("--config", CONFIG, env={"MEREHAVEN_CLAIM_SECONDS": "6"}) as stack:
        yield stack


@pytest.fixture
def real(real_home):
    """The same, running."""
    return real_home if real_home.is_up else real_home.start()


# Not for longer than a module: while Playwright's event loop runs, Django refuses queries from this thread.
@pytest.fixture(scope="module")
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def sign_in(chromium, request):
    """`sign_in("reviewer1")` gives a page on the demo, or on the stack given as `at`. Console errors fail the test.

    With no name it stays on the sign-in page. `refusals` lists the HTTP statuses that the test means to provoke.
    Other options go to Playwright's `new_context`.
    """
    contexts, errors = [], []

    def open_page(name=None, *, at=None, password=None, refusals=(), **options):
        def note(message):
            said = f"{message.text} ({message.location['url']})"
            # A decision can overtake a draft that is already on its way, which is then rightly refused.
            expected = [*refusals, 409] if "/draft/" in said else refusals
            if message.type == "error" and not any(re.search(f"(status of|Code) {code}", said) for code in expected):
                errors.append(said)

        stack = at or request.getfixturevalue("demo")
        contexts.append(context := chromium.new_context(base_url=stack.url, **options))
        context.on("console", note)
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        page = context.new_page()
        page.goto("/sign-in/")
        if password:
            page.get_by_label("Name").fill(name)
            page.get_by_label("Password").fill(password)
        if name:
            page.get_by_role("button", name="Sign in" if password else name, exact=True).click()
            page.wait_for_url(lambda url: "/sign-in/" not in url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(scope="session")
def axe():
    """`assert axe(page) == []`: each violation as its rule and the element at fault."""
    engine = Axe()

    def violations(page):
        # Preloading would have axe itself inject a style, which the CSP refuses.
        found = engine.run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        return [f"{rule['id']}: {node['html'][:160]}" for rule in found for node in rule["nodes"]]

    return violations


@pytest.fixture
def examine(axe):
    """`examine(page)` fails on any axe violation, or if the page scrolls sideways at this width or a phone's."""

    def look(page):
        page.wait_for_load_state()
        faults, size = axe(page), page.viewport_size
        for viewport in ({"width": 390, "height": 844}, size):
            page.set_viewport_size(viewport)
            spill = page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
            faults += [f"{spill} px too wide at {viewport['width']}"] * (spill > 0)
        assert faults == [], page.url

    return look
