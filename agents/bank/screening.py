"""Screening payees and borrowers against the sanctions list, and checking the name on a payee's account."""

import re
import unicodedata
from difflib import SequenceMatcher
from typing import Literal, TypedDict

from .models import OutsideAccount, SanctionedName
from .service import reach

NameCheck = Literal["match", "close_match", "no_match", "not_found"]
_NOISE = {"the", "mr", "mrs", "ms", "miss", "dr", "ltd", "limited", "plc", "llp", "co", "and"}


class Screening(TypedDict):
    name_check: NameCheck
    sanctions: str
    """The listing that the given name or the account's holder matches. Empty if both are clear."""


def name_words(name: str) -> list[str]:
    plain = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    return [word for word in re.findall(r"[^\W_]+", plain.casefold()) if word not in _NOISE]


def _alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one, other).ratio() >= 0.8


def _check_name(given: list[str], holder: list[str]) -> NameCheck:
    if sorted(given) == sorted(holder):
        return "match"
    by_initial = len(given) > 1 and given[-1] == holder[-1] and given[0][0] == holder[0][0]
    return "close_match" if by_initial or _alike(" ".join(given), " ".join(holder)) else "no_match"


def _is_listed(words: list[str], listed: list[str]) -> bool:
    """Whether a name has every word of the listed one, in any order and allowing for spelling."""
    return all(any(_alike(word, wanted) for word in words) for wanted in listed)


def _listing(*names: str) -> str:
    listings = (
        f"{row.name} ({row.listing})"
        for row in SanctionedName.objects.order_by("pk")
        if any(_is_listed(name_words(name), name_words(row.name)) for name in names)
    )
    return next(listings, "")


def sanctions(customer_id: str, *names: str) -> str:
    """The listing that any of the names matches. Empty if all are clear."""
    reach("screening", customer_id)
    return _listing(*names)


def screen(customer_id: str, name: str, sort_code: str, account_number: str) -> Screening:
    reach("screening", customer_id)
    account = OutsideAccount.objects.filter(sort_code=sort_code, account_number=account_number).first()
    if account is None:
        return Screening(name_check="not_found", sanctions=_listing(name))
    name_check = _check_name(name_words(name), name_words(account.holder))
    return Screening(name_check=name_check, sanctions=_listing(name, account.holder))
