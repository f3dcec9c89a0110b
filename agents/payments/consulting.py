"""Letting a model choose the route. Whether a message asks for a transfer is never its word alone."""

from .. import chat
from . import routing
from .state import Asked, Route


class Routed(chat.Reply):
    route: Route


_ROUTE = chat.Prompt(
    "payments.route",
    Routed,
    "Choose the route for a bank customer's message. answer: a question or a problem that the bank's policy may cover. "
    "look_up: their own balance or transactions. transfer: an instruction to send money, or to change or cancel "
    "the transfer in hand. refuse: an improper request. clarify: anything else.",
)


def choose_route(message: str, *, asked: Asked | None) -> tuple[Route, list[chat.Use]]:
    rules = routing.classify(message, asked=asked)
    if rules == "refuse":
        return rules, []

    def check(reply: Routed) -> str:
        # "I sent Marta £40" holds a payee and a sum, and a policy might allow the transfer that they make.
        if (reply.route == "transfer") != (rules == "transfer"):
            return f"It read the message as “{reply.route}”, and the rules read it as “{rules}”."
        return ""

    facts = {"message": message, "transfer_in_hand_waits_for": asked}
    reply, consulted = _ROUTE.consult([], facts, rules=Routed(route=rules), check=check)
    return reply.route, consulted
