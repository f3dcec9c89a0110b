"""A new installation in the browser: the first admin, a compulsory authenticator, a reset and the idle warning."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.stack import Stack, eventually

from ...authenticator import code_for
from ...receivers import mail_receiver

pytestmark = pytest.mark.xdist_group("first-day")

PASSWORD, ANOTHER = "a long and private phrase", "quite another set of words"


@pytest.fixture(scope="module")
def new():
    with mail_receiver() as mailbox:
        env = {"MEREHAVEN_EMAIL_URL": f"smtp://127.0.0.1:{mailbox.port}", "MEREHAVEN_REQUIRE_TOTP": "true"}
        with Stack(env=env | {"MEREHAVEN_IDLE_MINUTES": "1", "MEREHAVEN_MAX_PAGE_SIZE": "20"}) as stack:
            stack.mailbox = mailbox
            yield stack.start()


def submit(page, button, **fields):
    for name, text in fields.items():
        page.locator(f"[name={name}]").fill(text)
    page.get_by_role("button", name=button, exact=True).click()


def test_from_the_printed_link_to_an_admin_who_has_reset_their_password(new, sign_in, examine):
    page = sign_in(at=new, refusals=(400,))
    page.goto(re.search(r"http://\S+/first-admin/\S+", new.output)[0])
    examine(page)
    submit(
        page,
        "Create the account and sign in",
        username="ada",
        email="ada@bank.test",
        new_password=PASSWORD,
        again=PASSWORD,
    )
    key = page.locator("#key").inner_text()
    examine(page)
    submit(page, "Turn on", code=code_for(key), password=PASSWORD)
    expect(page.locator(".recovery li")).to_have_count(10)
    examine(page)
    page.get_by_role("link", name="I have kept them").click()
    submit(page, "Sign out")

    submit(page, "Sign in", username="ada", password="forgotten")
    expect(page.get_by_role("alert")).to_be_focused()
    examine(page)
    page.get_by_role("link", name="Forgotten your password?").click()
    submit(page, "Email me a link", name_or_email="ada")
    page.goto(re.search(r"http://\S+", eventually(lambda: new.mailbox.received)[0].get_content())[0])
    examine(page)
    submit(page, "Change password", new_password=ANOTHER, again=ANOTHER)
    submit(page, "Sign in", username="ada", password=ANOTHER)
    page.wait_for_url("**/code/")
    examine(page)
    submit(page, "Sign in", code=code_for(key, steps_ahead=1))
    page.wait_for_url("**/admin/")

    warning = page.get_by_role("button", name="Stay signed in")
    expect(warning).to_be_visible(timeout=50_000)
    warning.click()
    expect(warning).to_be_hidden()
    assert page.request.get("/account/idle/").json()["seconds_left"] > 35


def test_a_chunked_body_is_read_and_bounded_and_the_page_size_is_the_one_set(new):
    headers = {"Authorization": f"Bearer {new.api('boss', 'manager').token}", "Content-Type": "application/json"}
    with httpx.Client(base_url=f"{new.url}/api/v1/", headers=headers, trust_env=False, timeout=60) as client:
        assert client.post("stops/", content=iter([b'{"message":', b'"Drill"}'])).json()["message"] == "Drill"
        assert client.post("stops/", content=iter([b" " * 1_000_001])).status_code == 413
        assert [client.get(f"reviews/?limit={limit}").status_code for limit in (20, 21)] == [200, 400]
