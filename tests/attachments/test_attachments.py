"""Files in real reviews: stored once, served to the right people, in the receipt and the pack, and erased."""

import base64
import hashlib
import io
import json
import struct
import time
import zlib

import pytest
from langchain_core.tools import tool
from PIL import Image

from benchmarks.speed.files import pdf_that_unpacks_to_gigabytes
from reviews.attachments.pages import page_picture
from reviews.domain.files import MAX_FILE_BYTES
from reviews.models import BlindView, FileUse, PagePicture, Receipt, StoredFile
from reviews.oversight.queries.probes import why_not_source

from ..audits import erase, unzipped, verified
from ..graphs.desk import FORMS, PDF, PNG, drawn, paying, stock_agent
from ..payer import fresh
from ..requests.conftest import Caller, open_reviews

DIGEST = hashlib.sha256(PDF).hexdigest()


def invoiced(world, form="langchain", **options):
    world.host("desk", paying(**options))
    return world.open_reviews(world.start("desk", {"messages": [form]}))


def with_file(world, content, media_type="application/pdf"):
    """The review of a request whose message holds this file, and the address of that file's viewer."""
    block = {"type": "file", "mime_type": media_type, "base64": base64.b64encode(content).decode()}
    (review,) = open_reviews(Caller(world, world.service).ask(messages=[{"role": "user", "content": [block]}]))
    return review, f"{review.get_absolute_url()}files/{review.snapshot.attachments[0].digest}/"


def test_the_same_files_in_three_forms_are_stored_once_and_given_back_unchanged(world):
    api = world.api(world.reviewer)
    for form in FORMS:
        review, _ = invoiced(world, form)
        listed = api.get(f"reviews/{review.pk}/").json()["attachments"]
        assert [(each["name"], each["media_type"], each["size"]) for each in listed] == [
            ("Image 1", "image/png", len(PNG)),
            ("BG-2207.pdf", "application/pdf", len(PDF)),
        ]
        assert [api.client.get(each["url"]).content for each in listed] == [PNG, PDF]
        assert len(json.dumps(review.frozen)) < 8_000
    assert StoredFile.objects.count() == 2


def test_a_pdf_is_shown_as_pictures_of_its_pages(world):
    review, _ = invoiced(world)
    browser, address = world.browser(world.reviewer), f"{review.get_absolute_url()}files/{DIGEST}/"
    assert "Its first page is being drawn" in browser.get(review.get_absolute_url()).text
    assert "Page 2 of 2" in browser.get(f"{address}2/").text
    assert "Page 1 of 2" in browser.get(review.get_absolute_url()).text
    first, second = (browser.get(f"{address}{number}/picture/") for number in (1, 2))
    assert (first["Content-Type"], Image.open(io.BytesIO(first.content)).height // 10) == ("image/webp", 200)
    assert first.content != second.content
    assert [browser.get(f"{address}{number}/").status_code for number in (0, 3)] == [404, 404]


@pytest.mark.parametrize(("kind", "pages"), [("JPEG", 1), ("GIF", 1), ("WEBP", 1), ("TIFF", 3)])
def test_each_kind_of_picture_is_drawn(world, kind, pages):
    review, _ = with_file(world, drawn(kind, pages))
    page = page_picture(review.snapshot.attachments[0].digest, pages)
    assert (page.fault, page.file.pages, page.width) == ("", pages, 420)


@pytest.mark.parametrize("media_type", ["image/svg+xml", "text/html", "image/png"])
def test_a_file_that_could_run_script_is_only_ever_downloaded(world, media_type):
    content = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    _, address = with_file(world, content, media_type)
    browser = world.browser(world.reviewer)
    assert "cannot be shown" in browser.get(address).text
    assert browser.get(f"{address}1/picture/").status_code == 404
    reply = browser.get(f"{address}download/")
    assert (reply.content, reply["Content-Type"]) == (content, "application/octet-stream")
    assert reply["Content-Disposition"].startswith("attachment;")
    assert (reply["X-Content-Type-Options"], reply["Content-Security-Policy"][:7]) == ("nosniff", "sandbox")


def png_of_size(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(b"\0" * 999)) + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: PDF[:300], "It is damaged or incomplete."),
        (lambda: png_of_size(60_000), "It has more than 64,000,000 pixels."),
        (pdf_that_unpacks_to_gigabytes, "Drawing it needs too much time or memory."),
    ],
)
def test_a_broken_or_hostile_file_is_refused_once_and_its_review_opens(world, make, cause):
    review, address = with_file(world, make())
    browser, began = world.browser(world.reviewer), time.monotonic()
    assert cause in browser.get(address).text
    assert time.monotonic() - began < 10
    assert cause in browser.get(review.get_absolute_url()).text  # That page never draws.


def test_a_file_in_an_argument_may_pass_the_limit_on_payloads_and_survives_an_edit(world):
    received, scan = [], base64.encodebytes(PDF.ljust(1_000_000)).decode()

    @tool
    def file_scan(folder: str, scan: str) -> str:
        """File a scan."""
        received.append((folder, scan))
        return "Filed"

    turn = [("file_scan", {"folder": "in", "scan": scan})]
    world.host("filer", stock_agent([file_scan], [turn], reviewed=["file_scan"]))
    review = world.review(world.start("filer", {"messages": ["go"]}))
    assert len(json.dumps(review.frozen)) < 5_000
    world.decide(review, "edit", args=review.snapshot.proposal.action.args | {"folder": "out"})
    assert received == [("out", scan)]


