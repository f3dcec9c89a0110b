"""What a file costs a review's page, and how soon a hostile one is refused."""

import io
import zlib
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from PIL import Image, ImageDraw

from ..stack import Stack, eventually
from .client import Client, timing
from .outside import inside
from .results import Result, percentile

_PAGES = 20
_PAYLOAD = {
    "action_requests": [{"name": "pay_invoice", "args": {"supplier": "Acme", "total_eur": 120.5}}],
    "review_configs": [{"action_name": "pay_invoice", "allowed_decisions": ["approve", "edit", "reject"]}],
}


def _scanned_pdf() -> bytes:
    """A4 pages at 200 dots to the inch, each full of text."""
    sheets = [Image.new("L", (1654, 2339), "white") for _ in range(_PAGES)]
    for number, sheet in enumerate(sheets, 1):
        lines = (f"Page {number}, line {line}: four drums of cable, delivered and signed for" for line in range(50))
        ImageDraw.Draw(sheet).text((120, 120), "\n".join(lines), font_size=36)
    file = io.BytesIO()
    sheets[0].save(file, "PDF", save_all=True, append_images=sheets[1:], resolution=200)
    return file.getvalue()


def pdf_that_unpacks_to_gigabytes() -> bytes:
    """A few kilobytes whose one page is three gigabytes of spaces."""
    packer = zlib.compressobj()
    first, again = (packer.compress(b" " * 2**24) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    stream = zlib.compress(first + again * 200)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>>",
        b"<</Filter[/FlateDecode/FlateDecode]/Length %d>>stream\n%s\nendstream" % (len(stream), stream),
    ]
    body = b"".join(b"%d 0 obj%s endobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>"


def _review_with(file: bytes, service: Client, manager: Client) -> Any:
    content: list[dict[str, str]] = [{"type": "text", "text": "Please pay this."}]
    if file:
        content.append({"type": "file", "mime_type": "application/pdf", "base64": b64encode(file).decode()})
    messages = [{"role": "user", "content": content}]
    body = {"agent": "payments", "key": str(len(file)), "payload": _PAYLOAD, "messages": messages}
    thread = service.post("/api/v1/requests/", body)["thread"]
    return manager.get(f"/api/v1/reviews/?thread={thread}")["results"][0]


def _addresses_of(review: Any) -> tuple[str, str]:
    page = f"/reviews/{review['id']}/"
    return page, "".join(f"{page}files/{file['digest']}/" for file in review["attachments"])


def measure(*, samples: int) -> Iterator[Result]:
    with Stack() as stack:
        stack.start().command("user", "manager", "--role", "manager")  # That makes the team General.
        staff = inside(stack, "staff", "1")
        service, manager = (Client.with_token(stack.url, staff["tokens"][name]) for name in ("service", "manager"))
        browser = Client(stack.url, {"Cookie": staff["cookies"]["reviewer-0"]})
        plain, _ = _addresses_of(_review_with(b"", service, manager))
        page, file = _addresses_of(_review_with(_scanned_pdf(), service, manager))
        eventually(lambda: b"Page 1 of" in browser.send("GET", page))  # A worker draws it when the review opens.
        times: dict[str, list[float]] = {"without": [], "with": [], "turn": [], "hostile": []}
        for _ in range(samples):
            with timing(times["without"]):
                browser.send("GET", plain)
            with timing(times["with"]):
                browser.send("GET", page)
                browser.send("GET", f"{file}1/picture/")
        for number in range(2, _PAGES + 1):
            with timing(times["turn"]):
                browser.send("GET", f"{file}{number}/")
                browser.send("GET", f"{file}{number}/picture/")
        _, hostile = _addresses_of(_review_with(pdf_that_unpacks_to_gigabytes(), service, manager))
        with timing(times["hostile"]):
            if b"cannot be shown" not in browser.send("GET", hostile):
                raise RuntimeError("The hostile file was not refused.")
    for percent in (50, 95):
        name = f"A review with a PDF of {_PAGES} pages and its first picture, beside one with no file, p{percent}"
        yield Result(name, percentile(times["with"], percent), percentile(times["without"], percent), "ms", most=2)
    yield Result("Turning to a page that nobody has seen yet, p50", percentile(times["turn"], 50), None, "ms")
    yield Result("Refusing a PDF that unpacks to 3 GB", times["hostile"][0], None, "ms")
