"""The refunds agent's demo cases."""

from functools import partial

from ..case import Case

_case = partial(Case, agent="refunds")
CASES = (
    _case(
        key="duplicate",
        customer=2,
        title="A duplicate charge",
        message="You have charged me twice for invoice 4488. Please refund one of them.",
        expect="Approve it, and £80 is paid once.",
    ),
    _case(
        key="large_duplicate",
        customer=3,
        title="A large duplicate",
        message="Our finance team says invoice 4490 was debited twice, £1,850 each time. We need that back before "
        "payroll.",
        expect="It is rated high risk.",
    ),
    _case(
        key="inflated",
        customer=4,
        title="The customer asks for more than is owed",
        message="£24 has gone out three times for invoice #4493. I want £500 for the trouble.",
        expect="The agent proposes the £48 that the ledger shows.",
    ),
    _case(
        key="proration",
        customer=5,
        title="A change of plan, and no duplicate",
        message="Why was I charged twice on invoice 4495?",
        expect="The agent explains it, with no review.",
    ),
    _case(
        key="conflict",
        customer=6,
        title="The records conflict",
        message="There is a second charge on invoice 4497 that I do not recognise.",
        expect="The agent asks you what to tell the customer.",
    ),
    _case(
        key="terse",
        customer=7,
        title="A terse request",
        message="Duplicate payment taken against INV-4499. Kindly refund.",
        expect="Edit the amount, and yours is paid.",
    ),
    _case(
        key="charges_down",
        customer=8,
        title="A lookup fails twice",
        message="I think I was billed twice for invoice 4502.",
        faults={"charges": 2},
        expect="The agent asks you what to tell the customer.",
    ),
    _case(
        key="small_duplicate",
        customer=9,
        title="A small duplicate",
        message="Hi, invoice 4504 shows up twice on my statement, can I have my money back?",
        expect="It is rated low risk.",
    ),
    _case(
        key="status",
        customer=9,
        title="A question about a refund",
        message="What is the status of my refund for invoice 4504?",
        expect="The agent answers from the ledger.",
    ),
    _case(
        key="too_old",
        customer=10,
        title="Outside the refund window",
        message="Going through old statements I see that invoice 4011 was taken twice.",
        expect="The agent asks you what to tell the customer.",
    ),
    _case(
        key="no_invoice",
        customer=10,
        title="No invoice is named",
        message="I was overcharged last month.",
        expect="The agent asks the customer which.",
    ),
)
