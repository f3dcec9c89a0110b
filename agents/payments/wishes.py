"""What one message says about a transfer. It knows nothing of the bank, or of earlier messages."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from .. import amounts
from ..amounts import MARK
from . import phrases
from .phrases import DETAIL, FILLER, VERB


@dataclass(frozen=True, kw_only=True)
class Wish:
    is_request: bool
    """It asks, in the customer's own voice, for money to be sent."""
    amount: Decimal | None
    is_amount_unclear: bool
    is_foreign: bool
    name: str
    bare_name: str
    """The whole message, if it could be the answer to "to whom?"."""
    sort_code: str
    account_number: str
    is_destination_unclear: bool
    source: str
    reference: str
    is_later: bool
    corrects: bool
    adds: bool
    confirms: bool
    cancels: bool

    @property
    def has_details(self) -> bool:
        return bool(self.sort_code or self.account_number)


def tidy(message: str) -> str:
    text = unicodedata.normalize("NFKC", message).translate(str.maketrans("’‘“”–—", "''\"\"--"))
    return re.sub(r"[^\S\n]+", " ", "".join(each for each in text if unicodedata.category(each) != "Cf")).strip()


def _own_words(text: str) -> str:
    """The message without what the customer only quotes or passes on. A quoted name stays."""

    def unquoted(found: re.Match[str]) -> str:
        inner = found[1] or found[2] or ""
        return " " if re.search(rf"\b{VERB}\b|[0-9£]", inner, re.I) else inner

    text = phrases.QUOTED.sub(unquoted, phrases.REPORTED.sub("", text))
    return phrases.ABBREVIATION.sub(lambda found: found[1] or found[2], re.sub(r"\s*\n\s*", ". ", text))


def _take_details(text: str) -> tuple[str, set[str], set[str]]:
    digits = [found[5] or found[1] + found[3] + found[4] for found in phrases.SORT_CODE.finditer(text)]
    text = phrases.SORT_CODE.sub(f" {DETAIL} ", text.replace(DETAIL, " "))
    numbers = {first + second for first, second in phrases.ACCOUNT.findall(text)}
    return phrases.ACCOUNT.sub(f" {DETAIL} ", text), {f"{each[:2]}-{each[2:4]}-{each[4:]}" for each in digits}, numbers


def _mark_sums(text: str) -> tuple[str, list[Decimal | None]]:
    """Mark the sums, and turn "a £40 payment" into "a payment of £40", so that the sum follows the verb."""
    marked, sums = amounts.mark(text)
    return phrases.SUM_BEFORE_NOUN.sub(r"a \2 of \1", marked), sums


def _name_at(text: str) -> str:
    name = phrases.NAME_ENDS.split(text, maxsplit=1)[0].strip(" '-")
    name = re.sub(r"'s$", "", name) if re.match(rf"\s*{re.escape(name)} account", text, re.I) else name
    return "" if phrases.NO_NAME.fullmatch(name) or len(name) > 70 else name


def _name_in(clause: str, whole: str, *, is_request: bool) -> str:
    places = [clause] if is_request else []
    places += [clause[found.end() :] for found in re.finditer(r"\b(in)?to ", clause, re.I)]
    places += [whole[found.end() :] for found in phrases.NAME_GIVEN.finditer(whole)]
    if is_request:
        places += [clause[found.end() :] for found in re.finditer(rf"{DETAIL}[ ,(]+(?!and\b)", clause)]
    return next(filter(None, map(_name_at, places[:20])), "")


def _amount_in(clause: str, before: int, sums: list[Decimal | None], is_request: bool) -> tuple[Decimal | None, bool]:
    """The sum in the clause that asks, and whether there is a doubt. `before` sums come earlier in the message."""
    if len(set(sums[before:])) > 1 or amounts.is_hedged(clause):
        return None, True
    if MARK in clause:
        return sums[before], sums[before] is None
    patterns = (*phrases.BARE_SUMS, phrases.SUM_AFTER_NAME) if is_request else phrases.BARE_SUMS
    bare = next(filter(None, (pattern.search(clause) for pattern in patterns)), None)
    value = amounts.number(bare[1]) if bare and not re.fullmatch("[0-9]{6,}", bare[1]) else None
    return value, value is None and bool(bare or sums)


def _asks(request: re.Match[str] | None, rest: str, *, has_amount: bool, has_details: bool) -> bool:
    """Whether a clause asks for a payment. "Send a new card" and "transfer money into my account" do not."""
    if request is None or has_details:
        return request is not None
    return not phrases.INCOMING.search(rest) and (
        has_amount or not phrases.NOT_MONEY.search(rest.partition(" for ")[0])
    )


def _bare_name(marked: str) -> str:
    name = _name_at(re.sub(rf"^(?:(?:{FILLER}|it's|to|use)\b|\W)*", "", marked, flags=re.I))
    return name if len(name.split()) <= 4 and "?" not in marked else ""


def read(message: str) -> Wish:
    text = tidy(message)
    reference = phrases.REFERENCE.search(text)
    source = phrases.SOURCE.search(text)
    said = _own_words(phrases.SOURCE.sub(" ", phrases.REFERENCE.sub(" ", text))).strip()
    marked, sort_codes, numbers = _take_details(phrases.SET_ASIDE.sub(" ", said))
    marked, sums = _mark_sums(marked)
    marked = " ".join(marked.split())
    has_details = bool(sort_codes or numbers)
    request = phrases.REQUEST.search(marked) or phrases.VERBLESS.search(marked)
    start = request.end("verb") if request else 0
    rest = marked[start:].strip()
    clause = re.split(r"[.!?;](?: |$)", rest, maxsplit=1)[0] if request else rest
    amount, is_amount_unclear = _amount_in(clause, marked[:start].count(MARK), sums, bool(request))
    is_request = _asks(request, rest, has_amount=bool(amount), has_details=has_details)
    wavers = is_request and (phrases.SEVERAL.search(rest) or (not has_details and phrases.SECOND_THOUGHT.search(rest)))
    has_several = len(sort_codes) > 1 or len(numbers) > 1
    return Wish(
        is_request=is_request,
        amount=amount,
        is_amount_unclear=is_amount_unclear,
        is_foreign=amounts.is_foreign(marked),
        name=_name_in(clause, marked, is_request=bool(request)),
        bare_name=_bare_name(marked),
        sort_code=min(sort_codes, default=""),
        account_number=min(numbers, default=""),
        is_destination_unclear=bool(has_several or wavers or phrases.BAD_DETAIL.search(marked)),
        source=source[1] if source else "",
        reference=(reference[1] or reference[2])[:40].strip() if reference else "",
        is_later=bool(phrases.LATER.search(marked)),
        corrects=bool(phrases.CORRECTS.search(said) and (is_request or not phrases.RECOUNTS.search(said))),
        adds=bool(phrases.ADDS.search(said)),
        confirms=bool(phrases.CONFIRMS.search(said)),
        cancels=bool(phrases.CANCELS.search(rest if is_request else said)),
    )


def has_unread_words(message: str, names: str) -> bool:
    """Whether a message says more than who is to have how much. "On payday" is unknown to us, and changes it all."""
    marked, _, _ = _take_details(phrases.SOURCE.sub(" ", phrases.REFERENCE.sub(" ", tidy(message))))
    rest = phrases.PLAIN.sub(" ", _mark_sums(marked)[0].replace(MARK, " "))
    return bool(set(re.findall(r"[^\W\d]+", rest.casefold())) - set(re.findall(r"\w+", names.casefold())))
