"""Single sign-on in a browser, against a real provider, behind a real TLS proxy."""

import json

import pytest
from playwright.sync_api import expect

from benchmarks.stack import Stack

from ..provider import CLIENT_SECRET, provider
from ..servers import free_port, tls_proxy

pytestmark = pytest.mark.xdist_group("sso")

GROUPS = {
    "checkers": {"role": "reviewer", "teams": ["Cards"]},
    "leads": {"role": "manager"},
    "lending": {"teams": ["Lending"]},
    "audit": {"role": "auditor"},
    "platform": {"role": "admin"},
}


@pytest.fixture(scope="module")
def bank():
    port = free_port()
    url = f"https://localhost:{port}"
    with provider(redirect_uri=f"{url}/sign-in/sso/callback/") as identities:
        oidc = {"ISSUER": identities.issuer, "CLIENT_ID": "merehaven", "CLIENT_SECRET": CLIENT_SECRET}
        oidc |= {"GROUPS": json.dumps(GROUPS), "SCOPES": "openid", "NAME": "Bank ID"}
        env = {f"MEREHAVEN_OIDC_{name}": value for name, value in oidc.items()}
        env |= {"MEREHAVEN_URL": url, "MEREHAVEN_LOG_LEVEL": "info", "MEREHAVEN_REQUIRE_TOTP": "true"}
        with Stack(env=env) as stack, tls_proxy(port, stack.start().url) as proxy:
            stack.env["SSL_CERT_FILE"] = str(proxy.folder / "cert")
            stack.identities, stack.plain_url, stack.url = identities, stack.url, url
            yield stack


@pytest.fixture
def arrive(bank, sign_in):
    """A new browser, in which this person has just come back from the provider."""

    def as_person(username, path="/account/"):
        page = sign_in(at=bank, ignore_https_errors=True, refusals=(403, 404, 409))
        bank.identities.sign_in(page, username)
        page.goto(path)
        link = page.get_by_role("link", name="Sign in with Bank ID").get_attribute("href")
        # The provider's own page would offer “Continue”, which adds this to the address that it was given.
        page.goto(page.request.get(link, max_redirects=0).headers["location"] + "&g_continue")
        return page

    return as_person


def test_groups_set_the_role_and_teams_at_each_sign_in(bank, arrive, examine):
    bank.identities.set_person("dana", "checkers", "canteen")
    page = arrive("dana")
    assert page.url == f"{bank.url}/account/"
    expect(page.locator(".fields").first).to_contain_text("dana Role Reviewer Teams Cards", use_inner_text=True)
    expect(page.get_by_label("Present password")).to_have_count(0)
    examine(page)

    bank.identities.set_person("dana", "leads", "lending", login="dana.married")
    expect(arrive("dana").locator(".fields").first).to_contain_text(
        "dana Role Manager Teams Lending", use_inner_text=True
    )

    bank.identities.set_person("dana", "canteen")
    expect(arrive("dana").get_by_text("None of your groups has a role")).to_be_visible()
    page.reload()
    assert "/sign-in/" in page.url


def test_a_reply_with_no_groups_claim_lets_nobody_in_and_changes_nobody(bank, arrive):
    bank.identities.set_person("lena", "checkers")
    page = arrive("lena")
    bank.identities.set_person("lena")
    expect(arrive("lena").get_by_text("did not say which groups you are in")).to_be_visible()
    page.reload()
    expect(page.locator(".fields").first).to_contain_text("lena Role Reviewer Teams Cards", use_inner_text=True)


def test_the_admin_site_uses_the_same_sign_in_and_cookies_stay_under_tls(bank, arrive):
    bank.identities.set_person("ada", "platform")
    page = arrive("ada", "/admin/reviews/team/add/")
    page.get_by_label("Name").fill("Fraud")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was added successfully")).to_be_visible()

    cookies = {cookie["name"]: cookie["secure"] for cookie in page.context.cookies(bank.url)}
    assert cookies["merehaven"] and cookies["csrftoken"]  # noqa: PT018
    assert "max-age=31536000" in page.request.get("/queue/").headers["strict-transport-security"]
    assert page.request.get(f"{bank.plain_url}/queue/", max_redirects=0).headers["location"] == f"{bank.url}/queue/"
    assert page.request.get(f"{bank.plain_url}/healthz", max_redirects=0).status == 200
    assert "no admin yet" not in bank.output


def test_a_name_alone_takes_over_no_account_until_an_operator_says_so(bank, arrive):
    bank.command("user", "omar", "--role", "admin")
    bank.identities.set_person("omar", "audit")
    expect(arrive("omar").get_by_text("Another account here is called omar")).to_be_visible()

    bank.command("user", "omar", "--sso")
    expect(arrive("omar").locator(".fields").first).to_contain_text("omar Role Auditor", use_inner_text=True)


def test_a_reply_that_no_sign_in_here_asked_for_is_refused(bank, sign_in):
    page = sign_in(at=bank, ignore_https_errors=True, refusals=(403,))
    page.goto("/sign-in/sso/callback/?code=a-made-up-code&state=made-up")
    expect(page.get_by_text("began in another browser")).to_be_visible()
    assert [secret for secret in ("a-made-up-code", CLIENT_SECRET) if secret in bank.output] == []


def test_the_deployment_checks_are_clean_and_a_provider_that_has_gone_is_named(bank, sign_in):
    assert "no issues (0 silenced)" in bank.command("check", "--deploy", "--fail-level", "WARNING")

    bank.identities.server.stop()
    page = sign_in(at=bank, ignore_https_errors=True, refusals=(502,))
    page.get_by_role("link", name="Sign in with Bank ID").click()
    expect(page.get_by_text("The identity provider could not be reached")).to_be_visible()
    doctor = bank.run("doctor")
    assert f"ok    address    {bank.url} answers over TLS" in doctor.stdout
    assert (doctor.returncode, "FAIL  sign-on" in doctor.stdout) == (1, True)
