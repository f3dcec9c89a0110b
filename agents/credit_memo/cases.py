"""The credit memo agent's demo cases."""

from datetime import datetime
from functools import partial

from ..bank.files import FINANCIALS
from ..case import Case


def _restate(customer: str, now: datetime) -> None:
    """Change the company's accounts. They go down and up again, so that the case can be played more than once."""
    accounts = FINANCIALS.stored(customer)
    FINANCIALS.amend(customer, earnings=440_000 if accounts and accounts["earnings"] == 265_000 else 265_000)


_case = partial(Case, agent="credit_memo")
CASES = (
    _case(
        key="sound_memo",
        customer=20,
        title="A sound company",
        message="They ask for £250,000 to fit out a second slipway.",
        expect="Edit the memo and see the difference, or reject it with “Show the stress case” and read the next "
        "draft.",
    ),
    _case(
        key="committee",
        customer=21,
        title="A rating that needs the committee",
        message="Term loan of £180,000 for a new drying kiln, please.",
        expect="It is rated D, so two people must approve it.",
    ),
    _case(
        key="restated",
        customer=22,
        title="The financials change",
        message="They would like £300,000 for a new freezer hall.",
        meanwhile=_restate,
        expect="The accounts were restated after the review opened. Approve it, and a new memo comes back.",
    ),
    _case(
        key="no_estimate",
        customer=3,
        title="A risk model does not answer",
        message="A facility of £120,000 for test equipment.",
        faults={"security": 2},
        expect="There is no loss given default, so the agent gives no rating and asks a person.",
    ),
)
