"""An auditor finds a decision, reads its case, and verifies it away from the stack."""

import zipfile

import pytest
from playwright.sync_api import expect

from benchmarks.stack import eventually

from ..refunds import complain

pytestmark = pytest.mark.xdist_group("demo")


def test_an_auditor_goes_from_a_search_to_a_verified_pack(sign_in, demo, axe, tmp_path):
    page = sign_in("auditor1", viewport={"width": 390, "height": 844})

    def download(role, name):
        with page.expect_download() as started:
            page.get_by_role(role, name=name).click()
        started.value.save_as(file := tmp_path / started.value.suggested_filename)
        return file

    def examine():
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.locator("main").evaluate("main => main.scrollHeight <= main.clientHeight"), "It would print cut off"
        assert axe(page) == []

    page.get_by_role("link", name="The log").click()
    examine()
    key, head = download("link", "key file"), download("button", "fresh head")
    assert key.read_text().strip() == demo.command("key")

    review = complain(demo, 1, 4402)
    demo.api("reviewer1").decide(review, "reject", message="Put right by telephone.")
    demo.api("sandbox").thread(review["thread"], "finished")
    # The scheduler seals by itself.
    eventually(lambda: "Not sealed yet" not in page.request.get(f"/receipts/cases/{review['id']}/").text())

    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_label("Customer").fill("CUS-0000001")
    page.get_by_label("Decision", exact=True).select_option("reject")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**decision=reject**")
    examine()
    page.locator(f"a[href$='/cases/{review['id']}/']").click()
    expect(page.get_by_text("Put right by telephone.")).to_be_visible()
    examine()

    pack = download("button", "Audit pack")
    assert "0 altered, 0 missing" in demo.command("verify", pack, "--key", key, "--head", head)
    with zipfile.ZipFile(pack) as archive:
        archive.extractall(tmp_path / "pack")
    page.goto((tmp_path / "pack/summary.html").as_uri())
    expect(page.get_by_text("Put right by telephone.")).to_be_visible()
    expect(page.locator(".facts")).to_have_css("display", "flex")
