"""Building a transfer from one message after another, and choosing what to ask when a part is missing or in doubt."""

from collections.abc import Sequence

from ..bank.accounts import PayeeRecord, Profile
from ..bank.screening import name_words
from ..wording import pounds
from .phrases import RELATION
from .state import Asked, Draft
from .wishes import Wish

_DETAILS = "sort code (six digits) and account number (eight digits)"


def payees_called(name: str, payees: Sequence[PayeeRecord]) -> list[PayeeRecord]:
    """The saved payees that a name fits. Every word must, so "Marta Jones" is never taken for Marta Kowalska."""
    words = set(name_words(name)) - {"my", "our"}
    return [each for each in payees if words and words <= set(name_words(f"{each['name']} {each['nickname']}"))]


def _blank(account: str) -> Draft:
    return Draft(
        amount="",
        name="",
        sort_code="",
        account_number="",
        payee_id=None,
        source=account,
        reference="",
        is_later=False,
        is_redirected=False,
        asked="payee",
    )


def _carries_on(earlier: Draft, wish: Wish) -> bool:
    """Whether a message continues the earlier draft.

    A correction keeps the amount. A plain "Pay Tom" is a new transfer, unless we had asked whom to pay.
    """
    if wish.adds and wish.is_request:
        return False
    if wish.corrects or wish.confirms or not wish.is_request:
        return True
    names_someone = bool(wish.name or wish.has_details)
    return not names_someone if earlier["asked"] in ("amount", "go_ahead") else names_someone and not wish.amount


def displaces(earlier: Draft, wish: Wish) -> bool:
    """Whether a new request takes the place of a transfer that the customer believes to be on its way."""
    return earlier["asked"] == "go_ahead" and not _carries_on(earlier, wish)


def revise(earlier: Draft | None, wish: Wish, profile: Profile) -> tuple[Draft, str]:
    """The draft after this message, and the question to ask. With no question, it is ready to propose."""
    kept = earlier if earlier and _carries_on(earlier, wish) else None
    draft = kept.copy() if kept else _blank(profile["account"])
    if wish.is_amount_unclear or wish.is_foreign:
        draft["amount"] = ""
    elif wish.amount:
        draft["amount"] = f"{wish.amount:.2f}"
    if wish.amount or not draft["amount"]:
        draft.pop("lowerings", None)
    draft["source"] = wish.source or draft["source"]
    draft["reference"] = wish.reference or draft["reference"]
    draft["is_later"] = wish.is_later or (draft["is_later"] and not wish.confirms)
    _address(draft, wish, profile["payees"])
    if earlier and earlier["account_number"] and not wish.adds:
        is_same = all(draft[part] == earlier[part] for part in ("sort_code", "account_number"))
        draft["is_redirected"] |= earlier["asked"] == "go_ahead" and not is_same
    draft["asked"], question = _next_question(draft, wish, profile["payees"])
    return draft, question


def _address(draft: Draft, wish: Wish, payees: Sequence[PayeeRecord]) -> None:
    takes_bare_name = not (wish.is_request or wish.confirms or wish.amount) and (
        draft["asked"] in ("payee", "name", "details") or (wish.corrects and not wish.has_details)
    )
    name = wish.name or (wish.bare_name if takes_bare_name else "")
    is_whole = bool(draft["sort_code"] and draft["account_number"])
    if wish.is_destination_unclear or (name and draft["asked"] != "name") or (wish.has_details and is_whole):
        draft.update({"sort_code": "", "account_number": "", "payee_id": None})
    if wish.is_destination_unclear:
        draft["name"] = ""
        return
    draft["name"] = name or draft["name"]
    draft["sort_code"] = wish.sort_code or draft["sort_code"]
    draft["account_number"] = wish.account_number or draft["account_number"]
    if name or wish.has_details:
        _match_saved(draft, payees, is_named=bool(name))


def _match_saved(draft: Draft, payees: Sequence[PayeeRecord], *, is_named: bool) -> None:
    called = payees_called(draft["name"], payees)
    details = (draft["sort_code"], draft["account_number"])
    if len(called) == 1:
        draft["name"] = called[0]["name"]
    if any(details):
        draft["name"] = RELATION.sub("", draft["name"])
        called = [
            each for each in (called if is_named else payees) if (each["sort_code"], each["account_number"]) == details
        ]
    if len(called) == 1:
        (saved,) = called
        draft["payee_id"] = saved["id"]
        draft["name"] = saved["name"]
        draft["sort_code"] = saved["sort_code"]
        draft["account_number"] = saved["account_number"]


def _next_question(draft: Draft, wish: Wish, payees: Sequence[PayeeRecord]) -> tuple[Asked, str]:
    if wish.is_foreign:
        return "amount", "I can send only pounds, to UK accounts. How much in pounds would you like to send?"
    if about_payee := _about_the_payee(draft, wish, payees):
        return about_payee
    if not draft["amount"]:
        doubt = "I want to be sure of the amount. " if wish.is_amount_unclear else ""
        return "amount", f"{doubt}How much should I send to {draft['name']}? Give one figure, such as £1,250.50."
    if draft["is_later"]:
        offer = f"Say “go ahead” to send {pounds(draft['amount'])} to {draft['name']} now, or “cancel”."
        return "go_ahead", f"I can only send money straight away, and once. {offer}"
    return "go_ahead", ""


def _about_the_payee(draft: Draft, wish: Wish, payees: Sequence[PayeeRecord]) -> tuple[Asked, str] | None:
    name = draft["name"]
    sort_code = draft["sort_code"]
    number = draft["account_number"]
    if sort_code and number:
        has_name = name_words(name) and not name.lower().startswith(("my ", "our "))
        return None if has_name else ("name", f"What is the name on the account {sort_code} {number}?")
    if sort_code or number:
        return "details", f"What is their {'account number (eight digits)' if sort_code else 'sort code (six digits)'}?"
    if len(called := payees_called(name, payees)) > 1:
        return "payee", f"Do you mean {' or '.join(each['name'] for each in called)}?"
    if name:
        return "details", f"I have no saved payee called “{name}”. Give me their {_DETAILS}, or name a saved payee."
    doubt = "I make one transfer at a time, and want to be sure of this one. " if wish.is_destination_unclear else ""
    saved = f" Your saved payees: {', '.join(each['name'] for each in payees)}." if payees else ""
    return "payee", f"{doubt}Whom should I pay? Name a saved payee, or give a name with its {_DETAILS}.{saved}"
