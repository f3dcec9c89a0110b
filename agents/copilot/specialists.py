"""The specialists of the three teams. Each works out one thing about the case, and adds its finding to the path."""

import re
from decimal import Decimal

from .. import duty, lending
from ..bank import files, screening
from ..bank.service import or_none
from ..credit_memo.analysis import CEILING
from ..library.citing import look_up
from ..turns import whole_request
from ..wording import round_pounds
from .state import Brief, Finding, Stance

# The library's policies state the same figures in words.
_CHECKS_LAST_MONTHS = 24
_STRESS_PERCENT = 20
_OVERDRAFT_PERCENT = Decimal(8)
_ASSET_FINANCE_PERCENT = Decimal("6.5")

_OVERDRAFT = "overdraft working capital"
_ASSET_FINANCE = "asset finance equipment"
_OTHER_PRODUCTS = {
    _ASSET_FINANCE: r"equipment|machine\w*|looms?|vans?|lorr(y|ies)|vehicles?",
    "invoice finance": r"invoices?|pay(s|ing)? late|debtors?",
}


def _found(state: Brief, specialist: str, stance: Stance, reason: str, policy: str = "") -> Brief:
    """Add a finding, with the passage that `policy` finds. With no increase there is nothing to support or oppose."""
    finding = Finding(
        team=state["next"],
        specialist=specialist,
        stance=stance if state["increase"] or stance == "Cannot say" else "Notes",
        reason=reason,
        source=look_up(policy) if policy else None,
    )
    return Brief(path=state["path"] if finding in state["path"] else [*state["path"], finding])


def _accounts(state: Brief) -> files.Financials:
    assert state["financials"] is not None
    return state["financials"]


def _held(state: Brief) -> files.Exposures:
    assert state["exposures"] is not None
    return state["exposures"]


def _increase(state: Brief) -> Decimal:
    return Decimal(state["increase"] or 0)


# The credit team


def ratios(state: Brief) -> Brief:
    found = lending.ratios(_accounts(state), _increase(state))
    failed = [f"{each['name']} is {each['value']} ({each['limit'].lower()})." for each in found if not each["is_met"]]
    policy = "overdraft increase ratios"
    if failed:
        return _found(state, "ratios", "Opposes", " ".join(failed), policy)
    reason = f"Every ratio is met, with debt at {found[0]['value']} times earnings."
    return _found(state, "ratios", "Supports", reason, policy)


def exposure(state: Brief) -> Brief:
    held = _held(state)
    total = held["overdraft_limit"] + held["loans"] + _increase(state)
    drawn = f"{round_pounds(held['overdraft_drawn'])} of {round_pounds(held['overdraft_limit'])} is drawn."
    verb = "would be" if state["increase"] else "is"
    reason = f"{drawn} Our total exposure {verb} {round_pounds(total)}."
    if total > CEILING:
        return _found(state, "exposure", "Opposes", f"{reason} That is over the ceiling.", "total exposure company")
    if _increase(state) * 2 > held["overdraft_limit"]:
        reason += " So large an increase needs a new credit memo."
        return _found(state, "exposure", "Has doubts", reason, "overdraft increase ratios")
    return _found(state, "exposure", "Supports", reason)


def stress(state: Brief) -> Brief:
    accounts = _accounts(state).copy()
    accounts["earnings"] = accounts["earnings"] * (100 - _STRESS_PERCENT) // 100
    debt = lending.ratios(accounts, _increase(state))[0]
    reason = f"With earnings {_STRESS_PERCENT}% lower, debt to earnings is {debt['value']} ({debt['limit'].lower()})."
    if debt["is_met"]:
        return _found(state, "stress", "Supports", reason)
    return _found(state, "stress", "Has doubts", reason, "stress case")


# The compliance team


def sanctions(state: Brief) -> Brief:
    names = (state["name"], _accounts(state)["company"])
    listing = or_none(lambda: screening.sanctions(state["customer_id"], *names))
    if listing is None:
        found = _found(state, "sanctions", "Cannot say", "The sanctions list could not be read.")
    elif listing:
        found = _found(state, "sanctions", "Opposes", f"The name matches {listing}.", "screened sanctions list")
    else:
        found = _found(state, "sanctions", "Supports", "Neither the customer nor the company is on the sanctions list.")
    return found | Brief(sanctions=listing)


def customer_checks(state: Brief) -> Brief:
    if not (file := files.DILIGENCE.try_reading(state["customer_id"])):
        return _found(state, "customer_checks", "Cannot say", "The customer checks could not be read.")
    age = f"Customer checks are {file['months_since_checks']} months old."
    alert = f"An alert is open: {file['open_alert']}." if file["open_alert"] else "No alert is open."
    is_barred = file["months_since_checks"] > _CHECKS_LAST_MONTHS or file["open_alert"]
    stance: Stance = "Opposes" if is_barred else "Supports"
    return _found(state, "customer_checks", stance, f"{age} {alert}", "customer checks overdue alert")


def public_office(state: Brief) -> Brief:
    if not (file := files.PUBLIC_OFFICE.try_reading(state["customer_id"])):
        return _found(state, "public_office", "Cannot say", "The register of public offices could not be read.")
    if file["office"]:
        reason = f"The customer is politically exposed: {file['office']}."
        return _found(state, "public_office", "Opposes", reason, "politically exposed person")
    return _found(state, "public_office", "Supports", "The customer is not politically exposed.")


# The product team


def _product_needed(state: Brief) -> str:
    """The query that finds, in the products guide, what suits the need in the request."""
    request = whole_request(state)
    named = (query for query, words in _OTHER_PRODUCTS.items() if re.search(rf"\b({words})\b", request, re.I))
    return next(named, _OVERDRAFT)


def fit(state: Brief) -> Brief:
    product = _product_needed(state)
    if not (passage := look_up(product)):
        return _found(state, "fit", "Cannot say", "The products guide has nothing on this need.")
    stance: Stance = "Supports" if product == _OVERDRAFT else "Has doubts"
    return _found(state, "fit", stance, duty.check(passage["text"])["text"], product)


def cost(state: Brief) -> Brief:
    amount = _increase(state) or Decimal(_held(state)["overdraft_drawn"])
    reason = f"Drawing {round_pounds(amount)} on the overdraft costs {_yearly(amount, _OVERDRAFT_PERCENT)} a year."
    if _product_needed(state) == _ASSET_FINANCE:
        reason += f" Asset finance would cost {_yearly(amount, _ASSET_FINANCE_PERCENT)}."
    return _found(state, "cost", "Notes", reason)


def _yearly(amount: Decimal, percent: Decimal) -> str:
    return round_pounds(round(amount * percent / 100))


def consumer_duty(state: Brief) -> Brief:
    if not (support := files.SUPPORT.try_reading(state["customer_id"])):
        return _found(state, "consumer_duty", "Cannot say", "The record of support needs could not be read.")
    if signs := duty.signs_of_vulnerability([whole_request(state)], support["need"]):
        reason = f"The customer may be vulnerable. {'. '.join(signs)}. Offer support and more time."
        return _found(state, "consumer_duty", "Has doubts", reason, "vulnerable lending decision")
    return _found(state, "consumer_duty", "Supports", "There is no sign that the customer is vulnerable.")
