"""What each kind of user does during a soak. One call of a function is one round of that user's work."""

import io
from base64 import b64encode
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from PIL import Image, ImageDraw

from ..speed.client import Client

AGENTS = ("invoices", "transfers", "sweeps", "refunds")
_WAIT_SECONDS = 20
_PAGES_OF = {
    "manager": ("/console/", "/threads/", "/batches/", "/quality/", "/queue/?search=acme"),
    "auditor": ("/receipts/",),
}


@dataclass(frozen=True)
class Accounts:
    """The stack's address, and the accounts that `benchmarks.speed.staff` made."""

    url: str
    staff: Any

    def api(self, name: str) -> Client:
        return Client.with_token(self.url, self.staff["tokens"][name])

    def browser(self, name: str) -> Client:
        return Client(self.url, {"Cookie": self.staff["cookies"][name]})


def send_invoice(accounts: Accounts) -> None:
    """Start a thread with a PDF that nobody has seen, and wait for it to pause."""
    number = f"INV-{uuid4().hex[:10]}"
    file = {"type": "file", "mime_type": "application/pdf", "base64": b64encode(_scan_of(number)).decode()}
    message = {"role": "user", "content": [{"type": "text", "text": number}, file]}
    service = accounts.api("service")
    thread = service.post("/api/v1/threads/", {"agent": "invoices", "input": {"messages": [message]}})
    service.get(f"/api/v1/threads/{thread['id']}/?wait={_WAIT_SECONDS}")


def _scan_of(number: str) -> bytes:
    sheet = Image.new("L", (827, 1169), "white")
    ImageDraw.Draw(sheet).text((60, 60), f"Invoice {number}\nFour drums of cable: EUR 120.50", font_size=24)
    file = io.BytesIO()
    sheet.save(file, "PDF", resolution=100)
    return file.getvalue()


def follow_transfer(accounts: Accounts) -> None:
    """Start a thread, and read its stream of events until it has been decided and has ended."""
    service = accounts.api("service")
    thread = service.post("/api/v1/threads/", {"agent": "transfers", "input": {"amount": 25, "seconds": 2}})
    service.send("GET", f"/api/v1/threads/{thread['id']}/events/")


def ask_for_refund(accounts: Accounts) -> None:
    """As an external agent: ask, wait, take the answer and report."""
    key = uuid4().hex
    payload = {
        "action_requests": [{"name": "refund", "args": {"order": key, "amount": 25}}],
        "review_configs": [{"action_name": "refund", "allowed_decisions": ["approve", "reject"]}],
    }
    service = accounts.api("service")
    request = service.post("/api/v1/requests/", {"agent": "refunds", "key": key, "payload": payload})
    path = f"/api/v1/requests/{request['id']}"
    while request["status"] == "waiting":
        request = service.get(f"{path}/?wait={_WAIT_SECONDS}")
    (decision,) = service.post(f"{path}/take/", {"attempt": key})["decisions"]
    if decision["action"]:
        service.post(f"{path}/reports/", {"attempt": key, "kind": "outcome", "status": "ran", "summary": "Refunded"})


def review_one(accounts: Accounts, agent: str, *, rejects: bool) -> bool:
    """Open the queue and the agent's first review with its picture, and decide it. False if there was none."""
    name = f"reviewer-{AGENTS.index(agent)}"
    browser = accounts.browser(name)
    reviewer = accounts.api(name)
    browser.send("GET", f"/queue/?agent={agent}")
    reviews = reviewer.get(f"/api/v1/reviews/?status=open&agent={agent}&limit=1")["results"]
    if not reviews:
        return False
    page = f"/reviews/{reviews[0]['id']}/"
    review = reviewer.post(f"/api/v1{page}claim/")
    browser.send("GET", page)
    for file in review["attachments"]:
        browser.send("GET", f"{page}files/{file['digest']}/1/")
        browser.send("GET", f"{page}files/{file['digest']}/1/picture/")
    checklist = {check["id"]: "yes" for check in review["checklist"]}
    yes = {"type": "approve"} if review["action"] else {"type": "respond", "value": True}
    decision = {"type": "reject", "message": "Not this one."} if rejects else yes
    reviewer.post(f"/api/v1{page}decision/", {"claim": review["claim"]["token"], "checklist": checklist, **decision})
    return True


def look_around(accounts: Accounts) -> None:
    """The pages that managers and auditors keep open, and what a load balancer asks."""
    for name, paths in _PAGES_OF.items():
        for path in paths:
            accounts.browser(name).send("GET", path)
    Client(accounts.url).send("GET", "/readyz")
