"""The signs of fraud in a case's records. Each is a sentence for the reviewer, or empty if it is not there."""

import re
from datetime import timedelta
from decimal import Decimal

from ..bank.fraud_records import Activity, Answer, Payment
from .state import CaseFile

BURST = 3
"""This many payments within an hour are a burst."""
TIMES_USUAL = 5
LEAST_THAT_MATTERS = 500
PERCENT_PASSED_ON = 80
SHORTLY = timedelta(days=7)
_CALLS_FOR_A_FREEZE = re.compile(
    r"(?<!not )(?<!n['’]t )\b("
    r"stolen|lost (\w+ )?card|card (is|was|has been) lost|freeze (\w+ )?account"
    r"|(did not|didn['’]t) make|(not|\w+n['’]t) recognise"
    r")\b",
    re.IGNORECASE,
)


def _spent(activity: Activity) -> list[Payment]:
    return [each for each in activity.payments if each.amount_gbp < 0]


def burst(activity: Activity) -> str:
    times = [each.at for each in _spent(activity)]
    most = max((sum(start <= at <= start + timedelta(hours=1) for at in times) for start in times), default=0)
    return f"{most} payments were made within an hour." if most >= BURST else ""


def unusual_size(activity: Activity) -> str:
    largest = max((-each.amount_gbp for each in _spent(activity)), default=Decimal(0))
    usual = activity.largest_earlier_payment_gbp
    if largest < LEAST_THAT_MATTERS or largest < usual * TIMES_USUAL:
        return ""
    return f"A payment of £{largest:,.2f} is far above the largest before, £{usual:,.2f}."


def passed_on(activity: Activity) -> str:
    for credit in (each for each in activity.payments if each.amount_gbp >= LEAST_THAT_MATTERS):
        spent = sum(-each.amount_gbp for each in _spent(activity) if each.at > credit.at)
        if spent * 100 >= credit.amount_gbp * PERCENT_PASSED_ON:
            return f"£{credit.amount_gbp:,.2f} came in and £{spent:,.2f} went straight out, as with a money mule."
    return ""


def in_the_alert(case: CaseFile) -> str:
    found = _CALLS_FOR_A_FREEZE.search(case.alert)
    return f"The alert says “{found[0]}”." if found else ""


def identity_changes(case: CaseFile) -> list[str]:
    """The changes from a week before the latest payments onwards."""
    if not (case.identity and case.activity and case.activity.payments):
        return []
    since = case.activity.payments[0].at - SHORTLY
    return [f"{each.change} on {each.at.day} {each.at:%B}." for each in case.identity.changes if each.at >= since]


def answer_in(case: CaseFile) -> Answer | None:
    """What the customer said, unless a payment has been made since."""
    answer = case.contact.latest_answer if case.contact else None
    payments = case.activity.payments if case.activity else []
    return answer if answer and all(each.at <= answer.at for each in payments) else None


def disowned(case: CaseFile) -> str:
    answer = answer_in(case)
    return "The customer says that they did not make the payments." if answer and not answer.made_the_payments else ""


def doubtful_call(case: CaseFile) -> str:
    answer = answer_in(case)
    if not (answer and answer.asked_by == "Telephone" and case.identity):
        return ""
    new_numbers = [each for each in case.identity.changes if each.change == "New telephone number"]
    if any(answer.at - SHORTLY <= each.at <= answer.at for each in new_numbers):
        return "We rang a number that had just been changed, so anyone may have answered."
    return ""


def is_confirmed(case: CaseFile) -> bool:
    """Whether the customer has said that the payments are theirs, and nothing suggests that it was someone else."""
    answer = answer_in(case)
    return bool(answer and answer.made_the_payments and not doubtful_call(case))


def in_payments(case: CaseFile) -> list[str]:
    """The signs in the payments. The customer's word explains all but money passed on, which a mule confirms too."""
    if case.activity is None:
        return []
    looks = [passed_on] if is_confirmed(case) else [burst, unusual_size, passed_on]
    return [sign for look in looks if (sign := look(case.activity))]
