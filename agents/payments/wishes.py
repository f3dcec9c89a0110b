"""What one message says about a transfer. It knows nothing of the bank, or of earlier messages."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from . import amounts
from .amounts import MARK

_DETAIL = "§"
_VERB = r"(?:send|pay|transfer|wire|move|give|ping|(?:make|do|set up|arrange) an? (?:\w+ )?(?:payment|transfer))"
_FILLER = r"(?:hi|hello|hey|please|pls|kindly|actually|just|ok|okay|now|also|so|sorry|no|yes|instead|urgently|quickly)"
_LEAD = (
    r"(?:(?:can|could|would|will) (?:you|u)|(?:can|could|may) i|help me(?: to)?|let'?s|go ahead and"
    r"|(?:i|we)(?:'d| would)? (?:also )?(?:like|want|need|wish|have|must)(?: you)?(?: to)?|i wanna|need to)"
)
_REQUEST = re.compile(
    rf"(?:^|[.!?,;] ?| - |\b(?:and|but|so|then) (?={_FILLER}|{_LEAD}))(?:{_FILLER} ){{0,4}}(?:{_LEAD} )?"
    rf"(?:{_FILLER} ){{0,3}}(?P<verb>{_VERB})\b(?! (?:me|us|is|isn't|was|wasn't|has|hasn't|did|didn't|not|declined"
    r"|failed|pending|unable|fees?|limits?|times?|by|with|using|extra|more|in|into|house|abroad)\b)",
    re.I,
)
_VERBLESS = re.compile(rf"^(?:{_FILLER},? ){{0,3}}(?P<verb>){MARK} to ", re.I)
_INCOMING = re.compile(r"\b((into|to|in) (my|this) (own )?(account|card)|top[ -]?(up|off)|from (an)?other)\b", re.I)
_NOT_MONEY = re.compile(
    r"\b(into|cards?|mastercard|visa|refund|statement|pin|paycheck|salary|how (do|can|long|much)|free|fees?)\b", re.I
)
_QUOTED = re.compile(r'"([^"]*)"|(?:^|(?<=\s))\'([^\']{8,})\'(?!\w)')
_REPORTED = re.compile(
    r"(\b(says?|said|saying|reads|wrote|told me)\s*[:,]|\bforwarded message\b|\bfwd?:|^>).*", re.I | re.S | re.M
)
_REFERENCE = re.compile(
    r"\b(?:with |using )?(?:the )?ref(?:erence)?\b(?: is| of)?[:.]? ?"
    r'(?:"([^"]{1,40})"|([\w/#-]+(?: (?!to\b|please\b|instead\b|sort\b|account\b)[\w/#-]+){0,3}))',
    re.I,
)
_SOURCE = re.compile(r"\b(?:from|out of) (?:\w+(?:'s)? ){0,3}?(?:account |a/c )?(?:number |no\.? )?([0-9]{8})\b", re.I)
_SORT_CODE = re.compile(
    r"(?<![£\w.,-])([0-9]{2})([- ])([0-9]{2})\2([0-9]{2})(?![\w-])"
    r"|(?:\bsort[ -]?code(?: is)?:? ?|(?<![£\w.,-])(?=[0-9]{6}[ ,/]+[0-9]{8}\b))([0-9]{6})\b",
    re.I,
)
_ACCOUNT = re.compile(r"(?<![£\w.-])(?<!invoice )(?<!order )([0-9]{4}) ?([0-9]{4})(?![\w-]|\.[0-9]| ?pounds)", re.I)
_BAD_DETAIL = re.compile(
    rf"\b(sort[ -]?code|account|acc|a/c)( number| no)?( is)?[:.]? ?[0-9]|{_DETAIL},? [0-9]{{5}}", re.I
)
_SET_ASIDE = re.compile(
    rf"\b(?:instead of|rather than|not(?! (?:to )?{_VERB}))\b(?:(?!\b{_VERB}\b|\bbut\b)(?:[^,.;!?]|[,.](?=[0-9])))*",
    re.I,
)
_CORRECTS = re.compile(
    r"\b(actually|instead|rather|i meant?|make (it|that)|change|should (be|go)|wrong|sorry|wait|use|not|no(?=,)"
    r"|(send|pay|transfer) (it|that))\b",
    re.I,
)
_SECOND_THOUGHT = re.compile(r"\b(actually|instead|i meant?|wait|scratch that|no(?=,))\b", re.I)
_CANCELS = re.compile(
    rf"\b(cancel|never ?mind|forget (it|that|about)|changed my mind|hold off|leave it|(don'?t|do not|no longer) "
    rf"(want to |need to )?({_VERB}|bother|go ahead)|(don'?t|do not|stop)( it| that| the \w+)?\W*$)|^no( thanks)?\W*$",
    re.I,
)
_CONFIRMS = re.compile(
    r"^(?:(?:yes|yep|yeah|ok|okay|sure|please|go ahead|go on|proceed|confirm|do it|(?:send|pay) it|now|thanks)\b\W*)+$",
    re.I,
)
_LATER = re.compile(
    r"\b(tomorrow|tonight|later|next (week|month|year)|(every|each|per) \w+|weekly|monthly|daily|standing order"
    r"|(on|next|this) (mon|tues|wednes|thurs|fri|satur|sun)day|on (the )?[0-9]{1,2}(st|nd|rd|th|/| [a-z]{3})\w*"
    r"|a (week|month)|in \w+ (hours?|days?|weeks?)|at [0-9:.]+ ?[ap]m|unless|until|once|when"
    r"|if(?! (you|possible|that'?s|poss)))\b",
    re.I,
)
_SEVERAL = re.compile(rf"(\band|\bthen|,) (also )?({_VERB} (?!it\b|the ref)|(the same |{MARK} )?to )|\bor to ", re.I)
_ADDS = re.compile(r"\b(also|as well|another|too)\b", re.I)
_NAME_ENDS = re.compile(
    rf"[{MARK}{_DETAIL},.;:!?()]| - |\b(?:to|for|with|at|on|from|using|via|sort[ -]?code|sort|account|acc|a/c|please"
    r"|pls|thanks|thank|today|now|asap|right|straight|immediately|urgently|instead|because|as|so|who|whose|back|too"
    r"|tomorrow|tonight|later|next|every|each|monthly|weekly|if|when|once|[0-9][0-9,.]*)\b",
    re.I,
)
_NO_NAME = re.compile(
    r"(?:\b(?:it|that|this|them|him|her|some|someone|somebody|something|money|funds|cash|an?|the|my|of|over|out|all"
    r"|half|everything|balance|payment|sum|same|amount|new|these|details|another|about|around|thanks|you|i|go|ahead"
    rf"|{_FILLER})\b ?)*",
    re.I,
)
_NAME_GIVEN = re.compile(r"\b(?:name is|name:|named|called|name of|payee is|payee:|i meant?|should be|make it) ", re.I)
_BARE = r"(?<![\w#.,-])([0-9](?:[0-9,.]*[0-9])?k?)"
_BARE_SUMS = (
    re.compile(rf"^(?:over )?{_BARE}(?= to\b|(?: instead| please)*\W*$)", re.I),
    re.compile(
        rf"\b(?:make (?:it|that)|(?:it|amount) to|i meant?|it's|actually,?) {_BARE}(?=(?: instead| please)*\W*$)", re.I
    ),
)
_AFTER_NAME = re.compile(
    rf"^(?:(?!(?:invoice|bill|order|number|flat|for|to|on|at)\b)[a-z']+ ){{1,3}}{_BARE}(?= for\b|( please)?\W*$)", re.I
)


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
    text = unicodedata.normalize("NFKC", message).translate(str.maketrans("’‘“”–—\n", "''\"\"--\n"))
    return re.sub(r"[^\S\n]+", " ", "".join(each for each in text if unicodedata.category(each) != "Cf")).strip()


def _own_words(text: str) -> str:
    """Without what the customer only quotes or passes on. A quoted name stays."""

    def unquoted(found: re.Match[str]) -> str:
        inner = found[1] or found[2] or ""
        return " " if re.search(rf"\b{_VERB}\b|[0-9£]", inner, re.I) else inner

    text = _QUOTED.sub(unquoted, _REPORTED.sub("", text))
    return re.sub(r"\b(mrs?|ms|dr|st|[a-z])\.(?= [a-z])", r"\1", re.sub(r"\s*\n\s*", ". ", text), flags=re.I)


def _take_details(text: str) -> tuple[str, set[str], set[str]]:
    digits = [found[5] or found[1] + found[3] + found[4] for found in _SORT_CODE.finditer(text)]
    text = _SORT_CODE.sub(f" {_DETAIL} ", text.replace(_DETAIL, " "))
    numbers = {first + second for first, second in _ACCOUNT.findall(text)}
    return _ACCOUNT.sub(f" {_DETAIL} ", text), {f"{each[:2]}-{each[2:4]}-{each[4:]}" for each in digits}, numbers


def _name_at(text: str) -> str:
    name = _NAME_ENDS.split(text, maxsplit=1)[0].strip(" '-")
    name = re.sub(r"'s$", "", name) if re.match(rf"\s*{re.escape(name)} account", text, re.I) else name
    return "" if _NO_NAME.fullmatch(name) or len(name) > 70 else name


def _name_in(clause: str, whole: str, *, is_request: bool) -> str:
    places = [clause] * is_request
    places += [clause[found.end() :] for found in re.finditer(r"\bto ", clause, re.I)]
    places += [whole[found.end() :] for found in _NAME_GIVEN.finditer(whole)]
    places += [clause[found.end() :] for found in re.finditer(rf"{_DETAIL}[ ,(]+(?!and\b)", clause)] * is_request
    return next(filter(None, map(_name_at, places[:20])), "")


def _amount_in(clause: str, before: int, sums: list[Decimal | None], is_request: bool) -> tuple[Decimal | None, bool]:
    """The sum in the clause that asks, and whether there is a doubt. `before` sums come earlier in the message."""
    if len(set(sums[before:])) > 1 or amounts.is_hedged(clause):
        return None, True
    if MARK in clause:
        return sums[before], sums[before] is None
    patterns = (*_BARE_SUMS, *[_AFTER_NAME] * is_request)
    bare = next(filter(None, (pattern.search(clause) for pattern in patterns)), None)
    value = amounts.number(bare[1]) if bare and not re.fullmatch("[0-9]{6,}", bare[1]) else None
    return value, value is None and bool(bare or sums)


def read(message: str) -> Wish:
    text = tidy(message)
    reference, source = _REFERENCE.search(text), _SOURCE.search(text)
    said = _own_words(_SOURCE.sub(" ", _REFERENCE.sub(" ", text))).strip()
    rest, sort_codes, numbers = _take_details(_SET_ASIDE.sub(" ", said))
    marked, sums = amounts.mark(rest)
    marked = " ".join(marked.split())
    request = _REQUEST.search(marked) or _VERBLESS.search(marked)
    start = request.end("verb") if request else 0
    clause = marked[start:].strip()
    if request:
        clause = re.split(r"[.!?;](?: |$)", clause, maxsplit=1)[0]
    amount, is_amount_unclear = _amount_in(clause, marked[:start].count(MARK), sums, bool(request))
    has_details = bool(sort_codes or numbers)
    is_aside = _INCOMING.search(marked[start:]) or (
        not amount and _NOT_MONEY.search(marked[start:].partition(" for ")[0])
    )
    is_request = bool(request) and (has_details or not is_aside)
    wavers = is_request and not has_details and bool(_SECOND_THOUGHT.search(re.sub(r"instead\W*$", "", marked[start:])))
    lone = re.sub(rf"^(?:(?:{_FILLER}|it's|to|use)\b\W*|\W+)*", "", marked, flags=re.I)
    return Wish(
        is_request=is_request,
        amount=amount,
        is_amount_unclear=is_amount_unclear,
        is_foreign=amounts.is_foreign(marked),
        name=_name_in(clause, marked, is_request=bool(request)),
        bare_name=name if len((name := _name_at(lone)).split()) <= 4 and "?" not in marked else "",
        sort_code=min(sort_codes, default=""),
        account_number=min(numbers, default=""),
        is_destination_unclear=max(len(sort_codes), len(numbers)) > 1
        or bool(_BAD_DETAIL.search(marked) or (is_request and _SEVERAL.search(marked[start:])) or wavers),
        source=source[1] if source else "",
        reference=(reference[1] or reference[2])[:40].strip() if reference else "",
        is_later=bool(_LATER.search(marked)),
        corrects=bool(_CORRECTS.search(said)),
        adds=bool(_ADDS.search(said)),
        confirms=bool(_CONFIRMS.search(said)) and not re.fullmatch(r"(ok|okay|thanks|please|\W)+", said, re.I),
        cancels=bool(_CANCELS.search(marked[start:] if is_request else said)),
    )
