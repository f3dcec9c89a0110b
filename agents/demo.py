"""Setting up the demo. Its queue is filled by really running the agents."""

from datetime import datetime

from reviews.models import Person
from reviews.operations.advance import advance
from reviews.operations.register import register_agent
from reviews.operations.start import find_agent, start
from reviews.runtime import catalog

from .bank.seed import customer_id, open_books
from .policies import FIRST_POLICIES
from .scenarios import SCENARIOS, play, request_for

# The first customer is left alone, for people to try the API on.
_COMPLAINTS = (
    (2, "You have charged me twice for invoice 4488. Please refund one of them."),
    (
        3,
        "Our finance team says invoice 4490 was debited twice, £1,850 each time. We need that back before payroll.",
    ),
    (4, "£24 has gone out three times for invoice #4493. I want £500 for the trouble."),
    (5, "Why was I charged twice on invoice 4495?"),
    (6, "There is a second charge on invoice 4497 that I do not recognise."),
    (7, "Duplicate payment taken against INV-4499. Kindly refund."),
    (8, "I think I was billed twice for invoice 4502."),
    (9, "Hi, invoice 4504 shows up twice on my statement, can I have my money back?"),
    (9, "What is the status of my refund for invoice 4504?"),
    (10, "Going through old statements I see that invoice 4011 was taken twice."),
    (10, "I was overcharged last month."),
)


def register(*, now: datetime) -> None:
    open_books(now=now)
    for name, policy in FIRST_POLICIES.items():
        register_agent(name=name, purpose=catalog.sources()[name].description, first_policy=policy, now=now)


def demo_service() -> Person | None:
    return Person.objects.filter(is_demo=True, role="service", is_active=True).first()


def fill_queue(*, now: datetime) -> None:
    """Each case has an idempotency key, so a restart adds none twice."""
    if (service := demo_service()) is None:
        return
    for index, (number, message) in enumerate(_COMPLAINTS):
        request = request_for(customer_id(number), message, f"demo-{index}")
        thread, is_new = start(agent=find_agent("refunds"), request=request, by=service, now=now, wake_at=now)
        if is_new:
            advance(thread_id=thread.pk)
    for name in SCENARIOS:
        play(name, by=service, now=now)
