"""What is worth noticing about a transfer. Policy, and not this, decides who must approve it."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from reviews import gate

from .state import Draft, Facts
from .wishes import has_unread_words

_PRESSURE = re.compile(
    r"\b(safe account|police|hmrc|arrest|bailiffs?|crypto\w*|guaranteed returns?|gift cards?|met online"
    r"|keep (it|this) secret|told me (not )?to|(emailed|texted|messaged)( me)?|new (bank |account )?details)\b",
    re.I,
)
_LARGE = 1000
_GRAVE = {"sanctions_match", "name_mismatch", "differs_from_saved_payee", "unsettled_payment", "scam_wording"}
_UNFAMILIAR = {"new_payee", "payee_recently_changed"}


def signals(draft: Draft, facts: Facts, said: Sequence[str], *, has_changed: bool) -> list[str]:
    def is_within(moment: str, days: int) -> bool:
        return datetime.fromisoformat(facts["read_at"]) - datetime.fromisoformat(moment) < timedelta(days=days)

    amount = Decimal(draft["amount"])
    saved = facts["saved"]
    name_check = facts["screening"]["name_check"]
    names = f"{facts['name']} {saved['nickname'] if saved else ''}"
    noticed = {
        "sanctions_match": facts["screening"]["sanctions"],
        "name_mismatch": name_check == "no_match",
        "name_close_match": name_check == "close_match",
        "name_not_checked": name_check == "not_found",
        "new_payee": saved is None,
        "payee_recently_changed": saved and is_within(saved["changed_at"], 7),
        "differs_from_saved_payee": facts["namesake"],
        "destination_changed": draft["is_redirected"],
        "possible_duplicate": any(
            Decimal(row["amount"]) == amount and is_within(row["at"], 1) for row in facts["history"]
        ),
        "most_of_balance": amount > Decimal(facts["balance"]) * Decimal("0.7"),
        "scam_wording": any(_PRESSURE.search(message) for message in said),
        "words_not_understood": any(has_unread_words(message, names) for message in said),
        "unsettled_payment": facts["unsettled"],
        "changed_since_approval": has_changed,
    }
    return [name for name, found in noticed.items() if found]


def rate(amount: Decimal, noticed: Sequence[str]) -> gate.RiskName:
    if _GRAVE & set(noticed) or (amount >= _LARGE and _UNFAMILIAR & set(noticed)):
        return "high"
    return "medium" if noticed or amount >= _LARGE else "low"
