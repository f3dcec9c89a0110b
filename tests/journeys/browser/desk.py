"""Work for the workbench's tests: invoices for the demo's payables agent, and any call from an external agent."""

from datetime import date
from uuid import uuid4

from agents.accounts_payable.cases import request_to_pay
from agents.accounts_payable.invoices import Invoice
from agents.accounts_payable.orders import FURNITURE, Item

NEW_IBAN = "GB12QVLT60913458802714"


def send_invoice(demo, number, *, added: tuple[Item, ...] = (), new_iban=""):
    """Returns the reviews of the agent's two calls: the payment, then the email."""
    message = request_to_pay(Invoice(number, FURNITURE, added, new_iban), date(2031, 1, 6))
    reviews = demo.api("manager1").reviews(demo.api("sandbox").start("accounts_payable", message))
    return sorted(reviews, key=lambda review: review["action"]["name"])


class Desk:
    """External agents that ask as the stock middleware does. What they leave open is withdrawn by `clear`."""

    def __init__(self, demo):
        self.demo = demo
        self.service = demo.api("sandbox")
        self.requests = []

    def ask(self, agent, calls, **fields):
        """`calls` has the arguments of each tool, by its name. Returns the first call's review."""
        decisions = ["approve", "edit", "reject", "respond"]
        payload = {
            "action_requests": [{"name": name, "args": args} for name, args in calls.items()],
            "review_configs": [{"action_name": name, "allowed_decisions": decisions} for name in calls],
        }
        reply = self.service.post("requests/", {"agent": agent, "key": str(uuid4()), "payload": payload, **fields})
        assert reply.status == 201, reply.text
        self.requests.append(reply.json())
        reviews = self.demo.api("manager1").reviews(reply.json()["thread"])
        return next(review for review in reviews if review["action"]["name"] == next(iter(calls)))

    def ask_to_pay(self, agent, payee="Acme Ltd", **fields):
        return self.ask(agent, {"pay": {"payee": payee, "amount_eur": 1800.25}}, **fields)

    def status(self, review):
        return self.demo.api("manager1").get(f"reviews/{review['id']}/").json()["status"]

    def decisions(self, review):
        """Take the answer, as the agent would, and return its decisions."""
        (request,) = (each for each in self.requests if each["thread"] == review["thread"])
        reply = self.service.post(f"requests/{request['id']}/take/", {"attempt": "1"})
        assert reply.status == 200, reply.text
        return reply.json()["answer"]["decisions"]

    def clear(self):
        for request in self.requests:
            self.service.post(f"requests/{request['id']}/withdraw/")
