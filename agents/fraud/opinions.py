"""What each analyst makes of a case. An opinion can change as the others add their records to it."""

from collections.abc import Callable
from typing import NamedTuple

from . import signs
from .state import CaseFile, Role, View

SIGNS_TO_FREEZE = 2


class Opinion(NamedTuple):
    view: View
    note: str


def _freeze_for(*found: str) -> Opinion:
    return Opinion("freeze", " ".join(filter(None, found)))


def pattern_analyst(case: CaseFile) -> Opinion:
    found = signs.in_payments(case)
    if found and signs.is_confirmed(case):
        return _freeze_for(*found, "The customer’s word does not explain that.")
    if found:
        return _freeze_for(*found)
    if signs.is_confirmed(case):
        return Opinion("undecided", "The customer’s word explains the payments.")
    return Opinion("undecided", "I see nothing unusual in the payments.")


def case_handler(case: CaseFile) -> Opinion:
    if complaint := signs.disowned(case) or signs.in_the_alert(case):
        return _freeze_for(complaint)
    if signs.is_confirmed(case):
        return Opinion("release", "The customer says that the payments are theirs.")
    doubt = signs.doubtful_call(case) or "The customer has not confirmed the payments."
    if found := signs.in_payments(case):
        return _freeze_for(*found, doubt)
    if case.account.status == "frozen":  # Its cause may be in none of these records.
        return _freeze_for("The account is already frozen.", doubt)
    return Opinion("release", "Nothing in the payments needs the customer’s word.")


def kyc_analyst(case: CaseFile) -> Opinion:
    if changes := signs.identity_changes(case):
        return _freeze_for("Someone else may have got into the account.", *changes)
    return Opinion("undecided", "I see no sign that anyone else has got into the account.")


def arbiter(case: CaseFile) -> Opinion:
    """Count the signs that still stand. A case with a record missing is never cleared."""
    found = [*signs.in_payments(case), *signs.identity_changes(case)]
    if failures := case.failed_reads():
        return _freeze_for(*failures, "The alert cannot be cleared without that record.", *found)
    if len(found) >= SIGNS_TO_FREEZE:
        return _freeze_for(f"{len(found)} signs of fraud stand.", *found)
    confirmed = ["The customer says that the payments are theirs."] if signs.is_confirmed(case) else []
    return Opinion("release", " ".join([*confirmed, "One sign alone is too little for a freeze:", *found]))


OPINIONS: dict[Role, Callable[[CaseFile], Opinion]] = {
    "pattern_analyst": pattern_analyst,
    "case_handler": case_handler,
    "kyc_analyst": kyc_analyst,
    "arbiter": arbiter,
}