def test_an_edit_keeps_an_argument_that_only_a_message_shows_to_be_a_file(world):
    received, sheet = [], base64.b64encode(b"name,amount\n" + b"Acme,10\n" * 2_000).decode()

    @tool
    def upload(name: str, content: str) -> str:
        """Upload a file."""
        received.append(content)
        return "Uploaded"

    world.host("filer", stock_agent([upload], [[("upload", {"name": "a", "content": sheet})]], reviewed=["upload"]))
    message = {"role": "user", "content": [{"type": "file", "mime_type": "text/csv", "base64": sheet}]}
    review = world.review(world.start("filer", {"messages": [message]}))
    world.decide(review, "edit", args=review.snapshot.proposal.action.args | {"name": "b"})
    assert received == [sheet]


@pytest.mark.slow
def test_a_file_of_25_megabytes_is_shown_and_a_larger_one_is_named(world):
    browser = world.browser(world.reviewer)
    _, address = with_file(world, PDF.ljust(MAX_FILE_BYTES))
    assert len(browser.get(f"{address}download/").content) == MAX_FILE_BYTES
    assert "Page 1 of 2" in browser.get(address).text

    review, _ = with_file(world, PDF.ljust(MAX_FILE_BYTES + 1))
    assert "and the limit is 25 MB" in browser.get(review.get_absolute_url()).text
    assert world.api(world.reviewer).get(f"reviews/{review.pk}/").json()["attachments"][0]["url"] is None
    assert StoredFile.objects.count() == 1


@pytest.mark.parametrize("kind", ["approve", "edit"])
def test_an_external_agent_gets_its_own_file_back_and_its_report_matches(world, kind):
    args = {"folder": "in", "scan": f"data:application/pdf;base64,{base64.b64encode(PDF).decode()}"}
    payload = {
        "action_requests": [{"name": "file", "args": args}],
        "review_configs": [{"action_name": "file", "allowed_decisions": ["approve", "edit"]}],
    }
    caller, changes = Caller(world, world.service), {"folder": "out"} if kind == "edit" else {}
    (review,) = open_reviews(request := caller.ask(payload=payload))
    world.decide(review, kind, **{"args": review.snapshot.proposal.action.args | changes} if changes else {})
    (decision,) = caller.take(request).json()["decisions"]
    assert decision["action"]["args"] == args | changes

    effect = {"kind": "effect", "summary": "Filed", "action": decision["action"], "idempotency_key": "1"}
    assert caller.api.post(f"requests/{request['id']}/reports/", effect).status_code == 201
    receipt = review.receipts.get(kind="effect")
    assert (receipt.content["matches_approval"], len(receipt.details.body) < 2_000) == (True, True)


def test_files_do_not_count_towards_the_limit_on_json_and_nothing_else_gets_past_it(world):
    review, _ = with_file(world, PDF.ljust(3_000_000))
    assert review.snapshot.attachments[0].size == 3_000_000
    caller, file = Caller(world, world.service), {"base64": base64.b64encode(PDF).decode()}
    for padding in ("A" * 1_100_000, [0] * 600_000):
        reply = caller.post(messages=[file, padding])
        assert (reply.status_code, "not counting files" in reply.text) == (413, True)


def test_a_file_is_served_only_through_a_review_that_has_it(world):
    invoiced(world)
    other, _ = with_file(world, PNG)
    assert world.browser(world.reviewer).get(f"{other.get_absolute_url()}files/{DIGEST}/download/").status_code == 404


def test_a_blind_review_serves_what_was_sent_in_and_not_what_the_agent_proposes(world):
    payload = {
        "action_requests": [{"name": "send", "args": {"letter": base64.b64encode(PDF).decode()}}],
        "review_configs": [{"action_name": "send", "allowed_decisions": ["approve"]}],
    }
    messages = [{"role": "user", "content": [FORMS["openai"][0]]}]
    (review,) = open_reviews(Caller(world, world.service).ask(payload=payload, messages=messages))
    BlindView.objects.create(review=review, person=world.reviewer)
    api = world.api(world.reviewer)
    assert [each["name"] for each in api.get(f"reviews/{review.pk}/").json()["attachments"]] == ["Image 1"]
    assert api.get(f"reviews/{review.pk}/attachments/{DIGEST}/").status_code == 404


def test_the_pack_holds_the_files_that_its_receipts_commit_to(world, tmp_path):
    for review in invoiced(world):
        decision = world.decide(review, "reject")
    assert DIGEST in bytes(decision.receipt.details.body).decode()
    auditor = world.api(world.auditor)
    files = unzipped(auditor.get("audit-pack/", everything="true"))
    assert files[f"attachments/{DIGEST}.pdf"] == PDF
    assert verified(files, tmp_path).code == 0

    StoredFile.objects.filter(pk=DIGEST).update(content=b"%PDF- forged")
    forged = verified(unzipped(auditor.get("audit-pack/", everything="true")), tmp_path)
    assert (forged.code, "is not the one that its receipt commits to" in forged.text) == (1, True)


def test_a_file_goes_when_its_last_review_is_erased(world, tmp_path):
    threads = []
    for _ in range(2):
        for review in invoiced(world):
            world.decide(review, "reject")
        threads.append(fresh(review.pause.thread))
    page_picture(DIGEST, 1)
    assert "has files" in why_not_source(world.decide(invoiced(world, email=None)[0], "reject").review)
    threads.append(Receipt.objects.latest("sequence").thread)

    erase(threads[0])
    assert StoredFile.objects.count() == 2
    for thread in threads[1:]:
        erase(thread)
    assert [model.objects.count() for model in (StoredFile, FileUse, PagePicture)] == [0, 0, 0]
    files = unzipped(world.api(world.auditor).get("audit-pack/", everything="true"))
    assert (verified(files, tmp_path).code, [name for name in files if "attachments" in name]) == (0, [])
